#include "trend/trend.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>

#include "testing/support/shapes.h"
#include "trend/change_points.h"
#include "trend/line.h"

namespace memslope {
namespace {

Points any_series() {
  std::mt19937_64 random(*rc::gen::arbitrary<std::uint64_t>());
  const auto shapes = generated_shapes();
  return shapes[random() % shapes.size()].draw(8 + random() % 300, random).points;
}

double slope_of(const Fit& fit) { return fit.slope.value_or(Interval{.value = NAN}).value; }

TEST(Line, MatchesAWorkedExample) {
  const Line line = fit_line(Points{{0, 1}, {1, 4}, {2, 3}, {3, 8}, {4, 9}});
  EXPECT_DOUBLE_EQ(line.slope, 2);
  EXPECT_NEAR(line.slope_error, 0.4472, 0.0001);
  EXPECT_NEAR(critical_t(10, 0.025), 2.228, 0.001);
}

TEST(Trend, FindsAnExactLineInEightSamples) {
  const Fit fit = fit_trend(sampled(8, [](double x) { return 5e7 + 16 * x; }));
  EXPECT_EQ(fit.trend, Trend::growing);
  EXPECT_NEAR(slope_of(fit), 16, 1e-6);
}

TEST(Trend, ReportsWarmUpApart) {
  const Fit fit = fit_trend(sampled(100, [](double x) { return x < 3 ? 100 : 900; }));
  EXPECT_EQ(fit.trend, Trend::flat);
  EXPECT_EQ(fit.warmup, 800);
  EXPECT_EQ(fit.peak, 900);
}

TEST(Trend, WhatRoseAndStoppedLevelsOff) {
  for (const double stop : {30, 50, 70}) {
    EXPECT_EQ(fit_trend(sampled(100, [=](double x) { return std::min(x, stop); })).trend, Trend::levels_off)
        << stop;
  }
  for (const double jump : {40, 55, 75, 94}) {
    EXPECT_EQ(fit_trend(sampled(100, [=](double x) { return x < jump ? 0 : 1e6; })).trend, Trend::levels_off)
        << jump;
  }
}

TEST(Trend, AFallingSeriesDoesNotGrow) {
  EXPECT_EQ(fit_trend(sampled(100, [](double x) { return -x; })).trend, Trend::flat);
}

TEST(Trend, ALargeJumpDoesNotDistortASmallLeak) {
  const Fit fit = fit_trend(sampled(100, [](double x) { return 16 * x + (x < 70 ? 0 : 1e6); }));
  EXPECT_EQ(fit.trend, Trend::growing);
  EXPECT_NEAR(slope_of(fit), 16, 0.01);
}

TEST(Trend, FindsAnIrregularStaircase) {
  const std::vector<double> stairs = {7, 31, 38, 66, 90, 109, 117, 146, 158, 183, 191};
  const Fit fit = fit_trend(sampled(200, [&](double x) {
    return 1e6 * static_cast<double>(std::ranges::upper_bound(stairs, x) - stairs.begin());
  }));
  EXPECT_EQ(fit.trend, Trend::growing);
  EXPECT_NEAR(slope_of(fit), 55'000, 11'000);
}

TEST(Trend, ARiseUnderTheLeastIsFlatAndSaysWhatWouldShow) {
  const Fit fit = fit_trend(sampled(101, [](double x) { return x; }), 62.5);
  EXPECT_EQ(fit.trend, Trend::flat);
  EXPECT_EQ(fit.detectable_slope, 1.25);
}

TEST(Trend, TakesTheEarlySlopeWithoutTheFirstJump) {
  EXPECT_NEAR(
      fit_trend(sampled(100, [](double x) { return x == 0 ? 0 : 1e6 + 7 * std::min(x, 30.0); })).early_slope,
      7, 1e-6);
}

TEST(Points, ThinningKeepsTheEnds) {
  EXPECT_EQ(thin(sampled(101, [](double x) { return x; }), 3), (Points{{0, 0}, {50, 50}, {100, 100}}));
}

RC_GTEST_PROP(Trend, UnderEightSamplesIsInconclusive, ()) {
  const Points points = any_series();
  const Fit fit = fit_trend(PointSpan(points).first(*rc::gen::inRange<std::size_t>(0, 8)));
  RC_ASSERT(fit.trend == Trend::inconclusive && !fit.slope.has_value());
}

RC_GTEST_PROP(Trend, AddingAConstantChangesNothing, (std::int16_t constant)) {
  Points points = any_series();
  const Fit before = fit_trend(points);
  for (Point& point : points) point = {point.x + constant, point.y + constant};
  const Fit after = fit_trend(points);
  RC_ASSERT(after.trend == before.trend);
  RC_ASSERT(std::abs(slope_of(after) - slope_of(before)) < 1e-6);
}

RC_GTEST_PROP(Trend, ScalingScalesTheSlope, ()) {
  const double up = std::exp2(*rc::gen::inRange(-20, 40));
  const double across = std::exp2(*rc::gen::inRange(-10, 10));
  Points points = any_series();
  const Fit before = fit_trend(points);
  for (Point& point : points) point = {point.x * across, point.y * up};
  const Fit after = fit_trend(points);
  RC_ASSERT(after.trend == before.trend);
  RC_ASSERT(std::abs(slope_of(after) * across / up - slope_of(before)) < 1e-9);
}

RC_GTEST_PROP(Trend, TheIntervalHoldsItsValueAndGrowthIsPositive, ()) {
  const Fit fit = fit_trend(any_series());
  const Interval slope = fit.slope.value_or(Interval{NAN, NAN, NAN});
  RC_ASSERT(slope.low <= slope.value && slope.value <= slope.high);
  RC_ASSERT(fit.trend != Trend::growing || slope.value > 0);
}

TEST(Calibration, ASeededSubsetMeetsTheTargets) {
  for (const Shape& shape : generated_shapes()) {
    SCOPED_TRACE(shape.name);
    const Rates rates = rates_for(shape, samples_for_every_target, 500);
    EXPECT_TRUE(meets_targets(shape, rates))
        << rates.growing << ", " << rates.inconclusive << ", " << rates.covered;
  }
}

// In fewer samples, a slow wander or a tooth can fill the late half, and is then a line. docs/internals.md
// has those rates.
TEST(Calibration, FalseAlarmsAreRareAtTheSampleCountsOfCells) {
  for (const Shape& shape : generated_shapes()) {
    const bool wanders = shape.name == "sawtooth" || shape.name == "noise, autocorrelation 0.8";
    for (const std::size_t samples : {16U, 32U, 64U, 128U}) {
      if (shape.grows || (wanders && samples < 128)) continue;
      EXPECT_LE(rates_for(shape, samples, 1000).growing, 0.01) << shape.name << " in " << samples;
    }
  }
}

TEST(ChangePoints, AreFoundWhereTheLevelChanges) {
  const std::vector<double> values = {1, 1, 1, 9, 9, 4, 4, 4, 4};
  const auto range = [&](std::size_t first, std::size_t end) {
    const auto [low, high] = std::ranges::minmax(std::span(values).subspan(first, end - first));
    return high - low;
  };
  EXPECT_EQ(optimal_partition(values.size(), range, 1), (std::vector<std::size_t>{3, 5, 9}));
  EXPECT_EQ(optimal_partition(values.size(), range, 10), std::vector<std::size_t>{9});
}

}  // namespace
}  // namespace memslope
