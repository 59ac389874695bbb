// What the probe leaves in a program's ProcessState, with no supervisor in between.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sys/wait.h>
#include "collect/probe_figures.h"

#include <csignal>
#include <sstream>

#include "collect/shared_files.h"
#include "launch/allocator.h"
#include "record/allocators.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::Optional;

class Probed : public testing::Test {
 protected:
  [[nodiscard]] Strings under_probe(const Strings& command, const Path& preload = {}) const {
    const Path library = installation() / "lib/memslope/libmemslope-probe.so";
    Strings line = {"env", "LD_PRELOAD=" + join({library, preload}, ":"),
                    join({probe::shared_state_variable, shared_state.path()}, "=")};
    line.insert(line.end(), command.begin(), command.end());
    return line;
  }

  // The command may start with variables. Gives the ProcessState of the last process that printed its id, or
  // else its own.
  const probe::ProcessState& run(const Strings& command, const Path& preload = {}) {
    const Outcome outcome =
        sandbox.shell("ulimit -t 10; echo $$; exec " + shell_line(under_probe(command, preload)));
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    std::istringstream printed(outcome.output);
    processes.assign(std::istream_iterator<pid_t>(printed), {});
    return state_of(processes.back());
  }

  const probe::ProcessState& state_of(pid_t process) {
    const probe::ProcessState* const process_state = shared_state.state_of(process);
    if (process_state == nullptr) throw std::runtime_error("the process took no slot");
    return *process_state;
  }

  static ProbeFigures figures_in(const probe::ProcessState& process_state) {
    ProbeFigures figures;
    take_counters(figures, process_state.counters(), process_state);
    return figures;
  }

  ProbeFigures after_cuda(const std::string& task, const std::string& visible = "0,1") {
    return figures_in(run({"MEMSLOPE_STAND_IN_DEVICES=2", "CUDA_VISIBLE_DEVICES=" + visible, probed, "cuda",
                           test_program("libcuda_module.so"), task}));
  }

  const Path probed = test_program("probed");
  Sandbox sandbox;
  SharedStateFile shared_state;
  std::vector<pid_t> processes;
};

TEST_F(Probed, EachGpuIsCountedBehindALocallyLoadedModule) {
  const ProbeFigures figures = after_cuda("use");
  ASSERT_EQ(figures.gpus.size(), 2U);
  EXPECT_THAT(figures.gpus[0], testing::FieldsAre(0, testing::Ne(0U), 100, 2000, Optional(80 * gibibyte), 0));
  EXPECT_THAT(figures.gpus[1], testing::FieldsAre(1, testing::Ne(figures.gpus[0].identity), 300, 300,
                                                  Optional(80 * gibibyte), 60));
  EXPECT_EQ(figures.device_allocated, 400);
  EXPECT_EQ(figures.device_reserved, 2300);
  EXPECT_EQ(figures.device_other, 60);
  EXPECT_EQ(figures.pinned, 40) << "what is registered is already counted elsewhere";
  EXPECT_EQ(after_cuda("use", "1,2").gpus.at(0).identity, figures.gpus[1].identity);
}

TEST_F(Probed, WhatAProgramReportsOfItsDeviceWins) {
  const ProbeFigures figures = after_cuda("report");
  ASSERT_EQ(figures.gpus.size(), 1U);
  EXPECT_EQ(figures.gpus[0].allocated, 7);
  EXPECT_EQ(figures.device_reserved, 8);
  EXPECT_EQ(figures.pinned, 9);
  EXPECT_EQ(figures.device_other, 60) << "a report is of PyTorch's memory";
}

TEST_F(Probed, DevicesAreAbsentIfUnusedInheritedOrBeyondCounting) {
  for (const ProbeFigures& figures : {after_cuda("look"), after_cuda("fork"), after_cuda("too_many"),
                                      figures_in(run({probed, "no_cuda"}))}) {
    EXPECT_TRUE(figures.gpus.empty());
    EXPECT_FALSE(figures.device_allocated);
    EXPECT_FALSE(figures.pinned);
  }
}

TEST_F(Probed, AGpuIsCountedWhateverItsIndex) {
  EXPECT_THAT(after_cuda("ninth").gpus, testing::Contains(testing::FieldsAre(8, 0U, 1, 1, std::nullopt, 0)));
  EXPECT_TRUE(after_cuda("too_many").lost_devices);
}

TEST_F(Probed, PinnedMemorySaysNothingOfTheDevice) {
  const ProbeFigures figures = after_cuda("pin");
  EXPECT_EQ(figures.pinned, 40);
  EXPECT_FALSE(figures.device_allocated || figures.device_reserved || figures.device_other);
}

TEST_F(Probed, APreloadedRuntimeWinsOverTheModulesOwn) {
  // Only the preloaded copy knows the blocks that its cudaMalloc made, so the other's cudaFree would fail.
  copy_file(test_program("libcudart-0123abcd.so"), sandbox.path() / "preloaded.so");
  ASSERT_EQ(sandbox.shell("sed -i s/libcudart-0123abcd/libpreloaded-12345/ preloaded.so").status, 0);
  const auto& process_state =
      run({"MEMSLOPE_STAND_IN_DEVICES=2", probed, "cuda", test_program("libcuda_module.so"), "use"},
          "./preloaded.so");
  EXPECT_EQ(figures_in(process_state).device_reserved, 2300);
}

TEST_F(Probed, ExtendedCallsAreCountedUnderEveryAllocator) {
  for (const std::string& name : default_allocators()) {
    const Allocator allocator = find_allocator(name);
    if (allocator.missing) continue;
    const auto before = run({probed, "extended", "1000"}, allocator.library).counters();
    const auto after = run({probed, "extended", "2000"}, allocator.library).counters();
    EXPECT_NEAR((after.heap - before.heap) / 1000.0, 2048, 48) << name;
    EXPECT_GT(after.traffic - before.traffic, 1000 * 60'000) << name;
  }
}

TEST_F(Probed, AChildThatRanNoForkHandlersCountsForItself) {
  EXPECT_GE(run({probed, "raw_fork"}).counters().heap, mebibyte);
  EXPECT_LT(state_of(processes.front()).counters().heap, mebibyte / 2);
}

TEST_F(Probed, FinishedThreadsPassOnTheirCounters) {
  const auto before = run({probed, "threads", "100"}).counters();
  const probe::ProcessState& process_state = run({probed, "threads", "600"});
  EXPECT_EQ(process_state.counters().heap - before.heap, 500 * 1000);
  EXPECT_LE(process_state.last_counters_used, 2U);
}

TEST_F(Probed, WhatIsTouchedOfAVastReservationIsFoundAtOnce) {
  const probe::ProcessState& child = run({probed, "reserve"});
  EXPECT_TRUE(child.knows_ranges);
  EXPECT_NEAR(child.mapped_at_fork, 8 * mebibyte, mebibyte / 4);
}

TEST_F(Probed, SignalsAndContentionLoseNothing) {
  for (int seed = 1; seed <= 10; ++seed) {
    const probe::ProcessState& process_state =
        run({"timeout", "--signal=KILL", "20", "bash", "-c", "echo $$; exec \"$@\"", "-",
             test_program("stress"), std::to_string(seed)});
    EXPECT_TRUE(process_state.tensor_from_malloc);
    EXPECT_EQ(figures_in(process_state).tensors, 0) << seed;
    EXPECT_TRUE(process_state.knows_ranges) << seed;
    std::vector<probe::Range> room(process_state.large_blocks.capacity());
    EXPECT_TRUE(process_state.large_blocks.ranges(room).empty()) << seed;
  }
}

TEST_F(Probed, AModuleThatIsReadAgainCountsOnce) {
  for (const char* file : {"a.py", "b.pyc", "c.txt"}) sandbox.write(file, "");
  EXPECT_EQ(run({probed, "open", "a.py", "b.pyc", "a.py", "c.txt", "missing.py", "a.py"}).python_files_opened,
            2);
}

TEST_F(Probed, ANonDumpableProcessKeepsItsCounters) {
  // Root may read any process, so the program and the reader both give that up.
  constexpr uid_t nobody = 65534;
  const Outcome started =
      sandbox.shell(shell_line(under_probe({probed, "hide", std::to_string(nobody)})) +
                    " >ready & until [ -s ready ] || ! kill -0 $!; do sleep 0.01; done; echo $!");
  const pid_t process = std::stoi(started.output);
  const probe::ProcessState& process_state = state_of(process);
  const pid_t reader = fork();
  if (reader == 0) {
    if (geteuid() == 0 && setuid(nobody) != 0) _exit(2);
    const auto figures = read_probe_figures(process_state, proc_folder(process));
    _exit(figures && figures->heap >= mebibyte && !figures->mapped ? 0 : 1);
  }
  int status = 1;
  waitpid(reader, &status, 0);
  kill(process, SIGKILL);
  EXPECT_EQ(status, 0);
}

void expect_counts_under(const std::string& limit, const Sandbox& sandbox) {
  const std::string watch =
      "ulimit " + limit + "; \"$memslope\" watch --max-slope 500B -- \"$planted\" heap ";
  EXPECT_EQ(sandbox.shell(watch + "clean").status, 0) << limit;
  EXPECT_EQ(sandbox.shell(watch + "leak").status, 1) << limit;
}

TEST_F(Probed, WatchCountsUnderALimitOnFileSize) {
  for (const char* limit : {"-f 1000000", "-f 1000"}) expect_counts_under(limit, sandbox);
  EXPECT_THAT(sandbox.shell("ulimit -f 8; \"$memslope\" watch -- echo started").output,
              testing::StartsWith("started\n"));
}

TEST_F(Probed, WatchCountsUnderALimitOnAddressSpace) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer reserves terabytes";
#endif
  for (const char* limit : {"-v 1000000", "-v 200000"}) expect_counts_under(limit, sandbox);
}

class ProbedFiles : public Probed {
 protected:
  void TearDown() override { EXPECT_EQ(sandbox.shell("rm -rf " + path + "*").status, 0); }

  const std::string name = sandbox.path().filename();
  const std::string path = "/dev/shm/" + name;
  SharedFiles files{shared_state};
};

TEST_F(ProbedFiles, CountWhileTheyAreLinkedUnderAnyName) {
  run({probed, "shared_files", name});
  EXPECT_EQ(files.bytes(), 5 * mebibyte);
  ASSERT_EQ(sandbox.shell(fmt::format("mv {0}-open {0}-moved; ln {0}-at {0}-twice; rm {0}-shm", path)).status,
            0);
  EXPECT_EQ(files.bytes(), 4 * mebibyte);
  run({"bash", "-c", fmt::format("mkdir {0}-folder; head -c 1M /dev/zero >{0}-folder/file", path)});
  EXPECT_EQ(files.bytes(), 5 * mebibyte);
}

TEST_F(ProbedFiles, AreFollowedAsTheyGrowButNotWhenAStrangersTakesTheName) {
  run({"bash", "-c", "head -c 1M /dev/zero >" + path});
  EXPECT_EQ(files.bytes(), mebibyte);
  ASSERT_EQ(sandbox.shell("head -c 1M /dev/zero >>" + path).status, 0);
  EXPECT_EQ(files.bytes(), 2 * mebibyte);
  ASSERT_EQ(sandbox.shell(fmt::format("head -c 3M /dev/zero >{0}-other; mv {0}-other {0}", path)).status, 0);
  EXPECT_EQ(files.bytes(), 0);
}

TEST_F(ProbedFiles, AStrangersNeverCountEvenIfTheTreeWritesToThem) {
  ASSERT_EQ(sandbox.shell("head -c 1M /dev/zero >" + path).status, 0);
  run({"bash", "-c", "echo more >>" + path + "; echo elsewhere >/dev/null"});
  EXPECT_FALSE(files.bytes());
  run({"bash", "-c", ": >" + path + "-empty"});
  EXPECT_EQ(files.bytes(), 0);
}

TEST_F(ProbedFiles, AreAbsentWhileThereAreMoreThanCouldBeNoted) {
  run({"bash", "-c", "for i in {1..9000}; do : >" + path + "-$i; done"});
  EXPECT_FALSE(files.bytes());
  EXPECT_FALSE(files.bytes());
}

}  // namespace
}  // namespace memslope
