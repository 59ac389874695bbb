// Real processes with known faults, under real allocators.
#include <gmock/gmock.h>

#include "diagnose/growth/observe.h"

#include "collect/measure.h"
#include "record/allocators.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr double chunk = 256 * kibibyte;

double slope_of(const Result& cell, Layer layer) { return slope_of(&cell.observed.series.at(layer)); }

class UnderAllocator : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (allocator.missing) GTEST_SKIP() << allocator.name << " is not installed";
  }

  [[nodiscard]] Result measured(const Strings& command, bool retaining = false) const {
    Plan plan{.command = command,
              .allocator = allocator,
              .timeout = 120,
              .max_memory = gibibyte,
              .planned_steps = 100};
    if (retaining)
      plan.variables["LD_PRELOAD"] =
          std::exchange(plan.allocator.library, test_program("libretaining_allocator.so"));
    const Capture capture = measure_cell(plan);
    EXPECT_TRUE(capture.ending.is_clean()) << capture.last_output;
    EXPECT_FALSE(mismatch(allocator, capture.identity));
    plan.allocator = allocator;
    const Observation observed = observe_cell(capture);
    return {.observed = observed, .judged = judge_growth(observed)};
  }

  // In the main thread, in another, and in a forked grandchild.
  void expect_fault(const std::string& kind, const std::vector<Layer>& layers, double slope) const {
    for (const std::string place : {"main", "thread", "grandchild"}) {
      SCOPED_TRACE(join({kind, place}, " in "));
      const Result faulty = measured({test_program("planted"), kind, "leak", place}, kind == "allocator");
      EXPECT_EQ(faulty.judged.trend, Trend::growing);
      ASSERT_EQ(faulty.judged.growing_layers, layers);
      EXPECT_NEAR(slope_of(faulty, layers.empty() ? Layer::footprint : layers.front()), slope, slope / 10);
      const Result clean = measured({test_program("planted"), kind, "clean", place});
      EXPECT_NE(clean.judged.trend, Trend::growing);
      EXPECT_THAT(clean.judged.growing_layers, IsEmpty());
    }
  }

  Allocator allocator = find_allocator(GetParam());
};

TEST_P(UnderAllocator, Tensors) { expect_fault("tensors", {Layer::tensors}, 100'000); }
TEST_P(UnderAllocator, Malloc) { expect_fault("heap", {Layer::heap}, 1000); }
TEST_P(UnderAllocator, OperatorNew) { expect_fault("new", {Layer::heap}, 1000); }
TEST_P(UnderAllocator, Realloc) { expect_fault("realloc", {Layer::heap}, 1000); }
TEST_P(UnderAllocator, DirectMappings) { expect_fault("mapped", {Layer::mapped}, chunk); }
TEST_P(UnderAllocator, SharedMappings) { expect_fault("shared_memory", {Layer::shared_memory}, chunk); }
TEST_P(UnderAllocator, InheritedPages) { expect_fault("copy_on_write", {Layer::copy_on_write}, chunk); }
TEST_P(UnderAllocator, RetainedBlocks) { expect_fault("allocator", {Layer::allocator}, chunk); }
TEST_P(UnderAllocator, Descriptors) { expect_fault("descriptors", {Layer::descriptors}, 1); }
TEST_P(UnderAllocator, ASlowlyFilledBufferIsNoLayersFault) { expect_fault("slow_fill", {}, chunk); }
TEST_P(UnderAllocator, ASlowlyFilledStaticArrayIsMapped) {
  expect_fault("static_fill", {Layer::mapped}, chunk);
}

TEST_P(UnderAllocator, ThreadsAndTheirStacks) {
  expect_fault("threads", {Layer::mapped, Layer::heap, Layer::threads}, chunk);
  EXPECT_NEAR(slope_of(measured({test_program("planted"), "threads", "leak"}), Layer::threads), 1, 0.01);
}

TEST_P(UnderAllocator, PagesGivenBackLeaveTheFootprintAndAreNotCopies) {
  EXPECT_NEAR(slope_of(measured({test_program("planted"), "gives_back", "leak"}), Layer::footprint), -chunk,
              chunk / 10);
  const Result inherited = measured({test_program("planted"), "gives_back", "leak", "grandchild"});
  EXPECT_EQ(inherited.observed.series.at(Layer::copy_on_write).trend, Trend::flat);
  EXPECT_NE(inherited.judged.trend, Trend::growing);
}

TEST_P(UnderAllocator, WhatAChildsForkHandlersAllocateIsNotTheParents) {
  EXPECT_EQ(measured({test_program("planted"), "forks"}).observed.series.at(Layer::heap).trend, Trend::flat);
}

TEST_P(UnderAllocator, DeviceCountersThatAProgramReportsBecomeLayers) {
  const Result cell = measured({test_program("planted"), "device", "leak"});
  EXPECT_THAT(cell.judged.growing_layers,
              testing::UnorderedElementsAre(Layer::device_tensors, Layer::device_cache));
  EXPECT_NEAR(slope_of(cell, Layer::device_cache), chunk, 1);
}

TEST_P(UnderAllocator, SixteenBytesAStepInARealTrainingLoop) {
  const Path loop = test_program("training_loop");
  if (!exists(loop)) GTEST_SKIP() << "this build has no libtorch";
  const Result heap = measured({loop, "steps=50", "variant=heap"});
  EXPECT_THAT(heap.judged.growing_layers, ElementsAre(Layer::heap));
  // glibc's smallest usable size is 24 bytes.
  EXPECT_NEAR(slope_of(heap, Layer::heap), GetParam() == "glibc" ? 24 : 16, GetParam() == "glibc" ? 8 : 0.01);
  EXPECT_NEAR(slope_of(measured({loop, "steps=50", "variant=tensors"}), Layer::tensors), 16, 0.01);
  const Result clean = measured({loop, "steps=50"});
  EXPECT_EQ(clean.observed.series.at(Layer::heap).trend, Trend::flat);
  EXPECT_NE(clean.judged.trend, Trend::growing);
}

INSTANTIATE_TEST_SUITE_P(Planted, UnderAllocator, testing::ValuesIn(default_allocators()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace memslope
