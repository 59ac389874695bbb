#include <gmock/gmock.h>

#include "history/compare.h"
#include "record/json.h"
#include "record/merge.h"
#include "report/sections.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// One cell, with a repeat for each heap slope.
Record record_with(const std::vector<double>& slopes, const Facts& environment = {{"libtorch", "2.14.1"}},
                   const std::string& id = "a") {
  Record record;
  const std::string key = record.add_environment(environment);
  for (const double slope : slopes) {
    record.cells.push_back(
        {.id = id,
         .environment = key,
         .repeat = static_cast<int>(record.cells.size()),
         .observed = {.series = {{Layer::heap, line_series(slope)}, {Layer::footprint, line_series(0)}}},
         .judged = {.status = Status::pass}});
  }
  return record;
}

Change change_between(const Record& before, const Record& after) {
  return compare(before, after).cells.at(0).change;
}

TEST(Compare, NeedsTheLeastEffectAndNoOverlap) {
  EXPECT_EQ(change_between(record_with({1000}), record_with({1200})), Change::unchanged);
  EXPECT_EQ(change_between(record_with({1000}), record_with({1300})), Change::regressed);
  EXPECT_EQ(change_between(record_with({1000}), record_with({0})), Change::improved);
  EXPECT_EQ(change_between(record_with({900, 1000, 1500}), record_with({1400, 2000, 2100})),
            Change::unchanged);
  Record higher = record_with({0});
  higher.cells[0].observed.series[Layer::footprint].peak = 210 * mebibyte;
  EXPECT_EQ(change_between(record_with({0}), higher), Change::regressed);
}

TEST(Compare, CouldNotMeasureIsNotNoLongerReproduces) {
  Record after = record_with({0});
  after.cells[0].judged.status = Status::fail;
  after.cells[0].judged.verdict = Verdict::no_longer_reproduces;
  EXPECT_EQ(change_between(record_with({1000}), after), Change::no_longer_reproduces);
  after.cells[0].judged.status = Status::error;
  EXPECT_EQ(change_between(record_with({1000}), after), Change::not_measured);
  EXPECT_EQ(exit_status_of(compare(record_with({1000}), after)), ExitStatus::no_answer);
}

TEST(Compare, MatchesCellsAcrossEnvironmentsAndListsTheDifference) {
  const Record old_version = record_with({0}, {{"libtorch", "2.5.1"}});
  const Difference difference = compare(old_version, record_with({0}));
  EXPECT_EQ(exit_status_of(difference), ExitStatus::as_expected);
  EXPECT_THAT(difference.environment, ElementsAre(testing::FieldsAre("libtorch", "2.5.1", "2.14.1")));
  const Record both = merge({old_version, record_with({0})});
  EXPECT_EQ(change_between(old_version, both), Change::added);
  EXPECT_EQ(change_between(both, old_version), Change::missing);
}

TEST(Compare, ACellWithItsSymptomUnjudgedStillHasFigures) {
  const auto unjudged = [](double slope) {
    Record record = record_with({slope});
    record.cells.front().judged.status = Status::skip;
    record.cells.front().judged.verdict = Verdict::not_judged;
    return record;
  };
  EXPECT_EQ(change_between(record_with({1000}), unjudged(1000)), Change::unchanged);
  EXPECT_EQ(change_between(unjudged(1000), unjudged(3000)), Change::regressed);
}

TEST(Compare, ARehearsalIsNotAnotherRunOfAGpusCell) {
  const Record measured = record_with({1000}, {{"gpu", "H100"}});
  const Record rehearsed = record_with({0}, {{"gpu", "stand-in"}});
  const auto cell = [](const char* name, Change change) {
    return testing::AllOf(testing::Field(&CellChange::cell, name),
                          testing::Field(&CellChange::change, change));
  };
  EXPECT_THAT(compare(measured, rehearsed).cells,
              ElementsAre(cell("a (stand-in)", Change::added), cell("a", Change::missing)));
  EXPECT_THAT(compare(measured, merge({measured, rehearsed})).cells,
              ElementsAre(cell("a (stand-in)", Change::added), cell("a", Change::unchanged)));
  EXPECT_THAT(compare(rehearsed, rehearsed).cells, ElementsAre(cell("a (stand-in)", Change::unchanged)));
}

TEST(Merge, RefusesTwoResultsForOneCell) {
  EXPECT_EQ(merge({record_with({1}), record_with({1})}).cells.size(), 1U);
  EXPECT_THAT([] { merge({record_with({1}), record_with({2})}); },
              testing::ThrowsMessage<InputError>(HasSubstr("two different results for a")));
}

TEST(Merge, ReportsMissingAndUnfinishedShards) {
  Record first = record_with({1});
  Record third = record_with({1}, {{"libtorch", "2.14.1"}}, "b");
  first.parts = {{"m", 1, 4, 1, 1}};
  third.parts = {{"m", 3, 4, 5, 1}};
  EXPECT_THAT(sentences_on_gaps(merge({first, third})),
              ElementsAre("Shard 3/4 is unfinished: it has 1 of 5 cells.", "Missing shards: 2/4, 4/4."));
}

TEST(Merge, TheEarliestStartStays) {
  std::vector<Record> shards = {record_with({1}), record_with({1}, {}, "b"), record_with({1}, {}, "c")};
  shards[0].started = "2026-03-01T02:20:00Z";
  shards[1].started = "2026-03-01T02:17:00Z";
  EXPECT_EQ(merge(shards).started, "2026-03-01T02:17:00Z");
}

TEST(Merge, ABriefRecordKeepsWhatIsAssertedOrJudged) {
  Record record = record_with({100});
  Result& cell = record.cells.front();
  cell.subject = CorpusCell{.case_id = "a"};
  cell.judged.checks = {{.series = SeriesKey{Layer::live}}};
  cell.observed.length = 99;
  cell.observed.processes = {{.root = true, .series = {{Layer::rss, line_series(5)}}}};
  for (const Layer layer : {Layer::live, Layer::files, Layer::mapped})
    cell.observed.series[layer] = line_series(5);
  const Series constant = cell.observed.series[Layer::shared_memory] = line_series(0, resident_rise);

  make_brief(record);
  const std::string text = to_json_text(record);
  EXPECT_THAT(text, HasSubstr(R"("constants":{"shared_memory":104857600})"));
  const Observation read = parse_record(text, "text").cells.front().observed;
  EXPECT_THAT(read.series, ElementsAre(testing::Key(Layer::heap), testing::Key(Layer::mapped),
                                       testing::Key(Layer::shared_memory), testing::Key(Layer::footprint),
                                       testing::Key(Layer::live)));
  EXPECT_THAT(read.processes, ElementsAre(testing::Field(&Process::series, testing::IsEmpty())));
  const Series& restored = read.series.at(Layer::shared_memory);
  EXPECT_EQ(std::tuple(restored.trend, restored.peak, restored.samples),
            std::tuple(constant.trend, constant.peak, constant.samples));
  EXPECT_NEAR(restored.detectable_slope, constant.detectable_slope, 0.05 * constant.detectable_slope);
}

}  // namespace
}  // namespace memslope
