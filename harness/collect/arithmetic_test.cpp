#include <gmock/gmock.h>
#include <unistd.h>

#include "collect/attribution.h"
#include "collect/census_schedule.h"
#include "collect/sampling_share.h"
#include "collect/schedule.h"
#include "os/cgroup.h"
#include "os/fork_safety.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::IsSupersetOf;
using testing::Key;

ProcessReading process(double pss, double anonymous, double at_fork, double heap) {
  return {.kernel = {.rss = 999, .stack = 1, .pss_anon = pss, .pss_shmem = 5, .anonymous = anonymous},
          .probe = ProbeFigures{
              .tensors = 10, .heap = heap, .mapped = 2, .untouched = 3, .anonymous_at_fork = at_fork}};
}

TEST(Procfs, ReadsKilobytesAndCountsAndNothingElse) {
  const std::string text =
      "Name:\t7zip\nSwapPss: 1 kB\nPss_Anon: 2 kB\nPss:\t  12 kB\nThreads:\t3\nUid:\t0\t0\n";
  EXPECT_EQ(number_in(text, "Pss"), 12288);
  EXPECT_EQ(number_in(text, "Threads"), 3);
  for (const char* name : {"Name", "Uid", "Swap"}) EXPECT_EQ(number_in(text, name), std::nullopt) << name;
}

TEST(Procfs, ActivityIsReadPastAnyProcessName) {
  const Sandbox sandbox;
  EXPECT_THAT(read_activity(sandbox.path()), testing::FieldsAre(0, 0, 0, 0, false));
  sandbox.write("stat", "7 (a) 1 (b) S 1 7 7 0 -1 4194304 100 9 2 9 0 0 0 0 20 0 3 0 55 8192000 40 1844\n");
  sandbox.write("fd/0", "");
  EXPECT_THAT(read_activity(sandbox.path()),
              testing::FieldsAre(102 * getpagesize(), 40 * getpagesize(), 3, 1, true));
}

TEST(Attribution, TheLayersAddUpToTheFootprint) {
  // The child inherited 100, copied 30 of them and added 20.
  const std::vector tree = {process(65, 100, 0, 50), process(85, 120, 100, 4)};
  EXPECT_THAT(layers_of(tree),
              IsSupersetOf({testing::Pair(Layer::footprint, 160), testing::Pair(Layer::tensors, 20),
                            testing::Pair(Layer::heap, 54), testing::Pair(Layer::mapped, 6),
                            testing::Pair(Layer::shared_memory, 10), testing::Pair(Layer::copy_on_write, 30),
                            testing::Pair(Layer::allocator, 46)}));
}

TEST(Attribution, PinnedPagesAreNotSharedMemoryToo) {
  std::vector tree = {process(100, 100, 0, 50)};
  tree.front().probe->pinned = 4;
  EXPECT_THAT(layers_of(tree),
              IsSupersetOf({testing::Pair(Layer::pinned, 4), testing::Pair(Layer::shared_memory, 1),
                            testing::Pair(Layer::live, 68), testing::Pair(Layer::footprint, 105),
                            testing::Pair(Layer::allocator, 40)}));
  tree.front().probe->pinned = 30;
  EXPECT_EQ(layers_of(tree).at(Layer::shared_memory), 5) << "private pages were pinned";
}

TEST(Attribution, InheritedPagesThatAChildGivesBackAreNotCopies) {
  // The child inherited 100, copied 10 of them and gave back 60.
  const std::vector tree = {process(85, 100, 0, 50), process(25, 40, 100, 0)};
  EXPECT_EQ(layers_of(tree).at(Layer::copy_on_write), 10);
}

TEST(Attribution, WhatTheKernelLacksIsAbsentNotZero) {
  const Sandbox sandbox;  // as under gVisor, with neither smaps_rollup nor pagemap
  sandbox.write("status", "Name:\tp\nVmRSS:\t100 kB\nThreads:\t2\n");
  const std::vector<ProcessReading> tree = {
      {1, read_kernel_figures(sandbox.path(), true).value_or(KernelFigures()), ProbeFigures{.heap = 7}}};
  EXPECT_EQ(layers_of(tree), (Amounts{{Layer::rss, 102400}, {Layer::threads, 2}, {Layer::heap, 7}}));
}

TEST(Attribution, AProcessWithoutTheProbeIsNotBlamedOnTheAllocator) {
  std::vector tree = {process(100, 100, 0, 50), process(500, 500, 0, 0)};
  tree.back().probe.reset();
  EXPECT_THAT(layers_of(tree),
              IsSupersetOf({testing::Pair(Layer::unprobed, 500), testing::Pair(Layer::allocator, 40)}));
  tree.erase(tree.begin());
  EXPECT_THAT(layers_of(tree),
              testing::UnorderedElementsAre(Key(Layer::footprint), Key(Layer::shared_memory)));
}

std::size_t readings_in(std::uint64_t steps, std::uint64_t planned) {
  std::size_t readings = 0;
  for (std::uint64_t step = 0; step <= steps; step = next_reading(step, planned)) ++readings;
  return readings;
}

TEST(Schedule, ReadingsAreFewHoweverLongTheRun) {
  EXPECT_EQ(readings_in(50, 50), 51U);
  EXPECT_EQ(readings_in(50, 0), 51U);
  for (const std::uint64_t steps : {127U, 1000U, 1'000'000U}) {
    EXPECT_THAT(readings_in(steps, steps), testing::AllOf(testing::Ge(63U), testing::Le(recorded_samples)));
  }
  EXPECT_LT(readings_in(1'000'000'000, 0), 450U);
  EXPECT_LT(readings_in(1'000'000, 100), 450U);
}

TEST(Schedule, AProgramWaitsUntilThatCostsItAndWhereItWouldOutrunTheReadings) {
  EXPECT_FALSE(may_pass(0.01, 0.1, 1));
  EXPECT_FALSE(may_pass(0.1, 100, 1));
  EXPECT_FALSE(may_pass(0.1, 1, 0.001));
  EXPECT_TRUE(may_pass(0.1, 1, 0.01));
}

// In the last 20 of 100 seconds, of a program that gains 100 bytes a second from `onset` on.
int late_census_rounds(double onset) {
  CensusSchedule schedule;
  int rounds = 0;
  for (int tenths = 1; tenths <= 1000; ++tenths) {
    const double seconds = tenths / 10.0;
    const CensusSchedule::Situation now{{seconds, 0}, 1000 + 100 * std::max(seconds - onset, 0.0)};
    if (!schedule.is_due(now)) continue;
    schedule.note_round(now, false);
    rounds += seconds > 80 ? 1 : 0;
  }
  return rounds;
}

TEST(Schedule, ANewRiseBringsCensusesForwardAndASteadyOneDoesNot) {
  EXPECT_GE(late_census_rounds(80), 3);
  EXPECT_LE(late_census_rounds(0), 1);
}

TEST(Schedule, ARunOfFastStepsGetsDeepCensusesToo) {
  CensusSchedule schedule;
  int deep_rounds = 0;
  for (int step = 1; step <= 200; ++step) {
    const CensusSchedule::Situation now{{step / 2000.0, static_cast<double>(step)}};
    if (!schedule.is_due(now)) continue;
    const bool deep = schedule.is_deep_due(now.moment);
    schedule.note_round(now, deep);
    deep_rounds += deep ? 1 : 0;
  }
  EXPECT_GE(deep_rounds, 3);
}

TEST(Schedule, SamplingSlowsOnceThereIsLessToFindButNotInTheFirstSeconds) {
  const auto share = [](double seconds, DiagnosisState diagnosis_state) {
    return share_for_explain(false, seconds, seconds, diagnosis_state);
  };
  EXPECT_EQ(share(1, DiagnosisState::level), share(1, DiagnosisState::open));
  EXPECT_GT(share(1, DiagnosisState::open), share(60, DiagnosisState::open));
  EXPECT_GT(share(60, DiagnosisState::open), share(60, DiagnosisState::placed));
  EXPECT_GT(share(60, DiagnosisState::explained), share(60, DiagnosisState::level));
}

TEST(Schedule, WaitingDoesNotUseUpTheFirstSecondsOfSampling) {
  const double first = share_for_explain(false, 1, 1, DiagnosisState::open);
  EXPECT_EQ(share_for_explain(false, 600, 1, DiagnosisState::open), first);
  EXPECT_EQ(share_for_explain(false, 1, 16, DiagnosisState::open), first) << "nor do many threads";
}

TEST(Schedule, PlainWatchSamplesMostAsTheWorkBeginsAndLeastWhenNothingIsToBeFound) {
  const double steady = share_for_watch(false, 60, DiagnosisState::open);
  EXPECT_GT(share_for_watch(false, 0.5, DiagnosisState::open), steady);
  EXPECT_LT(share_for_watch(true, 0.5, DiagnosisState::open), steady);
  EXPECT_LT(share_for_watch(false, 60, DiagnosisState::level), steady);
}

TEST(Schedule, ACrowdOfLateCensusesDoesNotPushOutTheOlderOnes) {
  EXPECT_EQ(least_needed({1, 2, 4, 8, 16}), 1);
  EXPECT_EQ(least_needed({1000, 2000, 3000.25, 3000.5, 3001, 3002, 3004}), 3000.25);
}

TEST(Machine, TheLimitIsTheTightestOfMachineAndCgroups) {
  const Sandbox root;
  root.write("proc/meminfo", "MemTotal: 1000 kB\n");
  root.write("proc/self/cgroup", "4:memory:/job\n0::/user/job\n");
  root.write("sys/fs/cgroup/user/job/memory.max", "max\n");
  EXPECT_EQ(memory_limit(root.path()), 1'024'000);
  root.write("sys/fs/cgroup/user/memory.max", "5000\n");
  EXPECT_EQ(memory_limit(root.path()), 5000);
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4000\n");
  EXPECT_EQ(memory_limit(root.path()), 4000);
  root.write("sys/fs/cgroup/memory/job/memory.stat", "hierarchical_memory_limit 3000\n");
  EXPECT_EQ(memory_limit(root.path()), 3000);
}

TEST(Machine, PageCacheIsNotCountedAsUsed) {
  const Sandbox root;
  root.write("proc/self/cgroup", "0::/\n");
  root.write("proc/7/cgroup", "0::/job\n");
  root.write("sys/fs/cgroup/job/memory.max", "1000\n");
  root.write("sys/fs/cgroup/job/memory.current", "990\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 100\nshmem 90\ninactive_file 100\nactive_file 700\n");
  EXPECT_EQ(free_memory(root.path(), "7"), 810);
  root.write("sys/fs/cgroup/job/memory.high", "900\n");
  EXPECT_EQ(free_memory(root.path(), "7"), 710);

  root.write("proc/7/cgroup", "4:memory:/job\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000\n");
  root.write("sys/fs/cgroup/memory/job/memory.usage_in_bytes", "990\n");
  root.write("sys/fs/cgroup/memory/job/memory.stat",
             "active_file 1\ntotal_inactive_file 100\ntotal_active_file 700\n");
  EXPECT_EQ(free_memory(root.path(), "7"), 810);
}

TEST(Machine, WithoutOvercommitAddressesRunOutFirst) {
  const Sandbox root;
  root.write("proc/meminfo",
             "MemTotal: 100 kB\nMemAvailable: 90 kB\nCommitLimit: 50 kB\nCommitted_AS: 49 kB\n");
  root.write("status", "VmData: 70 kB\nRssAnon: 5 kB\n");
  EXPECT_EQ(free_memory(root.path()), 90 * 1024);
  EXPECT_EQ(most_bytes_for_a_copy(root.path(), root.path()), 5 * 1024);
  root.write("proc/sys/vm/overcommit_memory", "2\n");
  EXPECT_EQ(free_memory(root.path()), 1024);
  EXPECT_EQ(most_bytes_for_a_copy(root.path(), root.path()), 70 * 1024);
}

TEST(Machine, KnowsAContainerThatIsKilledAsAWhole) {
  const Sandbox root;
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/memory.max", "5000\n");
  root.write("sys/fs/cgroup/memory.oom.group", "0\n");
  EXPECT_FALSE(is_killed_as_a_whole(root.path()));
  root.write("sys/fs/cgroup/memory.oom.group", "1\n");
  EXPECT_TRUE(is_killed_as_a_whole(root.path()));
}

TEST(Machine, KnowsAProcessWhosePagesADeviceMayRead) {
  const Sandbox process;
  process.write("status", "VmPin:\t0 kB\n");
  process.write("maps", "7f00-7f01 rw-s 0 00:05 9 /dev/nvidiactl\n");
  EXPECT_FALSE(may_have_pinned_pages(process.path()));
  process.write("maps", "7f00-7f01 -w-s 0 00:05 9 /dev/infiniband/uverbs0\n");
  EXPECT_TRUE(may_have_pinned_pages(process.path()));
  process.write("maps", "");
  process.write("status", "VmPin:\t64 kB\n");
  EXPECT_TRUE(may_have_pinned_pages(process.path()));
}

}  // namespace
}  // namespace memslope
