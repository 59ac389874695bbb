// What filled the memory of jobs that ran out of it. Most tests replay the captures of testing/field/peaks.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Peaks : public testing::Test {
 protected:
  // Returns the report, with single blanks for its line breaks.
  std::string run(const Strings& words) {
    const Outcome outcome = sandbox.memslope(words);
    cell = read_record(sandbox.path() / "out").cells.at(0);
    peak = cell.observed.peak.value();
    return replace_all(replace_all(outcome.output, "\n            ", " "), "\n", " ");
  }

  std::string replay(const std::string& name) {
    return run({"replay", source_file(fmt::format("harness/testing/captures/peaks/{}.quiet.json.zst", name)),
                "--out", "out"});
  }

  std::string watch(const std::string& script, const Strings& options) {
    sandbox.write("job.py", script);
    Strings words = {"watch", "--out", "out"};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", python_with_torch(), "job.py"});
    return run(words);
  }

  Sandbox sandbox;
  Result cell;
  Peak peak;
};

TEST_F(Peaks, OneJumpIsNoGrowthAndAnUnusedArrayIsNoPartOfIt) {
  EXPECT_THAT(replay("evaluation"),
              AllOf(HasSubstr("by one jump, and not by a leak"), Not(HasSubstr("unused"))));
  EXPECT_THAT(cell.findings, IsEmpty());
  constexpr double scores = 32'000 * 4000 * 4;
  EXPECT_THAT(peak.sites.at(0).amount, DoubleNear(scores, 0.05 * scores));
  EXPECT_THAT(peak.sites.at(1).amount, DoubleNear(scores, 0.05 * scores));
  EXPECT_EQ(peak.holders.at(0).path, "evaluate().scores");
}

TEST_F(Peaks, AJumpHidesNoLeakBeforeIt) {
  EXPECT_THAT(replay("jump_after_a_leak"),
              AllOf(HasSubstr("by one jump, on top of growth"), HasSubstr("Clear `kept`")));
}

TEST_F(Peaks, LikeWorkersAreSummed) {
  EXPECT_THAT(replay("workers"), AllOf(testing::ContainsRegex("In [56] loader workers, 153 MiB each"),
                                       HasSubstr("before the workers start")));
  EXPECT_THAT(peak.holders.at(0).path, EndsWith(".rows"));
}

TEST_F(Peaks, ARequestThatMallocRefusesHasItsLine) {
  EXPECT_THAT(replay("refused"), HasSubstr("256 TiB more was asked for"));
  EXPECT_TRUE(peak.sites.at(0).refused);
}

TEST_F(Peaks, AGpusTensorsAreToldApartByTheirUse) {
  EXPECT_THAT(replay("gpu_tensors"), AllOf(HasSubstr("96 MiB more was asked for"),
                                           HasSubstr("hidden.sum().backward()"), HasSubstr("A rehearsal")));
  constexpr double model = 6.0 * 2048 * 2049 * 4;
  EXPECT_EQ(peak.uses.at(Use::parameters), model);
  EXPECT_EQ(peak.uses.at(Use::gradients), model);
  EXPECT_EQ(peak.uses.at(Use::optimizer_state), 2 * model);
  EXPECT_GT(peak.uses.at(Use::activations), 4 * model);
}

TEST_F(Peaks, WhatBlocksAGpuIsNamedWithItsFix) {
  for (const auto& [name, cause, fix] :
       {std::tuple("tensors", "Live tensors", "smaller batch"),
        {"caught", "The error was caught", "smaller batch"},
        {"fragmentation", "A fragmented cache", "expandable_segments"},
        {"graph_pools", "The pools of CUDA graphs", "share a pool"},
        {"other_streams", "Other streams", "fewer streams"},
        {"outside", "Memory outside PyTorch", "nvidia-smi"},
        {"fraction", "A limit on this process", "set_per_process_memory_fraction"},
        {"leak", "after steady growth", "Clear `kept`"}})
    EXPECT_THAT(replay(std::string("gpu_") + name),
                AllOf(HasSubstr("memslope: GPU 0 ran out"), HasSubstr(cause), HasSubstr(fix)));
}

TEST_F(Peaks, ARunThatNoLimitBoundsIsBetterThanOneThatDies) {
  replay("evaluation");
  const Path healthy = source_file("harness/testing/captures/fixes/hooks_fixed.quiet.json.zst");
  ASSERT_EQ(sandbox.memslope({"replay", healthy, "--out", "healthy"}).status, 0);
  EXPECT_THAT(sandbox.memslope({"compare", "out", "healthy"}),
              testing::FieldsAre(0, HasSubstr("no longer runs out"), ""));
  EXPECT_EQ(sandbox.memslope({"compare", "healthy", "out"}).status, 1);
  EXPECT_THAT(sandbox.memslope({"compare", "out", "out"}),
              testing::FieldsAre(0, HasSubstr("still runs out"), ""));
}

class LivePeaks : public Peaks {
  void SetUp() override {
    if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  }
};

TEST_F(LivePeaks, NoLargeBlockIsMissedAmidMuchTrafficAndAllOutliveSigkill) {
  watch(R"(import os, time
end = time.time() + 1
while time.time() < end: bytes(4 << 20)
blocks = [b"x" * (20 << 20) for _ in range(10)]
time.sleep(0.3)
os.kill(os.getpid(), 9)
)",
        {});
  EXPECT_EQ(peak.sites.at(0).own.line, 4);
  EXPECT_THAT(peak.sites.at(0).amount, DoubleNear(200 * mebibyte, mebibyte));
  EXPECT_FALSE(peak.shortage) << "nothing says that the kernel sent it";
}

TEST_F(LivePeaks, TheVariablesAreCountedAtOurLimit) {
  const std::string report = watch(R"(import time
for _ in range(100): time.sleep(0.01)
table = {"password": b"x" * (250 << 20)}
while True: str(time.sleep(0.01))
)",
                                   {"--explain", "--max-memory", "200MiB"});
  EXPECT_THAT(report, AllOf(HasSubstr("by one jump"), HasSubstr("counted at the kill")));
  EXPECT_THAT(peak.sites.at(0).source, AllOf(HasSubstr("table = "), Not(HasSubstr("password"))));
  EXPECT_THAT(peak.sites.at(0).amount, DoubleNear(250 * mebibyte, mebibyte));
}

}  // namespace
}  // namespace memslope
