#include "history/watched_runs.h"

#include <gtest/gtest.h>

namespace memslope {
namespace {

// Each step takes 0.1 s.
Record watched(double slope, Axis axis = Axis::step, double peak = gibibyte, double cache = 0) {
  Result run{.id = "watch/glibc", .subject = WatchedRun()};
  run.observed.axis = axis;
  run.observed.timing = {0.1};
  run.observed.series[Layer::heap].detectable_slope = 10;
  run.observed.peak = {.amount = peak, .cache = cache};
  run.judged.trend = slope > 0 ? Trend::growing : Trend::flat;
  if (slope > 0) run.findings = {{Layer::heap, {slope, 0.95 * slope, 1.05 * slope}}};
  return {.cells = {run}};
}

Change change_from(const Record& before, const Record& after) {
  return compare_runs(before, after).at(0).change;
}

TEST(WatchedRuns, ARateMustChangeByMoreThanItsNoise) {
  EXPECT_EQ(change_from(watched(1000), watched(850)), Change::unchanged);
  EXPECT_EQ(change_from(watched(1000), watched(700)), Change::improved);
  EXPECT_EQ(change_from(watched(700), watched(1000)), Change::regressed);
  EXPECT_EQ(change_from(watched(1000, Axis::second), watched(700, Axis::second)), Change::unchanged);
}

TEST(WatchedRuns, StepsAndSecondsAreComparedByTime) {
  EXPECT_EQ(change_from(watched(1000), watched(10'000, Axis::second)), Change::unchanged);
  EXPECT_EQ(change_from(watched(1000), watched(1000, Axis::second)), Change::improved);
}

TEST(WatchedRuns, ARunThatCouldNotHaveShownTheGrowthProvesNothing) {
  EXPECT_EQ(change_from(watched(1000), watched(0)), Change::improved);
  EXPECT_EQ(change_from(watched(5), watched(0)), Change::not_measured);
  Record brief = watched(0, Axis::step, mebibyte);
  brief.cells[0].judged.trend = Trend::inconclusive;
  EXPECT_EQ(change_from(watched(1000), brief), Change::not_measured);
  Record crashed = watched(0);
  crashed.cells[0].observed.ending.code = 1;
  EXPECT_EQ(exit_status_of(compare_runs(watched(1000), crashed)), ExitStatus::no_answer);
}

TEST(WatchedRuns, AJobThatWasKilledMustNowFinishUnderItsLimit) {
  Record killed = watched(0);
  killed.cells[0].judged.trend = Trend::inconclusive;
  killed.cells[0].observed.ending.kind = Ending::Kind::out_of_memory;
  killed.cells[0].observed.peak->shortage = {.limit = gibibyte};
  const auto change_to = [&](double peak, Ending::Kind ending) {
    Record after = watched(0, Axis::step, peak);
    after.cells[0].observed.series[Layer::footprint].peak = peak;
    after.cells[0].observed.ending.kind = ending;
    return change_from(killed, after);
  };
  EXPECT_EQ(change_to(0.5 * gibibyte, Ending::Kind::exited), Change::improved);
  EXPECT_EQ(change_to(2 * gibibyte, Ending::Kind::exited), Change::not_measured);
  EXPECT_EQ(change_to(0.5 * gibibyte, Ending::Kind::timed_out), Change::not_measured);
}

TEST(WatchedRuns, APeakCountsUnlessItIsTheAllocatorsOrALongerLeaks) {
  EXPECT_EQ(change_from(watched(0, Axis::step, 1.5 * gibibyte), watched(0)), Change::improved);
  EXPECT_EQ(change_from(watched(0, Axis::step, 1.5 * gibibyte, 0.5 * gibibyte), watched(0)),
            Change::unchanged);
  EXPECT_EQ(change_from(watched(1000), watched(1000, Axis::step, 4 * gibibyte)), Change::unchanged);
}

}  // namespace
}  // namespace memslope
