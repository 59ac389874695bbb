// The verdicts of `memslope watch` on jobs that are no steady loop. Each test replays committed captures of
// its commands, so no clock decides it. `ci/field/capture-scenarios` makes the captures that are missing.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

constexpr double block = 100'000;
constexpr double per_second = 100 * block;

class Scenario : public testing::Test {
 protected:
  // The script has `watch` with its --out, the test program $jobs, and `scenario`, which runs scenarios.py.
  int run(const std::string& script) {
    const Path file =
        source_file(fmt::format("harness/testing/captures/scenarios/{}.{}.json.zst",
                                testing::UnitTest::GetInstance()->current_test_info()->name(), ++runs_));
    if (!exists(file) && std::getenv("MEMSLOPE_CAPTURE_SCENARIOS") != nullptr) capture(script, file);
    outcome = sandbox.memslope({"replay", file, "--out", "out"});
    cell = read_record(sandbox.path() / "out").cells.at(0);
    notes = join(cell.prose.notes, "\n");
    return outcome.status;
  }

  void expect_leak(const std::string& script, double slope, Axis axis = Axis::second) {
    EXPECT_EQ(run(script), 1) << outcome.output;
    EXPECT_EQ(cell.observed.axis, axis) << outcome.output;
    ASSERT_FALSE(cell.findings.empty()) << outcome.output;
    EXPECT_EQ(cell.findings.front().layer, Layer::heap) << outcome.output;
    EXPECT_NEAR(cell.findings.front().slope.value, slope, slope * (axis == Axis::step ? 0.02 : 0.2))
        << outcome.output;
  }

  Sandbox sandbox;
  Outcome outcome;
  Result cell;
  std::string notes;

 private:
  void capture(const std::string& script, const Path& file) const {
    const Outcome live = sandbox.shell(fmt::format(
        R"(cp {} {} .; jobs=./jobs scenario="python scenarios.py"; watch() {{ "$memslope" watch --out live "$@"; }}
           {}
           zstd -dc live/capture.json.zst | sed 's|{}||g' | zstd -q -19 -o {} && rm -r live)",
        shell_line({test_program("jobs")}),
        shell_line({source_file("harness/testing/programs/scenarios.py")}), script, source_file("").string(),
        shell_line({file})));
    ASSERT_EQ(live.status, 0) << live.errors;
  }

  int runs_ = 0;
};

TEST_F(Scenario, ALateLeakGrows) { expect_leak(R"(watch -- "$jobs" train train leak)", per_second); }

TEST_F(Scenario, IdleTimeAndTeardownAreNoSignThatGrowthHasStopped) {
  expect_leak(R"(watch -- "$jobs" leak idle)", per_second);
  EXPECT_THAT(cell.observed.timeline.value_or(Timeline()).phases,
              Contains(Field(&Phase::kind, Phase::Kind::idle)));
  EXPECT_THAT(try_read(sandbox.path() / "out/report.html").value_or(""), HasSubstr(">idle</text>"));
  EXPECT_THAT(notes, HasSubstr("loading a model or data would look the same"));
  expect_leak(R"(watch -- "$jobs" leak release idle)", per_second);
}

TEST_F(Scenario, ShortBurstsGrowAndOneAloneIsInDoubt) {
  EXPECT_EQ(run(R"(watch -- "$jobs" pause burst pause burst pause burst pause)"), 1) << outcome.output;
  EXPECT_THAT(cell.observed.timeline.value_or(Timeline()).phases,
              Not(Contains(AllOf(Field(&Phase::kind, Phase::Kind::work),
                                 Field(&Phase::trend, Not(Trend::inconclusive))))))
      << "no burst was judged alone";
  EXPECT_EQ(run(R"(watch -- "$jobs" burst burst burst burst burst idle)"), 3) << outcome.output;
  EXPECT_EQ(run(R"(watch -- "$jobs" pause blip pause blip pause blip pause blip pause blip pause)"), 1)
      << outcome.output;
}

TEST_F(Scenario, WorkOnALevelShowsThatItHasStopped) {
  EXPECT_EQ(run(R"(watch -- "$jobs" leak train)"), 0) << outcome.output;
  EXPECT_EQ(cell.judged.trend, Trend::levels_off);
  EXPECT_EQ(run(R"(watch -- "$jobs" train burst release train burst)"), 0) << outcome.output;
}

TEST_F(Scenario, ADeathTellsWhatWasHeldAndWhatRose) {
  for (const char* script : {R"(watch -- "$jobs" train train train burst die)",
                             R"(watch --max-memory 100MiB -- "$jobs" marked_train train burst idle)"}) {
    EXPECT_EQ(run(script), 1) << outcome.output;
    EXPECT_EQ(cell.findings.at(0).layer, Layer::heap) << outcome.output;
    EXPECT_GT(cell.observed.peak.value_or(Peak()).rose.at(Layer::heap), 90 * mebibyte) << outcome.output;
    EXPECT_THAT(sandbox.memslope({"report", "out", "--details"}).output, HasSubstr("held at the peak"));
  }
}

TEST_F(Scenario, GrowthAfterTheLastStepIsJudgedByTime) {
  expect_leak(R"(watch -- "$jobs" marked_train leak)", per_second);
  EXPECT_THAT(cell.observed.caveats, Contains(Caveat::growth_after_steps));
  expect_leak(R"(watch -- "$jobs" marked_train leak mark)", per_second);
}

TEST_F(Scenario, StepsPassToTheNextProcess) {
  expect_leak(R"(watch -- sh -c '"$0" marked_train; "$0" marked_leak' "$jobs")", block, Axis::step);
  EXPECT_THAT(notes, HasSubstr("memslope_step(); there were 400 steps"));
}

TEST_F(Scenario, ARestartDoesNotCancelALeakNorDoubleIt) {
  for (const std::string starts : {"1 2", "1 2 3 4"}) {
    expect_leak(
        "watch -- sh -c 'for start in " + starts + R"(; do "$0" marked_leak die; done; true' "$jobs")", block,
        Axis::step);
    EXPECT_THAT(notes, HasSubstr("the last was jobs (pid"));
  }
}

TEST_F(Scenario, WorkersThatGrowAndAreReplacedAreMentioned) {
  EXPECT_EQ(run(R"(watch -- sh -c 'for start in 1 2 3 4; do "$0" leak; done; true' "$jobs")"), 0)
      << outcome.output;
  EXPECT_THAT(notes, testing::ContainsRegex("heap rose by [0-9.]+ MiB in jobs"));
}

TEST_F(Scenario, OneLeakingTestAmongManyFailsTheGate) {
  const std::string tests =
      R"( -- "$jobs" marked_train marked_leak release marked_train marked_train marked_train)";
  EXPECT_EQ(run("watch --max-slope 1KiB" + tests), 1) << outcome.output;
  EXPECT_EQ(run("watch --max-slope 200KiB" + tests), 0) << outcome.output;
}

TEST_F(Scenario, RedrawsAreNotSteps) {
  expect_leak(R"(watch --step 'epoch \d+' -- "$jobs" epochs release idle)", block, Axis::step);
  EXPECT_THAT(notes, HasSubstr(R"(matches 'epoch \d+'; there were 8 steps. 112 redraws)"));
}

TEST_F(Scenario, AChildsFreesDoNotCancelItsParentsLeak) {
  expect_leak(R"(watch -- "$jobs" shrinking_child leak wait)", per_second);
  EXPECT_EQ(cell.findings.at(0).process, "main process");
}

TEST_F(Scenario, ProcessesAreNamedByRankAndWorker) {
  run(R"(watch -- sh -c 'RANK=0 "$0" train & RANK=1 "$0" leaking_worker wait; wait' "$jobs")");
  EXPECT_EQ(cell.findings.at(0).process, "loader worker 0 of rank 1") << outcome.output;
  EXPECT_THAT(cell.observed.processes, Contains(Field(&Process::label, "rank 0")));
  EXPECT_THAT(try_read(sandbox.path() / "out/report.html").value_or(""),
              HasSubstr(">loader worker 0 of rank 1</text>"));
}

TEST_F(Scenario, ALauncherUnderSlurmIsNoRank) {
  run(R"(watch --env SLURM_PROCID=0 -- sh -c 'RANK=0 "$0" leak & RANK=1 "$0" train; wait' "$jobs")");
  EXPECT_EQ(cell.findings.at(0).process, "rank 0") << outcome.output;
  EXPECT_EQ(cell.observed.processes.at(0).label, "main process");
}

TEST_F(Scenario, APileOfProcessesIsTheHeadline) {
  run(R"(watch -- "$jobs" processes)");
  EXPECT_THAT(cell.findings.at(0),
              AllOf(Field(&Finding::layer, Layer::footprint), Field(&Finding::cause, Cause::processes)));
  EXPECT_THAT(outcome.output, HasSubstr("processes +1/step"));
}

TEST_F(Scenario, WhatIsLeftRunningIsNotCalledFlat) {
  EXPECT_EQ(run(R"(watch -- "$jobs" marked_train sleeping_daemon >/dev/null 2>&1)"), 3);
  EXPECT_THAT(cell.observed.caveats, Contains(Caveat::left_running));
}

TEST_F(Scenario, ACountThatMemoryCannotAccountForIsLeftOut) {
  EXPECT_EQ(run(R"(watch -- "$jobs" marked_unseen_frees)"), 0) << outcome.output;
  EXPECT_THAT(cell.observed.caveats, testing::IsSupersetOf({Caveat::heap_distrusted, Caveat::no_tensors}));
  EXPECT_FALSE(cell.observed.series.contains(Layer::heap) || cell.observed.series.contains(Layer::tensors));
}

TEST_F(Scenario, ACountThatIsLeftOutIsNotAtThePeakEither) {
  run(R"(watch -- "$jobs" marked_unseen_frees die)");
  EXPECT_THAT(cell.observed.peak.value_or(Peak()).held,
              AllOf(Contains(Key(Layer::footprint)), Not(Contains(Key(Layer::heap)))));
}

TEST_F(Scenario, ALeakPastTheProbeIsNotCalledFragmentation) {
  EXPECT_EQ(run(R"(watch -- "$jobs" marked_unseen_leak)"), 1) << outcome.output;
  EXPECT_THAT(cell.findings, testing::ElementsAre(AllOf(Field(&Finding::layer, Layer::footprint),
                                                        Field(&Finding::cause, Cause::unknown))));
  EXPECT_THAT(cell.observed.caveats, Contains(Caveat::allocated_unseen));
  run(R"(watch -- "$jobs" marked_drain)");
  EXPECT_GT(cell.observed.series.at(Layer::allocator).peak, 100 * block) << "those were freed in sight";
}

TEST_F(Scenario, SaysWhyRssRises) {
  run(R"(watch -- "$jobs" mapped_file)");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(notes, HasSubstr("pages of mapped files"));
  run(R"(watch -- "$jobs" train burst mapped_file)");
  EXPECT_THAT(notes, HasSubstr("pages of mapped files")) << "also beside a larger rise in the footprint";
}

TEST_F(Scenario, AThreadLeaksAfterTheMainOneHasExited) {
  expect_leak(R"(watch -- "$jobs" main_thread_exits)", per_second);
}

TEST_F(Scenario, ASlowLeakShowsAfterACacheHasFilled) {
  expect_leak(R"(watch -- "$jobs" leak leak slow_leak)", per_second / 100);
}

TEST_F(Scenario, ALoopThatMostlySleepsIsNotIdle) {
  EXPECT_EQ(run(R"(watch -- "$jobs" leak tick)"), 0) << outcome.output;
  EXPECT_EQ(cell.judged.trend, Trend::levels_off);
}

TEST_F(Scenario, AServerThatLoadsItsModelAndThenServesIsFlat) {
  EXPECT_EQ(run(R"(watch -- "$jobs" leak requests)"), 0) << outcome.output;
  EXPECT_EQ(run(R"(watch -- "$jobs" idle note idle note idle)"), 0) << outcome.output;
}

TEST_F(Scenario, TwoStairsAreInDoubtAndTheReportSaysHowLongToRun) {
  EXPECT_EQ(run(R"(watch -- "$jobs" train burst train burst train)"), 3) << outcome.output;
  EXPECT_THAT(notes, testing::ContainsRegex("Run it for at least [0-9]+ s more"));
}

TEST_F(Scenario, NegligibleGrowthPassesUnlessABoundForbidsIt) {
  EXPECT_EQ(run(R"(watch -- "$jobs" marked_floats)"), 0);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("memslope: negligible"), Not(HasSubstr("--explain")), Not(HasSubstr("limit"))));
  EXPECT_EQ(run(R"(watch --max-slope 0 -- "$jobs" marked_floats)"), 1);
  EXPECT_EQ(run(R"(watch --max-memory 1GiB -- "$jobs" marked_floats)"), 1) << "that lasts under 30 days";
}

TEST_F(Scenario, ALateRiseIsALeakUnlessTheProgramFreesIt) {
  EXPECT_EQ(run("watch -- $scenario late_rise"), 1) << outcome.output;
  EXPECT_EQ(run("watch -- $scenario late_rise_freed"), 0) << outcome.output;
  EXPECT_THAT(notes, HasSubstr("heap rose by"));
  EXPECT_EQ(run("watch -- $scenario late_rise_beside_model"), 1) << outcome.output;
}

TEST_F(Scenario, AModelThatIsLoadedAgainHidesNoLeak) {
  expect_leak("watch -- $scenario reloaded_model", 300'000, Axis::step);
}

TEST_F(Scenario, CodeThatIsImportedLateIsNoGrowth) {
  EXPECT_EQ(run("watch -- $scenario late_imports"), 0) << outcome.output;
}

TEST_F(Scenario, FreeListsThatFillPassEvenABoundOfZero) {
  EXPECT_EQ(run("watch --max-slope 0 -- $scenario free_lists"), 0) << outcome.output;
}

TEST_F(Scenario, SmallObjectsThatStopRisingHideNoNativeLeak) {
  EXPECT_EQ(run("watch --max-slope 0 -- $scenario native_leak"), 1) << outcome.output;
  // glibc gives 40 bytes for the string's 37, or 56 if it reuses a hole.
  EXPECT_THAT(slope_of(cell.observed.find(Layer::heap)), testing::AllOf(testing::Ge(40), testing::Le(56)));
}

TEST_F(Scenario, AFloatAStepIsNoAlarmHoweverFastTheSteps) {
  EXPECT_EQ(run("watch -- $scenario loss_curve"), 0) << outcome.output;
  EXPECT_THAT(notes, HasSubstr("a longer run tells them apart"));
  EXPECT_GT(cell.observed.series.at(Layer::heap).detectable_slope, slope_of(cell.observed.find(Layer::heap)));
  EXPECT_EQ(run("watch --max-slope 0 -- $scenario loss_curve"), 1) << outcome.output;
}

TEST_F(Scenario, TheFlightRecorderThatFillsIsNoLeak) {
  EXPECT_EQ(run("watch -- $scenario collectives"), 0) << outcome.output;
  EXPECT_THAT(notes, HasSubstr("crept up"));
}

TEST_F(Scenario, ALeakComesBeforeTheHolesThatItPins) {
  EXPECT_EQ(run("watch -- $scenario leak_with_holes"), 1);
  EXPECT_EQ(cell.findings.at(0).layer, Layer::tensors) << outcome.output;
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("part of the same growth"), Not(HasSubstr("another allocator"))));
}

TEST_F(Scenario, KeptBatchesOfWorkersRunOutOfDescriptorsFirst) {
  EXPECT_EQ(run("watch --explain -- $scenario worker_batches"), 1);
  EXPECT_EQ(cell.findings.at(0).cause, Cause::shared_files) << outcome.output;
}

TEST_F(Scenario, ABufferThatIsClearedIsNotBlamedForTheLeakBesideIt) {
  EXPECT_EQ(run("watch --explain -- $scenario leak_beside_buffer"), 1);
  const Finding finding = cell.findings.at(0);
  EXPECT_NEAR(finding.slope.value, 16 * kibibyte, kibibyte) << outcome.output;
  EXPECT_THAT(finding.holders, testing::ElementsAre(Field(&Holder::path, testing::EndsWith("audit"))));
  EXPECT_THAT(finding.sites, testing::ElementsAre(Field(&Site::source, HasSubstr("audit"))));
}

TEST_F(Scenario, ALineThatOnlyReservesAddressesIsNotNamed) {
  run("watch -- $scenario reserved_addresses");
  EXPECT_THAT(cell.findings.at(0).sites, testing::ElementsAre(Field(&Site::source, HasSubstr("written"))));
}

TEST_F(Scenario, ABurstBeforeALongWaitIsExplained) {
  run("watch --explain -- $scenario bursts_then_wait");
  EXPECT_THAT(cell.findings.at(0).holders.at(0).path, testing::EndsWith("kept")) << outcome.output;
  EXPECT_THAT(cell.findings.at(0).sites, Not(testing::IsEmpty())) << outcome.output;
}

TEST_F(Scenario, WhyListsTheRulesThatDecided) {
  const Path file = source_file("harness/testing/captures/shapes/bounded_cache.quiet.json.zst");
  EXPECT_THAT(sandbox.memslope({"replay", file, "--why"}),
              testing::FieldsAre(
                  0, AllOf(testing::ContainsRegex("\n  plateau +heap \\+"), Not(HasSubstr("death"))), ""));
}

}  // namespace
}  // namespace memslope
