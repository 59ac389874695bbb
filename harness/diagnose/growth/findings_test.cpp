#include <gmock/gmock.h>

#include "diagnose/cause/explain.h"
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

std::optional<Forecast> forecast_of(const Observation& observed) {
  return judge({.memory_limit = gibibyte}, observed).forecast;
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
    EXPECT_EQ(findings_in(observed).at(0).cause, Cause::fragmentation);
    return explained_findings(observed, {}, {}).at(0).layer;
  };
  EXPECT_EQ(first_with(Layer::tensors, 1e6), Layer::tensors);
  EXPECT_EQ(first_with(Layer::device_tensors, 1e6, Layer::device_cache), Layer::device_tensors);
  EXPECT_EQ(first_with(Layer::tensors, 1e5), Layer::allocator);  // small results that pin large holes
  EXPECT_EQ(first_with(Layer::heap, 1e6), Layer::allocator);     // perhaps a cache
}

TEST(Findings, FreeingALeakIsNotFragmentation) {
  Observation observed = run_with({{Layer::heap, 1e6}, {Layer::footprint, 1e6}, {Layer::allocator, 1e7}});
  observed.series[Layer::allocator].judged = Stretch{90, 99};
  observed.series[Layer::footprint].samples = {{0, 0}, {90, 9e7}, {99, 9e7}};
  EXPECT_EQ(findings_in(observed).at(0).cause, Cause::fragmentation);
  observed.series[Layer::heap].samples = {{0, 0}, {90, 9e7}, {99, 0}};
  EXPECT_THAT(findings_in(observed),
              ElementsAre(Field(&Finding::layer, Layer::heap), Field(&Finding::cause, Cause::unknown)));
}

TEST(Findings, ALateRiseOfTheAllocatorDoesNotPutTheTotalBeforeALeak) {
  Observation observed = run_with({{Layer::tensors, 1e5}, {Layer::footprint, 3e5}, {Layer::allocator, 0}});
  observed.series[Layer::footprint].judged = Stretch{92, 99};
  EXPECT_EQ(findings_in(observed).at(0).layer, Layer::footprint);
  observed.series[Layer::allocator].samples = {{0, 0}, {92, 0}, {99, 7 * 2e5}};
  EXPECT_THAT(findings_in(observed), ElementsAre(Field(&Finding::layer, Layer::tensors)));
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

TEST(Findings, SlowGrowthIsNegligibleButStillGrowth) {
  const Observation slow = run_with({{Layer::heap, 32}});
  EXPECT_THAT(findings_in(slow), ElementsAre(Field(&Finding::negligible, true)));
  EXPECT_EQ(judge({}, slow).status, Status::fail);
  EXPECT_FALSE(forecast_of(slow));
  const Observation fast = run_with({{Layer::heap, 15 * kibibyte}});
  EXPECT_THAT(findings_in(fast), ElementsAre(Field(&Finding::negligible, false)));
  EXPECT_TRUE(forecast_of(fast));
}

TEST(Findings, AForecastSaysWhenTheLimitWouldBeReached) {
  const WatchedRun run{.memory_limit = 799 * mebibyte};
  const Observation observed{
      .axis = Axis::second,
      .series = {{Layer::heap, line_series(mebibyte)}, {Layer::footprint, line_series(mebibyte)}}};
  const Judgement judged = judge(run, observed);
  EXPECT_NEAR(judged.forecast.value_or(Forecast()).seconds, 600, 0.01);
  EXPECT_THAT(prose_of_watched_run(
                  {.subject = run, .observed = observed, .judged = judged, .findings = findings_in(observed)})
                  .notes,
              testing::IsSupersetOf({HasSubstr("heap grows by 1 MiB/s"), HasSubstr("reached in 10 min")}));
}

TEST(Findings, WhatIsBoundedGetsNoForecast) {
  const Observation copying =
      run_with({{Layer::copy_on_write, 1e6}, {Layer::footprint, 1e6}, {Layer::heap, 32}});
  EXPECT_EQ(findings_in(copying).at(0).cause, Cause::copy_on_write);
  EXPECT_FALSE(forecast_of(copying));
}

// Of a heap that grows by `slope`, a share of it in one native function.
Result result_of_growth_in(const std::string& function, double slope, double share) {
  const Observation observed = run_with({{Layer::heap, slope}});
  Capture capture{.frames = {{"libtorch_cpu.so"}, {"train.py", 1, "main"}}};
  capture.sites[1].stacks = {{probe::Memory::heap, {0, 1}}};
  for (int step = 0; step < 100; ++step) {
    const Moment moment{0, static_cast<double>(step)};
    capture.sites[1].add({moment, moment, {{0, static_cast<float>(share * slope * step)}}});
  }
  const auto findings = explained_findings(observed, capture, [&](const RawFrame& raw) {
    return std::vector{raw.is_native() ? Frame{raw.file, 0, function, raw.file} : Frame{raw.file, 1}};
  });
  const WatchedRun run{.memory_limit = gibibyte};
  return {"watch/glibc", run, {}, 0, observed, judge(run, observed, findings), findings};
}

constexpr auto flight_recorder = "c10d::FlightRecorder::record";

TEST(Findings, AFlightRecorderThatFillsIsNegligibleAndGetsNoForecast) {
  const Result result = result_of_growth_in(flight_recorder, 1e4, 1);
  EXPECT_TRUE(result.findings.at(0).negligible);
  EXPECT_FALSE(result.judged.forecast);
  EXPECT_THAT(prose_of_watched_run(result).notes,
              testing::IsSupersetOf({HasSubstr("ends by itself"), HasSubstr("flight recorder")}));
}

TEST(Findings, AFlightRecorderExcusesNoOtherGrowth) {
  for (const Result& result :
       {result_of_growth_in("c10d::Reducer::autograd_hook", 1e4, 1),
        result_of_growth_in(flight_recorder, 1e4, 0.5), result_of_growth_in(flight_recorder, 1e6, 1)}) {
    EXPECT_FALSE(result.findings.at(0).negligible);
    EXPECT_TRUE(result.judged.forecast);
  }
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

TEST(Findings, ProcessesThatPileUpLeadThoughTheirFootprintMissesTheTest) {
  Observation observed = run_with({{Layer::heap, 5e5}, {Layer::processes, 1}, {Layer::footprint, 1e7}});
  observed.series[Layer::footprint].trend = Trend::inconclusive;
  EXPECT_EQ(findings_in(observed).at(0).layer, Layer::footprint);
  EXPECT_EQ(findings_in(observed).at(0).cause, Cause::processes);
  observed.series[Layer::footprint].slope = Interval{1e7, -1e6, 2.1e7};
  EXPECT_EQ(findings_in(observed).at(0).layer, Layer::heap);
}

TEST(Findings, AClearSlopeThatMissesTheTestIsNotFlat) {
  Observation observed = run_with({{Layer::heap, 8e4}});
  observed.series[Layer::heap].trend = Trend::inconclusive;
  observed.series[Layer::heap].slope = Interval{8e4, 6e4, 1e5};
  EXPECT_EQ(judge({}, observed).trend, Trend::inconclusive);
  observed.series[Layer::heap].slope = Interval{8e4, 3e4, 1.3e5};
  EXPECT_EQ(judge({}, observed).trend, Trend::flat);
}

TEST(Findings, ALeakIsNotCancelledByTheFreesOfAnotherProcess) {
  Observation observed = run_with({{Layer::heap, 0}});
  observed.processes = {{.series = {{Layer::heap, line_series(-1e5)}}, .label = "rank 0"},
                        {.series = {{Layer::heap, line_series(1e5)}}, .label = "rank 1"}};
  EXPECT_THAT(findings_in(observed), ElementsAre(Field(&Finding::process, "rank 1")));
  EXPECT_EQ(judge({.max_slope = 1e4}, observed).status, Status::fail);
}

TEST(Findings, ALeakInAWorkerThatIsReplacedFailsOnlyTheGate) {
  Observation observed = run_with({{Layer::heap, 0}});
  Series rise = line_series(0);
  rise.transient_rise = Rise{{80, 99}, 19e6, {1e6, 1e6, 1e6}};
  observed.processes = {{.root = true}, {.series = {{Layer::heap, rise}}}};
  EXPECT_EQ(judge({}, observed).status, Status::pass);
  EXPECT_EQ(judge({.max_slope = 1e4}, observed).status, Status::fail);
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
