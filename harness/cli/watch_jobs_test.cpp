// What `memslope watch` collects from running jobs. scenario_test.cpp has the verdicts.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

constexpr double block_bytes = 100'000;

class Jobs : public testing::Test {
 protected:
  // The script has $jobs, and $watch with its --out.
  int run(const std::string& script) {
    outcome = sandbox.shell("jobs=" + shell_line({test_program("jobs")}) +
                            "; watch() { \"$memslope\" watch --out out \"$@\"; }; " + script);
    cell = read_record(sandbox.path() / "out").cells.at(0);
    return outcome.status;
  }

  Sandbox sandbox;
  Outcome outcome;
  Result cell;
};

TEST_F(Jobs, NamedPhasesGetWhatEachAddedInAnyProcess) {
  run(R"(watch -- sh -c '"$0" named_phases pause; "$0" named_phases pause' "$jobs")");
  const std::vector<NamedPhase> phases = cell.observed.timeline.value_or(Timeline()).named_phases;
  ASSERT_EQ(phases.size(), 3) << outcome.output;
  EXPECT_THAT(phases, testing::Each(Field(&NamedPhase::times, 400)));
  EXPECT_NEAR(phases[0].change.at(Layer::heap), 400 * block_bytes, block_bytes);
  EXPECT_NEAR(phases[1].change.at(Layer::heap), 0, block_bytes);
  EXPECT_NEAR(phases[2].change.at(Layer::heap), 400 * block_bytes, block_bytes);
  EXPECT_THAT(phases[2].change, Not(Contains(Key(Layer::tensors)))) << "no tensor was seen";
  EXPECT_THAT(outcome.output, HasSubstr("<b>validation|  400"));
  EXPECT_THAT(try_read(sandbox.path() / "out/report.html").value_or(""), HasSubstr("&lt;b&gt;validation|"));
}

TEST_F(Jobs, APhaseCountsUpToADeathInIt) {
  run(R"(watch -- "$jobs" marked_leak enter pause marked_leak die)");
  const NamedPhase phase = cell.observed.timeline.value_or(Timeline()).named_phases.at(0);
  EXPECT_NEAR(phase.change.at(Layer::heap), 200 * block_bytes, block_bytes);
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

TEST_F(Jobs, TeardownIsNoPartOfAStepWhoseEndIsReadLate) {
  run(R"(watch --step 'epoch \d+' -- "$jobs" epochs late_last_line)");
  EXPECT_EQ(cell.observed.steps_marked, 9);
  const Points& heap = cell.observed.series.at(Layer::heap).samples;
  EXPECT_EQ(heap.back().y, highest_of(heap));
}

TEST_F(Jobs, CountsStepsAndRedraws) {
  run(R"(watch --step 'epoch \d+' -- "$jobs" epochs)");
  EXPECT_EQ(cell.observed.steps_marked, 8);
  EXPECT_EQ(cell.observed.redraws, 112);
  run(R"(watch -- sh -c '"$0" marked_train; "$0" marked_leak' "$jobs")");
  EXPECT_EQ(cell.observed.steps_marked, 400);
}

TEST_F(Jobs, LabelsRanksAndTheirWorkers) {
  run(R"(watch --env SLURM_PROCID=0 -- sh -c 'RANK=0 "$0" train & RANK=1 "$0" leaking_worker wait; wait' "$jobs")");
  for (const char* label : {"main process", "rank 0", "loader worker 0 of rank 1"})
    EXPECT_THAT(cell.observed.processes, Contains(Field(&Process::label, label)));
}

TEST_F(Jobs, AThreadIsSeenAfterTheMainOneHasExited) {
  run(R"(watch -- "$jobs" main_thread_exits)");
  for (const Layer layer : {Layer::heap, Layer::footprint})
    EXPECT_GT(cell.observed.series.at(layer).peak, 200 * block_bytes);
}

TEST_F(Jobs, NotesWhatIsLeftRunning) {
  run(R"(watch -- "$jobs" marked_train sleeping_daemon >/dev/null 2>&1)");
  EXPECT_THAT(cell.observed.caveats, Contains(Caveat::left_running));
}

TEST_F(Jobs, AKilledRelayHoldsUpNoProgram) {
  run(R"(watch --timeout 60 --step x -- "$jobs" kill_relay flood)");
  EXPECT_EQ(cell.observed.exit_status, 0);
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
