#include <gmock/gmock.h>

#include "suite/judge.h"
#include "suite/manifest.h"
#include "suite/search.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string leaking =
    "nature = 'leak'\ncpu = { series = 'heap', trend = 'growing', slope.min = 100 }\n";
const std::string twin = "[[variant]]\nname = 'twin'\nrole = 'remedy'\nsummary = 's'\ncpu = []\n";
const std::string planted =
    "[[variant]]\nname = 'planted'\nrole = 'fault'\nplanted = true\nsummary = 's'\ncpu = []\n";

Case with_symptom(const std::string& symptom, const std::string& others = twin,
                  const std::string& rows = "") {
  return parse_case(manifest_with("[symptom]\nsaw = 's'\n" + symptom +
                                  "\n[[variant]]\nname = 'reported'\nrole = 'fault'\nsummary = 's'\ncpu = [" +
                                  rows + "]\n" + others),
                    "cases/demo/case.toml");
}

Judgement judged_as(const Variant& variant, const Series& heap, const std::string& allocator = "glibc") {
  return judge(variant, {.allocator = allocator}, {.series = {{Layer::heap, heap}}});
}

std::optional<Verdict> verdict_at(const Variant& variant, double slope,
                                  const std::string& allocator = "glibc") {
  return judged_as(variant, line_series(slope), allocator).verdict;
}

TEST(Symptom, OneBoundJudgesTheFaultAndItsTwin) {
  const Case each = with_symptom(leaking);
  EXPECT_EQ(verdict_at(each.variants[0], 101), Verdict::leak);
  EXPECT_EQ(verdict_at(each.variants[0], 99), Verdict::unexpected);
  EXPECT_EQ(verdict_at(each.variants[0], 49), Verdict::no_longer_reproduces);
  EXPECT_EQ(verdict_at(each.variants[1], 99), Verdict::remedy_holds);
  EXPECT_EQ(verdict_at(each.variants[1], 101), Verdict::unexpected);
}

TEST(Symptom, OnlyWhatHasStoppedIsABoundedRiseOrAFalseAlarm) {
  const auto verdict_for = [](const std::string& nature, Trend trend) {
    Series heap = line_series(10);
    heap.trend = trend;
    return judged_as(with_symptom(nature + "\ncpu = { series = 'heap', early_slope.min = 5 }").variants[0],
                     heap)
        .verdict;
  };
  EXPECT_EQ(verdict_for("nature = 'false_alarm'", Trend::flat), Verdict::false_alarm);
  EXPECT_EQ(verdict_for("nature = 'bounded'", Trend::levels_off), Verdict::bounded_rise);
  EXPECT_EQ(verdict_for("", Trend::levels_off), Verdict::reproduces);
  for (const Trend trend : {Trend::growing, Trend::inconclusive}) {
    EXPECT_EQ(verdict_for("nature = 'bounded'", trend), Verdict::reproduces);
    EXPECT_EQ(verdict_for("nature = 'false_alarm'", trend), Verdict::reproduces);
  }
}

TEST(Symptom, TheTableSaysWhereItShows) {
  const Case each =
      with_symptom(leaking + "shows = { allocator = 'glibc' }\nabsent = { allocator = 'jemalloc' }");
  EXPECT_EQ(verdict_at(each.variants[0], 0, "jemalloc"), Verdict::does_not_reproduce);
  EXPECT_EQ(verdict_at(each.variants[0], 200, "jemalloc"), Verdict::unexpected);
  for (const double slope : {0, 200}) {
    const Judgement unknown = judged_as(each.variants[0], line_series(slope), "mine.so");
    EXPECT_EQ(unknown.verdict, Verdict::not_judged);
    EXPECT_EQ(unknown.status, Status::skip);
    EXPECT_EQ(unknown.shows_symptom, slope > 0);
  }
}

TEST(Symptom, ASettingMayNameTheTorchsSourceAndASpanOfVersions) {
  const Case each = with_symptom(leaking + "shows = { source = 'pip', libtorch = '>=1.5,<2' }\nabsent = {}");
  const auto presence = [&](const char* version, const char* source) {
    return each.variants[0].symptom->presence_in({.libtorch = version, .source = source});
  };
  EXPECT_EQ(presence("1.13.1", "pip"), Presence::shows);
  EXPECT_EQ(presence("1.13.1", "conda"), Presence::absent);
  EXPECT_EQ(presence("1.4.0", "pip"), Presence::absent);
  EXPECT_EQ(presence("2.0.0", "pip"), Presence::absent);
}

TEST(Symptom, ABugIsFixedOnlyWhereTheVersionAloneDecides) {
  const auto fixed_by = [](const std::string& shows) {
    return with_symptom(leaking + "shows = { " + shows + " }\nabsent = { libtorch = '>=2.10.0' }")
        .note.fixed_by;
  };
  EXPECT_EQ(fixed_by("libtorch = '<=2.8.0'"), "2.10.0");
  EXPECT_EQ(fixed_by("libtorch = '<=2.8.0', allocator = 'glibc'"), "");
  const std::string for_a_time =
      "shows = { libtorch = '>2.5,<2.9' }\nabsent = [{ libtorch = '<=2.5' }, { libtorch = '>=2.9' }]";
  EXPECT_EQ(with_symptom(leaking + for_a_time).note.fixed_by, "2.9");
}

TEST(Symptom, VariantsInPythonMayHaveTheirOwnWhichNeedsItsOwnTwin) {
  const std::string own = "[python.symptom]\ncpu = { series = 'heap', slope.min = 500 }\n";
  const std::string fault =
      "[[variant]]\nname = 'python'\nrole = 'fault'\npython = true\nsummary = 's'\ncpu = []\n";
  const Case each =
      with_symptom(leaking + own, twin + fault + replace_all(twin, "'twin'", "'python_twin'\npython = true"));
  EXPECT_EQ(verdict_at(each.variants[0], 200), Verdict::leak);
  EXPECT_EQ(verdict_at(each.variants[2], 200), Verdict::no_longer_reproduces);
  EXPECT_EQ(verdict_at(each.variants[2], 501), Verdict::reproduces);
  EXPECT_THROW(with_symptom(leaking + own, twin + fault), InputError);
  EXPECT_THROW(with_symptom(leaking, twin + "needs = ['numpy']"), InputError);
}

// PyTorch keeps 10,000 plans, so on a GPU the heap stops growing long before the soak ends.
TEST(Symptom, TheUNetsSoakOnCudaAllowsForAFullCacheOfPlans) {
  const std::vector<Case> cases = load_cases();
  Points heap;
  for (int step = 0; step <= 4000; step += 20) heap.push_back({1.0 * step, std::min(step, 480) * mebibyte});
  const Judgement judged = judge(
      cases.front().variants.front(), {.device = Device::cuda, .profile = Profile::soak},
      {.series = {{Layer::heap, make_series(heap, Layer::heap)}, {Layer::device_tensors, line_series(0)}}});
  EXPECT_EQ(judged.verdict, Verdict::bounded_rise);
}

TEST(Symptom, WhatShowsNowhereIsNotReproducedAndHasAPlantedFault) {
  const Case each = with_symptom(leaking + "absent = {}", twin + planted);
  EXPECT_EQ(verdict_at(each.variants[0], 0), Verdict::not_reproduced);
  EXPECT_EQ(verdict_at(each.variants[2], 200), Verdict::planted_fault_caught);
  EXPECT_EQ(judged_as(each.variants[2], line_series(0)).status, Status::fail);
}

TEST(Symptom, ARemedyThatIsKnownToFailIsNoCure) {
  const Case each = with_symptom(leaking, twin + "shows = { allocator = 'glibc' }\nabsent = {}");
  EXPECT_EQ(verdict_at(each.variants[1], 200), Verdict::no_cure);
  EXPECT_EQ(verdict_at(each.variants[1], 0, "jemalloc"), Verdict::remedy_holds);
}

TEST(Symptom, ASteepButInconclusiveSeriesIsNeitherShownNorAbsent) {
  Series noisy = line_series(200);
  noisy.trend = Trend::inconclusive;
  for (const Variant& variant : with_symptom(leaking).variants) {
    EXPECT_EQ(judged_as(variant, noisy).verdict, Verdict::not_measured);
    EXPECT_EQ(judged_as(variant, Series()).verdict, Verdict::not_measured);
  }
}

TEST(Symptom, AVariantsOwnRowsStillCount) {
  const Case each = with_symptom(leaking, twin, "{ series = 'heap', slope.max = 300 }");
  EXPECT_EQ(verdict_at(each.variants[0], 400), Verdict::unexpected);
}

TEST(Symptom, AManifestThatCouldMisleadIsRefused) {
  const auto refused = [](const std::string& cause, const std::string& symptom,
                          const std::string& others = twin, const std::string& rows = "") {
    EXPECT_THAT([&] { with_symptom(symptom, others, rows); },
                testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  };
  refused("needs a control or a remedy", leaking, "");
  refused("shows nowhere", leaking + "absent = {}");
  EXPECT_THAT([] { parse_case(manifest_with(twin), "case.toml"); },
              testing::ThrowsMessage<InputError>(HasSubstr("needs a [symptom]")));
  refused("profile alone", "cpu = { series = 'heap', slope.min = 5, when.glibc = '<=2.36' }");
  refused("needs a figure with a 'min'", "cpu = { series = 'heap', slope.max = 5 }");
  refused("needs trend = 'growing'", "nature = 'leak'\ncpu = { series = 'heap', peak.min = 5 }");
  refused("one bound for cpu in the full profile",
          "cpu = { series = 'heap', slope.min = 5, when.profile = 'quick' }");
  refused("unknown value 'lake'", "nature = 'lake'");
}

Strings found_by(const Strings& query) {
  Strings ids;
  for (const Case& each : matching(load_cases(), query)) ids.push_back(each.note.id);
  return ids;
}

TEST(Search, FindsCasesByAUsersWordsAndByAReportsNumber) {
  EXPECT_THAT(found_by({"49559"}), ElementsAre("unet_variable_size"));
  EXPECT_THAT(found_by({"#13246"}), ElementsAre("image_loader_workers"));
  EXPECT_THAT(found_by({"https://github.com/pytorch/pytorch/issues/2198"}), ElementsAre("rnn_hidden_state"));
  EXPECT_THAT(found_by({"Too many open files"}), ElementsAre("cycled_loader", "shared_tensor_descriptors"));
  EXPECT_THAT(found_by({"DataLoader", "num_workers"}),
              ElementsAre("image_loader_workers", "idle_workers", "shared_tensor_descriptors"));
  EXPECT_THAT(found_by({"fragment"}), testing::Contains("replay_buffer"));
  EXPECT_THAT(found_by({"4955"}), testing::IsEmpty());
  EXPECT_THAT(found_by({"why is the zebra"}), testing::IsEmpty());
}

TEST(Search, TheForumCasesComeFirst) {
  Strings ids;
  for (const Case& each : load_cases()) ids.push_back(each.note.id);
  EXPECT_TRUE(std::is_sorted(ids.begin() + 5, ids.end()));
  ids.resize(5);
  EXPECT_THAT(ids, ElementsAre("unet_variable_size", "outputs_in_list", "loss_accumulation",
                               "image_loader_workers", "shared_model_child"));
}

}  // namespace
}  // namespace memslope
