#include <gmock/gmock.h>

#include "diagnose/cause/explain.h"
#include "diagnose/growth/significance.h"
#include "diagnose/growth/verdict.h"
#include "report/prose.h"
#include "testing/support/job_shapes.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

// 100 steps of a tenth of a second.
Observation run_with(const std::map<Layer, double>& slopes) {
  Observation observed{.length = 99, .peak_footprint = 200 * mebibyte, .timing = Timing{0.1}};
  observed.series[Layer::footprint] = line_series(0);
  for (const auto& [layer, slope] : slopes) observed.series[layer] = line_series(slope);
  return observed;
}

Judgement judgement_of(const WatchedRun& run, const Observation& observed) {
  std::vector<Finding> findings = findings_in(observed);
  mark_negligible(findings, observed, run.memory_limit, {});
  return judge(run, observed, findings);
}

std::optional<Forecast> forecast_of(const Observation& observed) {
  return judgement_of({.memory_limit = gibibyte}, observed).forecast;
}

TEST(Findings, TheLargestComesFirstAndTheTotalWhereLayersDoNotExplainIt) {
  EXPECT_THAT(findings_in(run_with({{Layer::tensors, 1e5}, {Layer::heap, 1e6}, {Layer::footprint, 1.1e6}})),
              ElementsAre(Field(&Finding::layer, Layer::heap), Field(&Finding::layer, Layer::tensors)));
  EXPECT_THAT(findings_in(run_with({{Layer::tensors, 1e5}, {Layer::footprint, 1e7}})),
              ElementsAre(Field(&Finding::layer, Layer::footprint), Field(&Finding::layer, Layer::tensors)));
}

TEST(Findings, ALeakComesBeforeTheLargerFragmentationThatItBrings) {
  const auto first_with = [](Layer live, double slope, Layer freed = Layer::allocator) {
    const Layer total = freed == Layer::allocator ? Layer::footprint : Layer::device;
    const Observation observed = run_with({{live, slope}, {freed, 1e7}, {total, slope + 1e7}});
    std::vector<Finding> findings = findings_in(observed);
    EXPECT_EQ(findings.at(0).cause, Cause::fragmentation);
    explain(findings, observed, {}, {}, {});
    return findings.at(0).layer;
  };
  EXPECT_EQ(first_with(Layer::tensors, 1e6), Layer::tensors);
  EXPECT_EQ(first_with(Layer::device_tensors, 1e6, Layer::device_cache), Layer::device_tensors);
  EXPECT_EQ(first_with(Layer::tensors, 1e5), Layer::allocator);  // small results that pin large holes
  EXPECT_EQ(first_with(Layer::heap, 1e6), Layer::allocator);     // perhaps a cache
}

TEST(Findings, TheAllocatorIsBlamedOnlyWhereLiveBlocksPinItsHoles) {
  EXPECT_EQ(findings_in(run_with({{Layer::allocator, 1e6}, {Layer::footprint, 1e6}})).at(0).cause,
            Cause::unknown);
  EXPECT_EQ(findings_in(run_with({{Layer::allocator, 1e6}, {Layer::footprint, 1e6}, {Layer::heap, 100}}))
                .at(0)
                .cause,
            Cause::fragmentation);
}

TEST(Findings, ARunIsLevelOnlyAtWorkAndWithNothingInDoubt) {
  Observation level = run_with({{Layer::heap, 0}});
  level.timeline = Timeline{{{Phase::Kind::work, {0, 10}}}};
  const auto diagnosis_state = [](const Observation& observed) {
    return diagnosis_state_of(findings_in(observed), observed, {});
  };
  EXPECT_EQ(diagnosis_state(level), DiagnosisState::level);

  Observation waiting = level;
  waiting.timeline->phases.push_back({Phase::Kind::idle, {10, 20}});
  Observation doubtful = level;
  doubtful.series[Layer::heap].trend = Trend::inconclusive;
  Observation collecting = level;
  collecting.series[Layer::heap].samples = {{0, 0}, {70, 40 * mebibyte}, {71, 0}, {99, 0}};
  Observation slow = level;
  slow.series[Layer::heap] = line_series(32);
  for (const Observation& observed : {waiting, doubtful, collecting, slow})
    EXPECT_EQ(diagnosis_state(observed), DiagnosisState::open);
}

TEST(Findings, GrowthThatANewLineHasJustTakenOverIsNotExplained) {
  MainLines lines;
  const auto state_with = [&](int line) {
    return lines.reconsider(DiagnosisState::explained, {{.sites = {{.own = {"train.py", line}}}}});
  };
  EXPECT_EQ(state_with(1), DiagnosisState::explained);
  EXPECT_EQ(state_with(2), DiagnosisState::placed);
  EXPECT_EQ(state_with(2), DiagnosisState::explained);
  EXPECT_EQ(state_with(1), DiagnosisState::explained);
}

// At ten steps a second, 1 GiB a day is 1,243 bytes a step.
TEST(Findings, AllGrowthTogetherIsNegligibleUnderAGibibyteADay) {
  const auto status_of = [](const Observation& observed) { return judgement_of({}, observed).status; };
  EXPECT_EQ(status_of(run_with({{Layer::heap, 1240}})), Status::pass);
  EXPECT_EQ(status_of(run_with({{Layer::heap, 1245}})), Status::fail);
  EXPECT_EQ(status_of(run_with({{Layer::heap, 700}, {Layer::tensors, 700}})), Status::fail);
  EXPECT_EQ(status_of(run_with({{Layer::heap, 700}, {Layer::footprint, 700}})), Status::pass);
  EXPECT_EQ(status_of(run_with({{Layer::heap, 700}, {Layer::device_tensors, 700}})), Status::fail);
  EXPECT_EQ(status_of(run_with({{Layer::heap, 32}, {Layer::descriptors, 1}})), Status::fail);
  Observation unsure = run_with({{Layer::heap, 700}});
  unsure.series[Layer::heap].slope = Interval{700, 100, 1300};
  EXPECT_EQ(status_of(unsure), Status::fail);
}

TEST(Findings, NegligibleGrowthLeavesRoomForThirtyDaysOnTheHostAndOnEachGpu) {
  // 1,000 bytes a step are 24.1 GiB in 30 days.
  const Observation slow = run_with({{Layer::heap, 1000}});
  EXPECT_EQ(judgement_of({.memory_limit = 25 * gibibyte}, slow).status, Status::pass);
  EXPECT_FALSE(judgement_of({.memory_limit = 25 * gibibyte}, slow).forecast);
  EXPECT_EQ(judgement_of({.memory_limit = 24 * gibibyte}, slow).status, Status::fail);
  EXPECT_EQ(judgement_of({.max_slope = 0}, slow).status, Status::fail);
  Observation on_gpu = run_with({{Layer::device_tensors, 1000}});
  on_gpu.gpus = {{0, 24 * gibibyte}};
  EXPECT_EQ(judgement_of({}, on_gpu).status, Status::fail);
}

TEST(Findings, ABoundOfZeroForbidsWhatIsReportedAndNothingElse) {
  EXPECT_EQ(judgement_of({.max_slope = 0}, run_with({{Layer::descriptors, 1}})).status, Status::fail);
  EXPECT_EQ(judgement_of({.max_slope = 0}, run_with({{Layer::rss, 1e6}})).status, Status::pass);
  EXPECT_EQ(judgement_of({.max_slope = 1}, run_with({{Layer::rss, 1e6}})).status, Status::fail);
}

TEST(Findings, NegligibleGrowthSettlesNoDoubtBesideIt) {
  Observation observed = run_with({{Layer::heap, 32}, {Layer::tensors, 0}});
  observed.series[Layer::tensors].trend = Trend::inconclusive;
  observed.series[Layer::tensors].more_needed = 50;
  EXPECT_EQ(judgement_of({}, observed).trend, Trend::inconclusive);
}

TEST(Findings, AForecastSaysWhenTheLimitWouldBeReached) {
  const WatchedRun run{.memory_limit = 799 * mebibyte};
  const Observation observed{
      .axis = Axis::second,
      .series = {{Layer::heap, line_series(mebibyte)}, {Layer::footprint, line_series(mebibyte)}}};
  const Judgement judged = judgement_of(run, observed);
  EXPECT_NEAR(judged.forecast.value_or(Forecast()).seconds, 600, 0.01);
  EXPECT_THAT(prose_of_watched_run(
                  {.subject = run, .observed = observed, .judged = judged, .findings = findings_in(observed)})
                  .notes,
              testing::IsSupersetOf({HasSubstr("heap grows by 1 MiB/s"), HasSubstr("reached in 10 min")}));
}

TEST(Findings, WhatIsBoundedGetsNoForecast) {
  const Observation copying = run_with({{Layer::copy_on_write, 1e6}, {Layer::footprint, 1e6}});
  EXPECT_EQ(findings_in(copying).at(0).cause, Cause::copy_on_write);
  EXPECT_FALSE(forecast_of(copying));
}

TEST(Findings, UntouchedMemoryBringsNoLimitNearer) {
  EXPECT_FALSE(forecast_of(run_with({{Layer::tensors, 1e6}, {Layer::untouched, 0.99e6}})));
  const auto left = [](const std::map<Layer, double>& slopes) {
    return forecast_of(run_with(slopes)).value_or(Forecast()).left;
  };
  EXPECT_NEAR(left({{Layer::tensors, 1e6}, {Layer::untouched, 5e5}}), 2 * left({{Layer::tensors, 1e6}}),
              0.01);
}

TEST(Findings, ATotalThatWasJudgedInOneBurstIsNoSecondLeak) {
  Observation observed = run_with({{Layer::heap, 1e6}, {Layer::footprint, 3e6}});
  observed.series[Layer::heap].samples = {{0, 0}, {90, 0}, {99, 27e6}};
  observed.series[Layer::footprint].judged = Stretch{90, 99};
  EXPECT_THAT(findings_in(observed), ElementsAre(Field(&Finding::layer, Layer::heap)));
}

TEST(Findings, CopiedPagesExplainTheFootprintThoughTheyMissTheTest) {
  Observation observed = run_with({{Layer::copy_on_write, 8e5}, {Layer::footprint, 1e6}});
  observed.series[Layer::copy_on_write].trend = Trend::levels_off;
  EXPECT_THAT(findings_in(observed), ElementsAre(Field(&Finding::cause, Cause::copy_on_write)));
  EXPECT_FALSE(forecast_of(observed));
}

TEST(Findings, ALeakIsNotCancelledByTheFreesOfAnotherProcess) {
  Observation observed = run_with({{Layer::heap, 0}});
  observed.processes = {{.series = {{Layer::heap, line_series(-1e5)}}, .label = "rank 0"},
                        {.series = {{Layer::heap, line_series(1e5)}}, .label = "rank 1"}};
  EXPECT_THAT(findings_in(observed), ElementsAre(Field(&Finding::process, "rank 1")));
  EXPECT_EQ(judgement_of({.max_slope = 1e4}, observed).status, Status::fail);
}

TEST(Findings, ALeakInAWorkerThatIsReplacedFailsOnlyTheGate) {
  Observation observed = run_with({{Layer::heap, 0}});
  Series rise = line_series(0);
  rise.transient_rise = Rise{{80, 99}, 19e6, {1e6, 1e6, 1e6}};
  observed.processes = {{.root = true}, {.series = {{Layer::heap, rise}}}};
  EXPECT_EQ(judgement_of({}, observed).status, Status::pass);
  EXPECT_EQ(judgement_of({.max_slope = 1e4}, observed).status, Status::fail);
}

TEST(Findings, ALeakOnAGpuIsToldFromFragmentationAndForecastAgainstItsOwnMemory) {
  Observation leak = run_with({{Layer::device_tensors, mebibyte}, {Layer::device, mebibyte}});
  leak.gpus = {{0, gibibyte, {{Layer::device, line_series(0)}}},
               {1, 699 * mebibyte, {{Layer::device, line_series(mebibyte)}}}};
  EXPECT_EQ(findings_in(leak).at(0).cause, Cause::unknown);
  EXPECT_EQ(forecast_of(leak).value_or(Forecast()).gpu, 1);
  EXPECT_NEAR(forecast_of(leak).value_or(Forecast()).left, 500, 0.01);
  EXPECT_THAT(findings_in(run_with({{Layer::device_cache, mebibyte}, {Layer::device, mebibyte}})),
              ElementsAre(Field(&Finding::cause, Cause::fragmentation)));
}

// The benchmark has enough runs to hold these to 1%.
TEST(Calibration, WholeJobsAreJudgedRightly) {
  for (const JobShape& shape : job_shapes())
    EXPECT_NEAR(rates_for(shape, 40).growing, shape.grows ? 1 : 0, 0.03) << shape.name;
}

}  // namespace
}  // namespace memslope
