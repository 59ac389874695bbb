// `memslope watch --pid` as a user meets it. ci/pythons runs PythonAttach on every supported CPython, and
// ci/attach/rounds.py checks that no program is disturbed.
#include <gmock/gmock.h>

#include "launch/allocator.h"
#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::Contains;
using testing::HasSubstr;

class PythonAttach : public testing::Test {
 protected:
  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "attaching needs x86-64";
#endif
    if (python.empty()) GTEST_SKIP() << no_python;
    if (geteuid() != 0 && try_read("/proc/sys/kernel/yama/ptrace_scope").value_or("0\n") != "0\n")
      GTEST_SKIP() << "this user may not trace a process";
    copy_file(source_file("harness/testing/programs/running_programs.py"), sandbox.path() / "job.py");
  }

  // In `script`, $job is the running program and `attach` takes further options.
  void with_job(const std::string& command, const std::string& script) {
    outcome = sandbox.shell("rm -rf up out; setsid " + command + " >job.log 2>&1 & job=$!\n" +
                            "while ! test -e up && kill -0 $job; do sleep 0.05; done\n"
                            "attach() { \"$memslope\" watch --pid $job --out out --quiet \"$@\"; }\n" +
                            script + "\nkill -0 $job || echo the job has ended; kill -9 -$job; cat job.log");
    report = replace_all(replace_all(outcome.output + outcome.errors, "\n", " "), "   ", " ");
    EXPECT_THAT(report, testing::Not(HasSubstr("the job has ended")));
    result = read_record(sandbox.path() / "out").cells.at(0);
    finding = result.findings.empty() ? Finding() : result.findings.front();
  }

  [[nodiscard]] std::string job(const std::string& name) const {
    return shell_line({python, "job.py", name});
  }
  void attach(const std::string& name) { with_job(job(name), "attach --explain --timeout 4"); }

  void expect_the_leak() {
    EXPECT_EQ(finding.layer, Layer::heap) << report;
    EXPECT_EQ(finding.cause, Cause::container) << report;
    EXPECT_THAT(report, testing::AllOf(HasSubstr("Held by kept"), HasSubstr("# the leaking line")));
  }

  Path python = python_with_torch();
  Sandbox sandbox;
  Outcome outcome;
  Result result;
  Finding finding;
  std::string report;
};

class Attach : public PythonAttach {};

TEST_F(PythonAttach, NamesTheLineAndTheHolderAlsoTheSecondTime) {
  with_job(job("objects"), "attach --explain --timeout 1 >/dev/null; attach --explain --timeout 4");
  expect_the_leak();
  EXPECT_THAT(result.observed.caveats, Contains(Caveat::earlier_memory_unseen));
}

TEST_F(PythonAttach, NeedsNoMainThread) {
  attach("in_a_thread");
  expect_the_leak();
}

TEST_F(PythonAttach, SaysWhatASleepingProcessHolds) {
  with_job(job("asleep"), "attach --explain --timeout 1");
  ASSERT_TRUE(result.observed.peak && !result.observed.peak->holders.empty()) << report;
  EXPECT_NEAR(result.observed.peak->holders.front().amount, 120e6, 1e6);
  EXPECT_THAT(report, HasSubstr("table"));
}

TEST_F(PythonAttach, AFullCacheOfSmallObjectsThatTurnsOverIsNoLeak) {
  attach("ring_of_small_objects");
  EXPECT_EQ(result.judged.status, Status::pass) << report;
  EXPECT_TRUE(result.observed.series.contains(Layer::heap));
}

TEST_F(Attach, NorIsOneOfTensorsOrMappings) {
  for (const char* name : {"ring_of_tensors", "ring_of_mappings"}) {
    // On the heap of glibc 2.36, such a ring really grows: aligned blocks do not fit their old holes.
    with_job("env MALLOC_MMAP_THRESHOLD_=32768 " + job(name), "attach --explain --timeout 4");
    EXPECT_NE(result.judged.trend, Trend::growing) << report;
    EXPECT_TRUE(result.observed.series.contains(Layer::heap));
  }
}

TEST_F(Attach, HolesInARingOfTensorsAreNoLeakAndCensusesLeaveNoDips) {
  attach("ring_of_tensors");
  EXPECT_THAT(result.judged.growing_layers, testing::Each(Layer::allocator)) << report;
  const Points& footprint = result.observed.series.at(Layer::footprint).samples;
  EXPECT_GT(lowest_of(footprint), footprint.front().y - 4 * mebibyte);
}

TEST_F(Attach, FreeingEarlierMemoryHidesNoLeak) {
  attach("leak_after_a_release");
  expect_the_leak();
}

TEST_F(Attach, AnEarlierPoolThatFillsIsNotFreedMemory) {
  attach("fills_a_pool");
  EXPECT_EQ(finding.layer, Layer::mapped) << report;
}

TEST_F(Attach, ARiseThatIsFreedBeforeTheExitIsNoLeak) {
  with_job(shell_line({"sh", "-c", job("last_peak") + "; sleep 30"}),
           "\"$memslope\" watch --out out --pid $(cat /proc/$job/task/$job/children)");
  EXPECT_TRUE(result.observed.ending.is_clean()) << report;
  EXPECT_NE(result.judged.trend, Trend::growing) << report;
}

TEST_F(Attach, FollowsChildren) {
  for (const char* name : {"in_forked_workers", "in_a_later_child"}) {
    with_job(job(name), "attach --explain --timeout 6");
    expect_the_leak();
  }
}

TEST_F(Attach, HooksALibraryThatIsLoadedLater) {
  with_job(job("late_torch"), "attach --timeout 12");
  EXPECT_EQ(finding.layer, Layer::tensors) << report;
}

TEST_F(Attach, WorksUnderOtherAllocators) {
  for (const Allocator& allocator : find_allocators({"jemalloc", "mimalloc", "tcmalloc"})) {
    if (allocator.missing) continue;
    with_job("env " + shell_line({"LD_PRELOAD=" + allocator.library.string()}) + " " + job("objects"),
             "attach --explain --timeout 4");
    expect_the_leak();
    EXPECT_EQ(result.observed.loaded.value_or(LoadedAllocator()).name, allocator.name);
  }
}

// The job is the container's first process. Its script is only in there, and memslope's files are not.
TEST_F(Attach, ReachesIntoAContainer) {
  const std::string unshare = "unshare --pid --fork --mount-proc --net --kill-child ";
  if (sandbox.shell(unshare + "true").status != 0) GTEST_SKIP() << "no namespace can be made here";
  with_job(unshare + shell_line({"sh", "-c",
                                 R"(mount -t tmpfs none /mnt && mount -t tmpfs none "$1" && cp job.py /mnt &&
                                                exec "$0" /mnt/job.py in_forked_workers)",
                                 python, installation() / "lib"}),
           "attach --explain --timeout 6");
  expect_the_leak();
}

// Debian's Python is also no position-independent program, and so has stubs of its own for malloc and free.
TEST_F(Attach, EntersAnotherUsersProcess) {
  python = "/usr/bin/python3";
  if (geteuid() != 0 || !exists(python)) GTEST_SKIP() << "it takes root, and the system's Python";
  permissions(sandbox.path(), std::filesystem::perms::all);
  with_job("setpriv --reuid 65534 --regid 65534 --clear-groups " + job("objects"),
           "attach --explain --timeout 4");
  expect_the_leak();
}

TEST_F(Attach, SaysWhyNotAndGivesTheKernelsFigures) {
  with_job(job("objects"), "kill -STOP $job; attach --explain --timeout 1; grep State /proc/$job/status");
  EXPECT_THAT(report, testing::AllOf(HasSubstr("It is stopped"), HasSubstr("T (stopped)")));

  with_job(job("objects"), "(ulimit -f 10000; attach --explain --timeout 1)");
  EXPECT_THAT(report, HasSubstr("higher `ulimit -f`"));

  with_job(job("objects"), R"("$memslope" watch --pid $job --timeout 6 >/dev/null 2>&1 &
                              until ls -l /proc/$job/fd | grep -q memfd:memslope; do sleep 0.05; done
                              attach --timeout 3; wait $!)");
  EXPECT_THAT(report, testing::AllOf(HasSubstr("kernel's figures alone"), HasSubstr("Another memslope")));
  EXPECT_EQ(finding.layer, Layer::footprint) << report;
}

TEST_F(Attach, TheJobLetsGoWhenMemslopeIsKilled) {
  with_job(job("objects"), R"("$memslope" watch --explain --pid $job & watch=$!
                              held() { ls -l /proc/$job/fd | grep -q memfd:memslope; }
                              until held; do sleep 0.05; done; kill -9 $watch
                              for _ in $(seq 200); do held && sleep 0.05; done; held || echo it let go
                              attach --explain --timeout 4)");
  EXPECT_THAT(report, HasSubstr("it let go"));
  expect_the_leak();
}

}  // namespace
}  // namespace memslope
