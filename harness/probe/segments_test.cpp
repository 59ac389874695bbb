#include "probe/segments.h"

#include <gtest/gtest.h>

#include <memory>

namespace memslope::probe {
namespace {

class CachedSegments : public testing::Test {
 protected:
  // The segment is left with that many bytes in use.
  void add(std::uintptr_t start, std::int64_t used, std::int64_t stream = 0, bool is_captured = false) {
    segments->add(start, 100, stream, is_captured);
    segments->use(start, used);
  }

  std::unique_ptr<Segments> segments = std::make_unique<Segments>();
};

TEST_F(CachedSegments, OfACaptureAreAGraphsUntilTheyAreReleased) {
  add(1000, 30, 0, true);
  add(500, 10);
  EXPECT_EQ(segments->free_in_pools(), 70);
  segments->use(1000, -30);
  EXPECT_EQ(segments->free_in_pools(), 100);
  segments->remove(1000);
  EXPECT_EQ(segments->free_in_pools(), 0);
}

TEST_F(CachedSegments, ThatArePassedOverAreAGraphsUntilTheyServeAgain) {
  add(1000, 0);
  add(2000, 100);
  EXPECT_EQ(segments->free_in_pools(), 100);
  segments->use(1000, 10);
  EXPECT_EQ(segments->free_in_pools(), 0);
}

TEST_F(CachedSegments, OfAnotherStreamAreNoGraphs) {
  add(1000, 0, 7);
  add(2000, 40);
  EXPECT_EQ(segments->free_in_pools(), 0);
  EXPECT_EQ(segments->free_in_other_streams(0), 100);
  EXPECT_EQ(segments->free_in_other_streams(7), 60);
}

TEST_F(CachedSegments, ThatExpandAreNeverTakenToBeEmpty) {
  add(1000, 0);
  add(1100, 0);
  segments->use(1050, 100);
  add(1200, 0);
  EXPECT_EQ(segments->free_in_pools(), 0);
}

}  // namespace
}  // namespace memslope::probe
