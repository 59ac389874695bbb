#include "screen/gains.h"

#include <gmock/gmock.h>

namespace memslope {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

LayerTracks tracks_by(Layer layer, int steps, const std::function<double(int)>& bytes_at) {
  LayerTracks tracks;
  for (int step = 0; step <= steps; ++step) tracks[layer].add(step, bytes_at(step));
  return tracks;
}

TEST(Gains, OnlyAGainInEachLaterQuarterIsSteady) {
  const auto gains_of = [](Layer layer, std::array<double, 5> bytes) {
    return steady_gains(tracks_by(layer, 4, [&](int step) { return bytes.at(step); }));
  };
  EXPECT_THAT(gains_of(Layer::heap, {0, 9000, 9016, 9032, 9848}), ElementsAre(std::pair(Layer::heap, 16.0)));
  EXPECT_THAT(gains_of(Layer::heap, {0, 100, 200, 300, 300}), IsEmpty());
  EXPECT_THAT(gains_of(Layer::heap, {0, 100, 200, 150, 400}), IsEmpty());
  EXPECT_THAT(gains_of(Layer::rss, {0, 1e7, 2e7, 3e7, 4e7}), IsEmpty());
}

TEST(Gains, ABoundHoldsForEachLaterQuarter) {
  const auto is_within = [](Layer layer, const auto& bytes_at) {
    return stays_within(tracks_by(layer, 100, bytes_at), 1024);
  };
  EXPECT_TRUE(is_within(Layer::heap, [](int step) { return 1024 * step; }));
  EXPECT_FALSE(is_within(Layer::heap, [](int step) { return 1025 * step; }));
  EXPECT_TRUE(is_within(Layer::heap, [](int step) { return 1e6 * std::min(step, 25); }));
  EXPECT_FALSE(is_within(Layer::heap, [](int step) { return step > 90 ? 30000 : 0; }));
  EXPECT_TRUE(is_within(Layer::rss, [](int step) { return 4096 * step; }));
  EXPECT_FALSE(is_within(Layer::rss, [](int step) { return 40960 * step; }));
  EXPECT_FALSE(is_within(Layer::descriptors, [](int step) { return step; }));
}

TEST(Gains, TooFewStepsKeepNoBound) {
  EXPECT_FALSE(stays_within({}, 1024));
  EXPECT_FALSE(stays_within(tracks_by(Layer::heap, 3, [](int) { return 0; }), 1024));
}

}  // namespace
}  // namespace memslope
