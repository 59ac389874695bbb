#include "capture/track.h"

#include <gmock/gmock.h>

#include "diagnose/growth/work_clock.h"

namespace memslope {
namespace {

TEST(Track, ARunOfHoursKeepsItsFloorItsPeakAndItsLastMoments) {
  Track track;
  constexpr int ticks = 1'000'000;
  for (int tick = 0; tick < ticks; ++tick) track.add(tick, tick % 7 == 0 ? 10 : 500 + (tick == 1234 ? 1 : 0));
  const Points& points = track.points();
  EXPECT_LT(points.size(), Track::capacity);
  EXPECT_EQ(track.highest(), 501);
  EXPECT_THAT(inside(points, {0, 0.9 * ticks}), testing::Each(testing::Field(&Point::y, 10)));
  EXPECT_GE(inside(points, {0, 0.5 * ticks}).size(), 128U);
  EXPECT_EQ(inside(points, {ticks - 20, ticks}).size(), 20U);
}

TEST(WorkClock, LeavesOutIdleTimeAndWhatImportsAdd) {
  WorkClock clock;
  clock.add_work({1, 3});
  clock.add_work({10, 12});
  clock.add_loading({12, 14});
  clock.add_work({14, 16});
  EXPECT_EQ(clock.spliced(Points{
                {0, 0}, {2, 5}, {3, 6}, {7, 6}, {11, 7}, {12, 8}, {13, 50}, {14, 108}, {15, 109}, {17, 0}}),
            (Points{{1, 5}, {2, 6}, {3, 7}, {4, 8}, {5, 9}}));
  EXPECT_EQ(clock.seconds_at(3), 11);
}

}  // namespace
}  // namespace memslope
