// `memslope watch` on jobs that are no steady loop.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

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

class Jobs : public testing::Test {
 protected:
  // The script has $jobs, and $watch with its --out.
  int run(const std::string& script) {
    outcome = sandbox.shell("jobs=" + shell_line({test_program("jobs")}) +
                            "; watch() { \"$memslope\" watch --out out \"$@\"; }; " + script);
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
};

TEST_F(Jobs, ALateLeakGrows) { expect_leak(R"(watch -- "$jobs" train train leak)", per_second); }

TEST_F(Jobs, IdleTimeAndTeardownAreNoSignThatGrowthHasStopped) {
  expect_leak(R"(watch -- "$jobs" leak idle)", per_second);
  EXPECT_THAT(cell.observed.timeline.value_or(Timeline()).phases,
              Contains(Field(&Phase::kind, Phase::Kind::idle)));
  EXPECT_THAT(try_read(sandbox.path() / "out/report.html").value_or(""), HasSubstr(">idle</text>"));
  EXPECT_THAT(notes, HasSubstr("loading a model or data would look the same"));
  expect_leak(R"(watch -- "$jobs" leak release idle)", per_second);
}

TEST_F(Jobs, ShortBurstsGrowAndOneAloneIsInDoubt) {
  EXPECT_EQ(run(R"(watch -- "$jobs" pause burst pause burst pause burst pause)"), 1) << outcome.output;
  EXPECT_EQ(run(R"(watch -- "$jobs" burst burst burst burst burst idle)") % 2, 1) << outcome.output;
}

TEST_F(Jobs, WorkOnALevelShowsThatItHasStopped) {
  EXPECT_EQ(run(R"(watch -- "$jobs" leak train)"), 0) << outcome.output;
  EXPECT_EQ(cell.judged.trend, Trend::levels_off);
  EXPECT_EQ(run(R"(watch -- "$jobs" train burst release train burst)"), 0) << outcome.output;
}

TEST_F(Jobs, ADeathTellsWhatWasHeldAndWhatRose) {
  for (const char* script : {R"(watch -- "$jobs" train burst die)",
                             R"(watch --max-memory 100MiB -- "$jobs" marked_train train burst idle)"}) {
    EXPECT_EQ(run(script), 1) << outcome.output;
    EXPECT_EQ(cell.findings.at(0).layer, Layer::heap) << outcome.output;
    EXPECT_GT(cell.observed.peak.value_or(Peak()).rose.at(Layer::heap), 90 * mebibyte) << outcome.output;
    EXPECT_THAT(outcome.output, HasSubstr("held at the peak"));
  }
}

TEST_F(Jobs, GrowthAfterTheLastStepIsJudgedByTime) {
  expect_leak(R"(watch -- "$jobs" marked_train leak)", per_second);
  EXPECT_THAT(cell.observed.caveats, Contains(Caveat::growth_after_steps));
  expect_leak(R"(watch -- "$jobs" marked_train leak mark)", per_second);
}

TEST_F(Jobs, NamedPhasesGetWhatEachAddedInAnyProcess) {
  expect_leak(R"(watch -- sh -c '"$0" named_phases pause; "$0" named_phases pause' "$jobs")", block,
              Axis::step);
  const std::vector<NamedPhase> phases = cell.observed.timeline.value_or(Timeline()).named_phases;
  ASSERT_EQ(phases.size(), 3) << outcome.output;
  EXPECT_THAT(phases, testing::Each(Field(&NamedPhase::times, 400)));
  EXPECT_NEAR(phases[0].change.at(Layer::heap), 400 * block, block);
  EXPECT_NEAR(phases[1].change.at(Layer::heap), 0, block);
  EXPECT_NEAR(phases[2].change.at(Layer::heap), 400 * block, block);
  EXPECT_THAT(phases[2].change, Not(Contains(Key(Layer::tensors)))) << "no tensor was seen";
  EXPECT_THAT(outcome.output, HasSubstr("<b>validation|  400"));
  EXPECT_THAT(try_read(sandbox.path() / "out/report.html").value_or(""), HasSubstr("&lt;b&gt;validation|"));
}

TEST_F(Jobs, APhaseCountsUpToADeathInIt) {
  run(R"(watch -- "$jobs" marked_leak enter pause marked_leak die)");
  const NamedPhase phase = cell.observed.timeline.value_or(Timeline()).named_phases.at(0);
  EXPECT_NEAR(phase.change.at(Layer::heap), 200 * block, block);
  EXPECT_GE(phase.seconds, 1.5);
  EXPECT_LE(phase.seconds, cell.observed.seconds);
}

TEST_F(Jobs, ASignalReachesTheProgramOnceWhoeverItWasSentTo) {
  for (const auto& [parts, target] : {std::pair("", "$!"), {"", "-$!"}, {"own_group", "-$!"}}) {
    run(fmt::format(R"(set -m; rm -f ready; "$memslope" watch --out out -- "$jobs" {0} count_signals &
                       until test -e ready; do sleep 0.05; done; kill -- {1}; sleep 0.5; kill -- {1}; wait $!)",
                    parts, target));
    EXPECT_EQ(cell.observed.exit_status, 2) << parts << ' ' << target;
  }
}

TEST_F(Jobs, TheProbeTakesNoSignalFromTheMainThread) {
  run(R"(watch -- "$jobs" interrupt_main_thread)");
  // The kernel itself picks the sender now and then, if the main thread has not run since the last.
  EXPECT_LT(cell.observed.exit_status.value_or(100), 25);
}

TEST_F(Jobs, TheProgramsStatusCanBePassedOn) {
  EXPECT_EQ(run(R"(watch --pass-status -- "$jobs" marked_leak)"), 0);
  EXPECT_EQ(cell.judged.trend, Trend::growing);
  EXPECT_EQ(run(R"(watch --pass-status -- "$jobs" marked_leak die)"), 128 + SIGKILL);
  EXPECT_EQ(run(R"(watch --pass-status -- sh -c 'exit 7')"), 7);
  EXPECT_EQ(run(R"(watch --pass-status -- no-such-program)"), 3);
  EXPECT_EQ(run(R"(watch --pass-status --max-slope 1KiB -- true)"), 2);
}

TEST_F(Jobs, StepsPassToTheNextProcess) {
  expect_leak(R"(watch -- sh -c '"$0" marked_train; "$0" marked_leak' "$jobs")", block, Axis::step);
  EXPECT_THAT(notes, HasSubstr("memslope_step(); there were 400 steps"));
}

TEST_F(Jobs, ARestartDoesNotCancelALeakNorDoubleIt) {
  for (const std::string starts : {"1 2", "1 2 3 4"}) {
    expect_leak(
        "watch -- sh -c 'for start in " + starts + R"(; do "$0" marked_leak die; done; true' "$jobs")", block,
        Axis::step);
    EXPECT_THAT(notes, HasSubstr("the last was jobs (pid"));
  }
}

TEST_F(Jobs, WorkersThatGrowAndAreReplacedAreMentioned) {
  EXPECT_EQ(run(R"(watch -- sh -c 'for start in 1 2 3 4; do "$0" leak; done; true' "$jobs")"), 0)
      << outcome.output;
  EXPECT_THAT(notes, testing::ContainsRegex("heap rose by [0-9.]+ MiB in jobs"));
}

TEST_F(Jobs, OneLeakingTestAmongManyFailsTheGate) {
  const std::string tests =
      R"( -- "$jobs" marked_train marked_leak release marked_train marked_train marked_train)";
  EXPECT_EQ(run("watch --max-slope 1KiB" + tests), 1) << outcome.output;
  EXPECT_EQ(run("watch --max-slope 200KiB" + tests), 0) << outcome.output;
}

TEST_F(Jobs, RedrawsAreNotSteps) {
  expect_leak(R"(watch --step 'epoch \d+' -- "$jobs" epochs release idle)", block, Axis::step);
  EXPECT_THAT(notes, HasSubstr(R"(matches 'epoch \d+'; there were 8 steps. 112 redraws)"));
}

TEST_F(Jobs, TeardownIsNoPartOfAStepWhoseEndIsReadLate) {
  expect_leak(R"(watch --step 'epoch \d+' -- "$jobs" epochs late_last_line)", block, Axis::step);
  const Points& heap = cell.observed.series.at(Layer::heap).samples;
  EXPECT_EQ(heap.back().y, highest_of(heap));
}

TEST_F(Jobs, AKilledRelayHoldsUpNoProgram) {
  run(R"(watch --timeout 60 --step x -- "$jobs" kill_relay flood)");
  EXPECT_EQ(cell.observed.exit_status, 0);
}

TEST_F(Jobs, AChildsFreesDoNotCancelItsParentsLeak) {
  expect_leak(R"(watch -- "$jobs" shrinking_child leak wait)", per_second);
  EXPECT_EQ(cell.findings.at(0).process, "main process");
}

TEST_F(Jobs, ProcessesAreNamedByRankAndWorker) {
  run(R"(watch -- sh -c 'RANK=0 "$0" train & RANK=1 "$0" leaking_worker wait; wait' "$jobs")");
  EXPECT_EQ(cell.findings.at(0).process, "loader worker 0 of rank 1") << outcome.output;
  EXPECT_THAT(cell.observed.processes, Contains(Field(&Process::label, "rank 0")));
  EXPECT_THAT(try_read(sandbox.path() / "out/report.html").value_or(""),
              HasSubstr(">loader worker 0 of rank 1</text>"));
}

TEST_F(Jobs, ALauncherUnderSlurmIsNoRank) {
  run(R"(watch --env SLURM_PROCID=0 -- sh -c 'RANK=0 "$0" leak & RANK=1 "$0" train; wait' "$jobs")");
  EXPECT_EQ(cell.findings.at(0).process, "rank 0") << outcome.output;
  EXPECT_EQ(cell.observed.processes.at(0).label, "main process");
}

TEST_F(Jobs, APileOfProcessesIsTheHeadline) {
  run(R"(watch -- "$jobs" processes)");
  EXPECT_THAT(cell.findings.at(0),
              AllOf(Field(&Finding::layer, Layer::footprint), Field(&Finding::cause, Cause::processes)));
  EXPECT_THAT(outcome.output, HasSubstr("processes +1/step"));
}

TEST_F(Jobs, AThreadIsSeenAfterTheMainOneHasExited) {
  expect_leak(R"(watch -- "$jobs" main_thread_exits)", per_second);
}

TEST_F(Jobs, WhatIsLeftRunningIsNotCalledFlat) {
  EXPECT_EQ(run(R"(watch -- "$jobs" marked_train sleeping_daemon >/dev/null 2>&1)"), 3);
  EXPECT_THAT(cell.observed.caveats, Contains(Caveat::left_running));
}

TEST_F(Jobs, ACountThatMemoryCannotAccountForIsLeftOut) {
  EXPECT_EQ(run(R"(watch -- "$jobs" marked_unseen_frees)"), 0) << outcome.output;
  EXPECT_THAT(cell.observed.caveats, testing::IsSupersetOf({Caveat::heap_distrusted, Caveat::no_tensors}));
  EXPECT_FALSE(cell.observed.series.contains(Layer::heap) || cell.observed.series.contains(Layer::tensors));
}

TEST_F(Jobs, ACountThatIsLeftOutIsNotAtThePeakEither) {
  run(R"(watch -- "$jobs" marked_unseen_frees die)");
  EXPECT_THAT(cell.observed.peak.value_or(Peak()).held,
              AllOf(Contains(Key(Layer::footprint)), Not(Contains(Key(Layer::heap)))));
}

TEST_F(Jobs, ALeakPastTheProbeIsNotCalledFragmentation) {
  EXPECT_EQ(run(R"(watch -- "$jobs" marked_unseen_leak)"), 1) << outcome.output;
  EXPECT_THAT(cell.findings, testing::ElementsAre(AllOf(Field(&Finding::layer, Layer::footprint),
                                                        Field(&Finding::cause, Cause::unknown))));
  EXPECT_THAT(cell.observed.caveats, Contains(Caveat::allocated_unseen));
  run(R"(watch -- "$jobs" marked_drain)");
  EXPECT_GT(cell.observed.series.at(Layer::allocator).peak, 100 * block) << "those were freed in sight";
}

TEST_F(Jobs, NegligibleGrowthGetsNoAlarmAndNoAdvice) {
  EXPECT_EQ(run(R"(watch -- "$jobs" marked_floats)"), 1);
  EXPECT_THAT(outcome.output,
              AllOf(HasSubstr("memslope: negligible"), Not(HasSubstr("--explain")), Not(HasSubstr("limit"))));
}

TEST_F(Jobs, SaysWhyRssRises) {
  run(R"(watch -- "$jobs" mapped_file)");
  if (cell.observed.series.at(Layer::shared_memory).peak > 10 * mebibyte)
    GTEST_SKIP() << "the folder is in memory";
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(notes, HasSubstr("pages of mapped files"));
  run(R"(watch -- "$jobs" train burst mapped_file)");
  EXPECT_THAT(notes, HasSubstr("pages of mapped files")) << "also beside a larger rise in the footprint";
}

TEST_F(Jobs, ALongRunGetsAStatusLineAndOneWarning) {
  run(R"(watch --max-memory 400MiB -- "$jobs" leak leak leak leak leak leak)");
  EXPECT_THAT(outcome.errors,
              testing::ContainsRegex("\nmemslope: 1[0-9.]+ s, footprint [0-9]+ MiB; so far heap"));
  EXPECT_THAT(outcome.errors, HasSubstr("limit of 400 MiB would be reached"));
  EXPECT_EQ(outcome.errors.find("warning"), outcome.errors.rfind("warning"));
}

TEST_F(Jobs, AStatusLineSaysWhenItIsOfTheStandIn) {
  copy_file(test_program("libstand_in_c10.so"), sandbox.path() / "libmemslope-stand-in.so");
  run(R"(watch --env LD_PRELOAD=./libmemslope-stand-in.so -- "$jobs" train train train train train)");
  EXPECT_THAT(outcome.errors, HasSubstr("memslope: (stand-in, no GPU) 1"));
}

TEST_F(Jobs, ALongRunWithoutFiguresGetsNoStatusLine) {
  EXPECT_EQ(run(R"(watch --allocator glibc -- env -i "$jobs" train train train train train)"), 3);
  EXPECT_TRUE(cell.observed.obstacle.has_value());
  EXPECT_EQ(outcome.errors, "");
}

TEST_F(Jobs, AKilledWatchLeavesARecordAndTheProgramItsOutput) {
  run(R"("$memslope" watch --out out --step x -- sh -c '"$0" leak leak; until test -e go; do sleep 0.1; done; echo done' "$jobs" >log &
         timeout 60 sh -c 'until test -e out/report.html; do sleep 0.1; done'; kill -KILL $!; wait; touch go
         timeout 60 sh -c 'until grep done log; do sleep 0.1; done')");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(cell.observed.ending.kind, Ending::Kind::running);
  EXPECT_EQ(cell.judged.trend, Trend::growing);
}

TEST_F(Jobs, ABrokenPipeReachesTheProgram) {
  for (const std::string program : {"yes", "sh -c 'while :; do echo x; sleep 0.1; done'",
                                    "sh -c 'yes; while :; do echo x >&2; done' 2>&1"}) {
    run("watch --timeout 60 --step x -- " + program + " | head -1");
    EXPECT_EQ(cell.observed.exit_status, 128 + SIGPIPE) << program;
  }
}

TEST_F(Jobs, ABrokenPipeEndsNoOneButItsWriters) {
  run("watch --timeout 60 --step x -- sh -c 'yes; sleep 0.5; exit 7' | head -1");
  EXPECT_EQ(cell.observed.exit_status, 7);
  run(R"(watch --timeout 60 --step x -- sh -c 'trap "" PIPE; while echo x; do :; done; exit 8' | head -1)");
  EXPECT_EQ(cell.observed.exit_status, 8);
}

TEST_F(Jobs, AnIgnoredChildSignalLosesNoStatusAndStaysIgnored) {
  run(R"(timeout 60 bash -c 'trap "" CHLD; exec "$0" watch --out out -- grep SigIgn /proc/self/status' "$memslope")");
  EXPECT_EQ(cell.observed.exit_status, 0);
  EXPECT_THAT(outcome.output, testing::ContainsRegex("SigIgn:\t[0-9a-f]{11}[13579bdf]"));
}

TEST_F(Jobs, APatternThatTakesTooLongIsGivenUp) {
  run(R"(watch --step '(?=0)(.*.*)*x' -- sh -c 'for i in $(seq 500); do printf "%03000d\n" 1; done; "$0" marked_train' "$jobs")");
  EXPECT_EQ(cell.observed.exit_status, 0);
  EXPECT_THAT(cell.observed.caveats, Contains(Caveat::pattern_given_up));
}

}  // namespace
}  // namespace memslope
