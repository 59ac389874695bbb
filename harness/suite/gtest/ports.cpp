#include "suite/gtest/ports.h"

#include <gtest/gtest.h>

#include <set>

#include "base/names.h"
#include "record/json.h"
#include "report/prose.h"
#include "report/report.h"
#include "report/words.h"
#include "suite/checks.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

// What the allocator makes of them depends on every other block in the process, so it is compared only
// where it is the case's subject.
std::set<std::string> growing_live_layers(const Result& result) {
  std::set<std::string> names;
  for (const Layer layer : result.judged.growing_layers) {
    if (traits_of(layer).kind == LayerKind::live) names.insert(name_of(layer));
  }
  return names;
}

Record watch_reproducer(const Case& each, const Strings& arguments, bool explains) {
  Strings words = {"watch", "--env", "OMP_NUM_THREADS=1", "--max-memory", "6GiB", "--timeout", "900",
                   "--out", "python"};
  if (explains) words.emplace_back("--explain");
  words.insert(words.end(), {"--", python_with_torch(), each.folder / "repro.py"});
  words.insert(words.end(), arguments.begin(), arguments.end());
  const Sandbox sandbox;
  const Outcome watched = sandbox.memslope(words);
  Record record = read_record(sandbox.path() / "python");
  EXPECT_EQ(record.cells.at(0).observed.exit_status, 0) << watched.errors;
  EXPECT_EQ(record.cells.at(0).observed.axis, Axis::step);
  return record;
}

void expect_rows(const Expectations& rows, const Observation& observed) {
  for (const Expectation& row : rows) {
    for (const Check& check : check_row(row, observed, false).checks) {
      const CheckProse prose = prose_of(check, observed);
      EXPECT_NE(check.status, Status::fail)
          << name_of(row.series) << ": expected " << prose.expected << "; measured " << prose.measured;
    }
  }
}

void expect_cause(const Case& each, const Result& python) {
  ASSERT_FALSE(python.findings.empty());
  const Finding& finding = python.findings.front();
  if (each.beyond_census.empty() || finding.cause != Cause::unknown) {
    EXPECT_EQ(name_of(finding.cause), name_of(each.note.cause.value_or(Cause::unknown)));
  }
  // No line is named for a layer whose trend is inconclusive.
  const Series* series = python.observed.find(finding.layer);
  if ((finding.layer == Layer::tensors || finding.layer == Layer::heap) &&
      series->trend != Trend::inconclusive) {
    ASSERT_FALSE(finding.sites.empty());
    EXPECT_EQ(finding.sites.front().own.file, each.folder / "repro.py");
  }
}

}  // namespace

void test_python_port(const CellRunner& runner, const Job& reported) {
  if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  if (const auto reason = runner.reason_to_skip(reported))
    GTEST_SKIP() << words_for(*reason, reported.allocator.name);
  // A census's copy shares the very pages whose copying is the symptom.
  const bool explains = reported.of_case->note.cause != Cause::copy_on_write;
  const Record record = watch_reproducer(*reported.of_case, {}, explains);
  const Result& python = record.cells.at(0);
  SCOPED_TRACE(render(record, Format::text));

  const Variant& variant = *reported.variant;
  const Setting setting = setting_for(reported.cell(), python.observed.loaded, record.environment_of(python));
  // A bug of one version need not show in another.
  const bool has_a_port = !variant.note.python;
  const Setting of_port = setting_for(reported.cell(), python.observed.loaded, runner.environment(reported));
  if (has_a_port &&
      (!variant.symptom || variant.symptom->presence_in(setting) == variant.symptom->presence_in(of_port))) {
    const Result port = runner.run(reported).cells.front();
    ASSERT_NE(port.judged.status, Status::error) << port.observed.output;
    EXPECT_EQ(growing_live_layers(python), growing_live_layers(port));
  }

  // The same symptom too, with the same derived bytes.
  Expectations rows = applying(variant.expectations, setting);
  std::erase_if(rows, std::not_fn(&Expectation::asserts_growth));
  expect_rows(rows, python.observed);
  if (!variant.symptom || variant.symptom->presence_in(setting) != Presence::shows) return;
  const Expectations symptom = applying(variant.symptom->bounds, setting);
  expect_rows(symptom, python.observed);
  // Where the symptom's layer has stopped rising, whatever else grows has another cause.
  if (python.judged.trend == Trend::growing && grows(python.observed.find(symptom.at(0).series.layer)))
    expect_cause(*reported.of_case, python);
}

void test_python_as_written(const Case& each) {
  if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  const Record record = watch_reproducer(each, {std::string(as_written_variant)}, true);
  SCOPED_TRACE(render(record, Format::text));
  expect_rows(each.reproducer_as_written, record.cells.at(0).observed);
}

}  // namespace memslope
