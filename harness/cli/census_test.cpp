// A census does nothing to the program or its world, and says why it was not taken. ci/pythons runs these on
// every supported CPython.
#include <gmock/gmock.h>

#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::HasSubstr;

class PythonCensus : public testing::Test {
 protected:
  void SetUp() override {
    if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  }

  void watch(const Strings& program, const std::string& limit = "3GiB", const std::string& launcher = "") {
    outcome = sandbox.shell(
        launcher + " \"$memslope\" watch --explain --out out --max-memory " + limit + " -- " +
        shell_line({python_with_torch(), source_file("harness/testing/programs/census_programs.py")}) + " " +
        shell_line(program));
    const Result result = read_record(sandbox.path() / "out").cells.at(0);
    EXPECT_EQ(result.observed.exit_status, 0) << outcome.output << outcome.errors;
    tally = result.observed.censuses.value_or(CensusTally());
    finding = result.findings.empty() ? Finding() : result.findings.front();
    for (const Holder& holder : finding.holders) paths.push_back(holder.path);
    report = replace_all(outcome.output, "\n", " ");
  }

  void watch_planted(const std::string& traversal) {
    watch({"planted", test_program("libplanted_traversal.so"), traversal});
  }

  Sandbox sandbox;
  Outcome outcome;
  CensusTally tally;
  Finding finding;
  Strings paths;
  std::string report;
};

TEST_F(PythonCensus, RunsNoHookOfTheProgram) {
  watch({"hooks"});
  EXPECT_EQ(tally.failed, 0) << report;
  EXPECT_THAT(paths, testing::ElementsAre("__main__.kept")) << report;
}

TEST_F(PythonCensus, FinalizesNothing) {
  watch({"stale_locals"});
  EXPECT_GT(tally.taken, 2);
  EXPECT_THAT(report, HasSubstr("the folder is there: True"));
}

TEST_F(PythonCensus, TheKernelStopsWhatIsPlantedInTheWalk) {
  sandbox.write("precious", "data");
  watch_planted("try_effects");
  EXPECT_THAT(report, HasSubstr("Held by   others['carrier']"))
      << "the traversal ran, and every call was refused";
  EXPECT_THAT(report, HasSubstr("the shared page holds 0"));
  EXPECT_TRUE(exists(sandbox.path() / "precious"));
  EXPECT_FALSE(exists(sandbox.path() / "planted"));
}

TEST_F(PythonCensus, OneThatWritesSharedMemoryOrWaitsForALockFailsAndIsNoEvidence) {
  for (const std::string traversal : {"write_shared_page", "wait_for_lock"}) {
    watch_planted(traversal);
    EXPECT_GT(tally.failed, 2) << report;
    EXPECT_EQ(tally.taken + tally.timed_out, 0) << report;
    EXPECT_EQ(finding.cause, Cause::unknown);
    EXPECT_THAT(report, testing::AllOf(HasSubstr("the shared page holds 0"), HasSubstr(" failed")));
  }
}

TEST_F(PythonCensus, NoneIsTakenWithoutSeccomp) {
  watch({"without_seccomp"});
  EXPECT_EQ(tally.taken, 0);
  EXPECT_GT(tally.unconfined, 2);
  EXPECT_THAT(report, HasSubstr("seccomp"));
}

TEST_F(PythonCensus, NoneIsTakenOfRegisteredMemoryOnAnOldKernel) {
  watch({"registers_memory"}, "3GiB", "setarch --uname-2.6");
  EXPECT_EQ(tally.taken, 0);
  EXPECT_THAT(report, HasSubstr("cudaHostRegister"));
  watch({"stale_locals"}, "3GiB", "setarch --uname-2.6");
  EXPECT_GT(tally.taken, 2);
}

TEST_F(PythonCensus, OneThatLacksMemorySaysHowMuch) {
  watch({"stale_locals"}, "100MiB");
  EXPECT_EQ(tally.taken, 0);
  EXPECT_GT(tally.missing_bytes, 28 * mebibyte);
  EXPECT_THAT(report, HasSubstr("--max-memory"));
}

TEST_F(PythonCensus, NamesAttributesSlotsAndTheVariablesOfGenerators) {
  watch({"shapes"});
  EXPECT_THAT(paths, testing::AllOf(testing::SizeIs(5), testing::Each(testing::EndsWith("].log")))) << report;
}

// These need torch.
using PythonTensors = PythonCensus;

TEST_F(PythonTensors, AWrapperWeighsWhatItsInnerTensorsDo) {
  watch({"wrappers"});
  ASSERT_EQ(paths.size(), 2U) << report;
  EXPECT_EQ(paths[0], "__main__.kept");
  EXPECT_NEAR(finding.holders[1].share, 0.25, 0.03);
  EXPECT_EQ(tally.failed, 0);
}

TEST_F(PythonTensors, SparseOnesAreWeighedWhileAnotherThreadWantsTheGil) {
  watch({"sparse_beside_a_thread"});
  EXPECT_EQ(finding.layer, Layer::tensors);
  ASSERT_THAT(paths, testing::ElementsAre("__main__.kept")) << report;
  EXPECT_GT(finding.holders[0].share, 0.9);
}

}  // namespace
}  // namespace memslope
