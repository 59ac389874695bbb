#include <gmock/gmock.h>

#include "diagnose/growth/observe.h"

namespace memslope {
namespace {

// The heap's count gains 100 kB at each of 100 steps, and the pages are what `resident` gives for a step.
bool is_heap_trusted(const std::function<double(int)>& resident) {
  Capture capture{.seconds = 10, .steps_marked = 100};
  for (int step = 0; step < 100; ++step) {
    for (const auto& [tracks, x] :
         {std::pair(&capture.by_step, 1.0 * step), {&capture.by_time, 0.1 * step}}) {
      tracks->tree[Layer::heap].add(x, 1e5 * step);
      tracks->tree[Layer::allocator].add(x, resident(step) - 1e5 * step);
      tracks->tree[Layer::footprint].add(x, resident(step));
      tracks->address_space.add(x, resident(step));
    }
  }
  return !has(observe_job(capture, {}).caveats, Caveat::heap_distrusted);
}

TEST(BlindSpots, AHeapWithoutPagesIsDistrustedButNotForAReadingOfTheTeardown) {
  EXPECT_FALSE(is_heap_trusted([](int) { return 1e6; }));
  EXPECT_TRUE(is_heap_trusted([](int step) { return step < 99 ? 1e6 + 1e5 * step : 1e6; }));
}

}  // namespace
}  // namespace memslope
