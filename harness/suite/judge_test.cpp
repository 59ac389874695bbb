// Variants that only their rows judge.
#include "suite/judge.h"

#include <gmock/gmock.h>

#include "report/prose.h"
#include "suite/comparisons.h"
#include "suite/manifest.h"
#include "suite/matrix.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Case case_with(const std::string& rows, const std::string& role = "fault", const std::string& more = "") {
  return parse_case(manifest_with("[[variant]]\nname = 'reported'\nrole = 'fault'\nsummary = 's'\ncpu = []\n"
                                  "[[variant]]\nname = 'twin'\nrole = 'remedy'\nsummary = 's'\ncpu = []\n"
                                  "[[variant]]\nname = 'rows'\nrows_only = true\nsummary = 's'\nrole = '" +
                                  role + "'\ncpu = [" + rows + "]\n" + more +
                                  "\n[symptom]\nsaw = 's'\ncpu = { series = 'heap', slope.min = 100 }\n"),
                    "cases/demo/case.toml");
}

Result judged_in(const Case& each, const Series& heap, const CorpusCell& cell, const Facts& environment) {
  Result result{.subject = cell, .observed = {.series = {{Layer::heap, heap}}}};
  result.judged = judge(each.variants.back(), setting_for(cell, std::nullopt, environment), result.observed);
  result.prose = prose_of_cell(result);
  return result;
}

Result judged(const Case& each, const Series& heap, const std::string& allocator = "glibc",
              const std::string& glibc = "2.36") {
  return judged_in(each, heap, {.allocator = allocator}, {{"glibc", glibc}});
}

TEST(Manifest, MistakesNameTheFileTheLineAndTheCause) {
  const Facts causes = {{"{ series = 'heap', trned = 'flat' }", "unknown key 'trned'"},
                        {"{ series = 'haep', trend = 'flat' }", "unknown value 'haep'"},
                        {"{ series = 'heap', trend = 'inconclusive' }", "unknown value"},
                        {"{ series = 'heap' }", "expects nothing"},
                        {"{ series = 'heap', slope.within = 0.1 }", "needs min, max or near"},
                        {"{ series = 'heap', slope.max = 'much' }", "not a size"},
                        {"{ series = 'heap', trend = 'flat', when.glibc = '2.36' }", "is not like"},
                        {"{ series", ""}};
  for (const auto& bad : causes) {
    EXPECT_THAT([&] { case_with(bad.first); },
                testing::ThrowsMessage<InputError>(
                    AllOf(HasSubstr("cases/demo/case.toml: line 24"), HasSubstr(bad.second))));
  }
}

TEST(Judge, AFaultAssertsThatItStillReproduces) {
  const Case fault = case_with("{ series = 'heap', trend = 'growing', slope.near = [250, 4] }");
  EXPECT_EQ(judged(fault, line_series(1009)).prose.verdict, "reproduces");
  EXPECT_EQ(judged(fault, line_series(1011)).prose.verdict, "not as expected");
  const Result gone = judged(fault, line_series(0));
  EXPECT_EQ(gone.judged.status, Status::fail);
  EXPECT_EQ(gone.prose.verdict, "no longer reproduces");
  EXPECT_THAT(
      gone.prose.reason,
      HasSubstr("heap: expected slope at least 990 B/step and at most 1010 B/step; measured 0 B/step"));
}

TEST(Judge, InconclusiveSatisfiesNoTrend) {
  const Result cell =
      judged(case_with("{ series = 'heap', trend = ['flat', 'levels_off', 'growing'] }"), Series());
  EXPECT_EQ(cell.judged.status, Status::fail);
  EXPECT_EQ(cell.prose.verdict, "could not measure");
}

TEST(Judge, RowsApplyByAllocatorAndVersion) {
  const Case each = case_with(
      "{ series = 'heap', slope.min = 5, when = { allocator = 'glibc', glibc = '<=2.36' } },"
      "{ series = 'heap', slope.max = 5, when.glibc = '>=2.39' }");
  EXPECT_EQ(judged(each, line_series(9), "glibc-2.34", "2.34").prose.verdict, "reproduces");
  EXPECT_EQ(judged(each, line_series(0), "glibc", "2.39").prose.verdict, "does not reproduce");
  EXPECT_EQ(judged(each, line_series(0), "glibc", "2.37").judged.status, Status::error)
      << "a cell that no row matches never passes";
}

TEST(Judge, AnAbsentLayerIsSkippedButAnAbsentDeviceFails) {
  const std::string flat_heap = ", { series = 'heap', trend = 'flat' }";
  EXPECT_EQ(
      judged(case_with("{ series = 'allocator', slope.min = 5 }" + flat_heap), line_series(0)).judged.status,
      Status::skip);
  const Result partly =
      judged(case_with("{ series = 'allocator', slope.max = 5 }" + flat_heap, "remedy"), line_series(0));
  EXPECT_EQ(partly.judged.checks.at(0).status, Status::skip);
  EXPECT_THAT(partly.prose.reason, HasSubstr("kernel"));
  EXPECT_EQ(
      judged(case_with("{ series = 'pinned', trend = 'flat' }" + flat_heap), line_series(0)).judged.status,
      Status::fail);
}

TEST(Judge, ARiseIsFromTheFirstSample) {
  const Case each = case_with("{ series = 'heap', rise.max = 990 }", "remedy");
  EXPECT_EQ(judged(each, line_series(10)).judged.status, Status::pass);
  EXPECT_EQ(judged(each, line_series(11)).judged.status, Status::fail);
}

TEST(Judge, ACellDoesNotPassWithItsSymptomUnjudged) {
  const Case each = case_with(
      "{ series = 'allocator', slope.min = 5, when.allocator = 'glibc' },"
      "{ series = 'heap', trend = 'flat' }",
      "fault", "cuda = [{ series = 'heap', trend = 'flat' }]");
  Result cell = judged(each, line_series(0), "mine.so");
  EXPECT_EQ(cell.judged.status, Status::skip);
  EXPECT_EQ(cell.prose.verdict, "symptom not judged");
  EXPECT_EQ(judged_in(each, line_series(0), {.device = Device::cuda, .allocator = "glibc"}, {}).prose.verdict,
            "symptom not judged");
  EXPECT_EQ(judged(each, line_series(9), "mine.so").judged.status, Status::fail)
      << "its other rows still count";
}

TEST(Judge, WhatNeedsAGpuIsSkippedOnTheStandInAlone) {
  const Case each = case_with(
      "{ series = 'heap', slope.min = 5, needs_gpu = 'plans' }, { series = 'heap', slope.max = 100 }");
  const auto on = [&](const char* gpu, double slope) {
    return judged_in(each, line_series(slope), {}, {{"gpu", gpu}});
  };
  EXPECT_EQ(on("stand-in", 0).judged.status, Status::skip);
  EXPECT_THAT(on("stand-in", 0).prose.reason, HasSubstr("cannot show plans"));
  EXPECT_EQ(on("stand-in", 200).judged.status, Status::fail) << "its other rows are rehearsed";
  EXPECT_EQ(on("H100", 0).prose.verdict, "no longer reproduces");
  EXPECT_EQ(on("H100", 9).prose.verdict, "reproduces");
}

TEST(Manifests, HostBoundsOfCudaCellsLeaveRoomForADriver) {
  const auto cases = load_cases();
  for (const Job& job : jobs_for(cases, {.devices = {Device::cuda}, .allocators = {"glibc"}})) {
    for (const Expectation& row : job.variant->expectations.at(Device::cuda)) {
      if (has(device_layers, row.series.layer) || row.series.layer == Layer::pinned || row.asserts_growth())
        continue;
      EXPECT_THAT(row.trends, testing::IsEmpty()) << job.id();
      EXPECT_GE(row.bounds.at(Figure::slope).max.value_or(0) * job.sizes().at("steps") / 2, 50 * kibibyte)
          << job.id();
    }
  }
}

TEST(Judge, AComparisonSpansCells) {
  const Case each = case_with("{ series = 'heap', trend = 'flat' }", "fault",
                              "[[comparison]]\nseries = 'heap'\nfigure = 'early_slope'\nmin = 2\n"
                              "of = 'reported/cpu/glibc'\nover = 'reported/cpu/jemalloc'");
  for (const auto& [slope, status] : {std::pair(21.0, Status::pass), {19.0, Status::fail}}) {
    Record record{.cases = {each.note}};
    const std::string key = record.add_environment({});
    for (const auto& [allocator, its_slope] : {std::pair("glibc", slope), {"jemalloc", 10}}) {
      record.cells.push_back({.id = std::string("demo/reported/cpu/") + allocator,
                              .subject = CorpusCell{.allocator = allocator},
                              .environment = key,
                              .observed = {.series = {{Layer::heap, line_series(its_slope)}}},
                              .judged = {.status = Status::pass}});
    }
    complete(record);
    EXPECT_EQ(record.comparisons.at(0).check.status, status);
  }
}

TEST(Matrix, ShardsHoldEveryCellOnce) {
  const auto cases = load_cases();
  const auto whole = jobs_for(cases, {.repeats = 2});
  std::multiset<std::pair<std::string, int>> expected;
  std::multiset<std::pair<std::string, int>> dealt;
  for (const Job& job : whole) expected.emplace(job.id(), job.repeat);
  for (const char* shard : {"1/3", "2/3", "3/3"}) {
    auto jobs = whole;
    take_shard(jobs, shard);
    EXPECT_GT(jobs.size(), whole.size() / 5);
    for (const Job& job : jobs) dealt.emplace(job.id(), job.repeat);
  }
  EXPECT_EQ(dealt, expected);
  EXPECT_EQ(whole.back().of_case->note.id, "unet_variable_size") << "cheap cases come first";
}

}  // namespace
}  // namespace memslope
