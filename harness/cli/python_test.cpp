// `memslope watch` on real Python programs.
#include <gmock/gmock.h>

#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Python : public testing::Test {
 protected:
  void SetUp() override {
    if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  }

  Result watched(const std::string& program, const std::string& by = "steps", Strings words = {}) {
    words.insert(words.begin(),
                 {"watch", "--out", "out", "--env", "OMP_NUM_THREADS=1", "--max-memory", "3GiB"});
    words.insert(words.end(), {"--", python_with_torch(),
                               source_file("harness/testing/programs/python_programs.py"), program, by});
    const Outcome outcome = sandbox.memslope(words);
    report = outcome.output;
    record = read_record(sandbox.path() / "out");
    EXPECT_EQ(record.cells.at(0).observed.exit_status, 0) << outcome.errors;
    EXPECT_EQ(record.cells.at(0).observed.axis, by == "steps" ? Axis::step : Axis::second);
    return record.cells.at(0);
  }

  void expect_healthy(const std::string& program) {
    for (const char* by : {"steps", "time"}) {
      const Result cell = watched(program, by);
      EXPECT_NE(cell.judged.trend, Trend::growing) << report;
      EXPECT_TRUE(cell.observed.series.at(Layer::heap).slope.has_value()) << report;
    }
  }

  Sandbox sandbox;
  Record record;
  std::string report;
};

TEST_F(Python, KeptGraphsAreTensors) {
  EXPECT_EQ(watched("kept_graphs").judged.growing_layers.at(0), Layer::tensors) << report;
}

TEST_F(Python, AGraphIsHeldByTheCallersVariableAndNotByACallsArguments) {
  watched("carried_state", "steps", {"--explain"});
  EXPECT_THAT(report, HasSubstr("Held by   carried_state().state ")) << report;
}

TEST_F(Python, KeptScalarsAreTheAllocatorsAndJemallocIsTheCure) {
  const Result cell = watched("kept_scalars", "steps", {"--allocator", "glibc,jemalloc"});
  const std::string glibc = record.environment_of(cell).at("glibc");
  if (compare_versions(glibc, "2.36") > 0) GTEST_SKIP() << "glibc " << glibc << " does not fragment so";
  EXPECT_EQ(cell.judged.growing_layers.at(0), Layer::allocator) << report;
  EXPECT_THAT(record.leads.at(0).remedies, Contains(HasSubstr("jemalloc")));
  EXPECT_THAT(record.advice, testing::ElementsAre(HasSubstr("jemalloc did best"), HasSubstr("LD_PRELOAD=")));
}

TEST_F(Python, TorchRunsUnderEachAllocator) {
  watched("kept_graphs", "steps", {"--allocator", "jemalloc,mimalloc,tcmalloc"});
  ASSERT_EQ(record.cells.size(), 3);
  for (const Result& cell : record.cells) {
    EXPECT_EQ(cell.observed.exit_status, 0) << report;
    EXPECT_THAT(cell.judged.growing_layers, Contains(Layer::tensors)) << report;
  }
}

TEST_F(Python, PersistentWorkersCopyOnWrite) {
  EXPECT_EQ(watched("persistent_workers").judged.growing_layers.at(0), Layer::copy_on_write) << report;
}

TEST_F(Python, KeptFloatsAreNotBlamedOnTheAllocator) {
  const std::vector<Layer> layers = watched("kept_floats").judged.growing_layers;
  EXPECT_THAT(layers.at(0), AnyOf(Layer::heap, Layer::mapped)) << report;
  EXPECT_THAT(layers, Not(Contains(Layer::allocator))) << report;
}

TEST_F(Python, AHealthyLoopDoesNotGrow) { expect_healthy("healthy"); }
TEST_F(Python, AHealthyLoopWithWorkersDoesNotGrow) { expect_healthy("healthy_with_workers"); }

}  // namespace
}  // namespace memslope
