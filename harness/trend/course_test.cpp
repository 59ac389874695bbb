#include "trend/course.h"

#include <gmock/gmock.h>

#include <cmath>

#include "testing/support/shapes.h"
#include "trend/change_points.h"
#include "trend/clean.h"

namespace memslope {
namespace {

TrendVerdict verdict_for(const std::function<double(double)>& height, Finish finish = Finish::open) {
  return fit_verdict(sampled(200, height), {.least_height = 1, .shortest_rise = 10, .finish = finish});
}

auto grows_by(double slope) {
  return testing::AllOf(
      testing::Field(&TrendVerdict::trend, Trend::growing),
      testing::Field(&TrendVerdict::slope, testing::Optional(testing::Field(
                                               &Interval::value, testing::DoubleNear(slope, slope / 20)))));
}

TEST(ChangePoints, AreFoundWhereTheLevelOrTheSlopeChanges) {
  const std::vector<double> values = {1, 1, 1, 9, 9, 4, 4, 4, 4};
  const auto range = [&](std::size_t first, std::size_t end) {
    const auto [low, high] = std::ranges::minmax(std::span(values).subspan(first, end - first));
    return high - low;
  };
  EXPECT_THAT(optimal_partition(values.size(), range, 1), testing::ElementsAre(3, 5, 9));
  EXPECT_THAT(optimal_partition(values.size(), range, 10), testing::ElementsAre(9));
  EXPECT_EQ(bend_in(sampled(100, [](double x) { return x + 3 * std::max(0.0, x - 83); }), 3), 83U);
}

TEST(TrendVerdict, ALateRiseGrowsByItsOwnSlope) {
  for (const double start : {120, 160, 185})
    EXPECT_THAT(verdict_for([=](double x) { return 7 * std::max(0.0, x - start); }), grows_by(7)) << start;
}

TEST(TrendVerdict, ARiseAtTheVeryEndIsNeverFlat) {
  for (const double start : {192, 195, 197}) {
    const auto height = [=](double x) { return 7 * std::max(0.0, x - start); };
    EXPECT_EQ(verdict_for(height).trend, Trend::inconclusive) << start;
    EXPECT_EQ(verdict_for(height, Finish::death).trend, start < 197 ? Trend::growing : Trend::inconclusive)
        << start;
  }
  const Points long_log = sampled(100'000, [](double x) { return std::max(0.0, x - 99'950); });
  EXPECT_EQ(fit_verdict(long_log, {.shortest_rise = 5000}).trend, Trend::inconclusive);
}

TEST(TrendVerdict, ABriefRiseBeforeACleanExitIsToldAndNotCounted) {
  const TrendVerdict verdict =
      verdict_for([](double x) { return 7 * std::max(0.0, x - 193); }, Finish::clean);
  EXPECT_EQ(verdict.trend, Trend::flat);
  EXPECT_EQ(verdict.transient_rise.value_or(Rise()).height, 42);
}

TEST(TrendVerdict, ASlowLeakAfterACacheHasFilledGrows) {
  EXPECT_THAT(verdict_for([](double x) { return 100 * std::min(x, 130.0) + 2 * x; }), grows_by(2));
  EXPECT_EQ(verdict_for([](double x) { return 100 * std::min(x, 130.0); }).trend, Trend::levels_off);
  EXPECT_EQ(verdict_for([](double x) { return 1e6 * (1 - std::exp(-x / 20)); }).trend, Trend::levels_off);
}

TEST(TrendVerdict, WhatEndsInAFallGrewUnlessItWasBriefOrRecurs) {
  const TrendVerdict half = verdict_for([](double x) { return x < 100 ? 5 * x : 0; });
  EXPECT_THAT(half, grows_by(5));
  EXPECT_TRUE(half.released);
  const TrendVerdict brief = verdict_for([](double x) { return x > 120 && x < 150 ? 5 * (x - 120) : 0; });
  EXPECT_EQ(brief.trend, Trend::flat);
  EXPECT_TRUE(brief.transient_rise.has_value());
  for (const double period : {100, 90, 66, 45})
    EXPECT_NE(verdict_for([=](double x) { return 5 * std::fmod(x, period); }).trend, Trend::growing)
        << period;
}

TEST(TrendVerdict, AnEarlierFallDoesNotHideALeak) {
  EXPECT_THAT(verdict_for([](double x) { return x < 120 ? 300 : x - 120; }), grows_by(1));
  EXPECT_EQ(verdict_for([](double x) { return std::fmod(x, 100); }).trend, Trend::inconclusive)
      << "a restart?";
}

TEST(TrendVerdict, AnEarlierFallMakesNoLeakOfARiseThatHasLevelledOff) {
  for (const double fall : {2, 3, 30}) {
    const auto height = [=](double x) { return x < fall ? 400 : std::min(x, 145.0); };
    EXPECT_EQ(verdict_for(height).trend, Trend::levels_off) << fall;
  }
}

TEST(TrendVerdict, AFewTeethGrowByTheirTroughsOrByALastOneThatGoesFurther) {
  EXPECT_THAT(verdict_for([](double x) { return 10 * std::fmod(x, 50) + 100 * std::floor(x / 50); }),
              grows_by(2));
  EXPECT_THAT(verdict_for([](double x) { return 10 * (x < 120 ? std::fmod(x, 40) : x - 120); }),
              grows_by(10));
}

TEST(TrendVerdict, ABriefLastRiseIsToldWhole) {
  const TrendVerdict verdict = verdict_for([](double x) { return 100 * std::max(0.0, x - 192); });
  EXPECT_EQ(verdict.trend, Trend::inconclusive);
  EXPECT_NEAR(verdict.transient_rise.value_or(Rise()).height, 700, 1);
}

TEST(TrendVerdict, TheLastThreeOfTenStepsAreEnough) {
  EXPECT_THAT(fit_verdict(sampled(10, [](double x) { return 500 + 100 * std::max(0.0, x - 6); }), {}),
              grows_by(100));
}

TEST(TrendVerdict, SlightDipsInAWarmUpAreNoTeeth) {
  Points points;
  for (int x = 0; x < 100; ++x) {
    const bool dips = x == 5 || x == 20 || x == 40 || x == 97;
    points.push_back({static_cast<double>(x), 0.2 * std::min(x, 60) - (dips ? 0.5 : 0)});
  }
  EXPECT_NE(fit_verdict(points, {1, 2}).trend, Trend::growing);
}

TEST(TrendVerdict, ALateLevelCountsWhereItCannotBeTeardown) {
  const Points cache = sampled(200, [](double x) { return std::min(x, 170.0); });
  EXPECT_EQ(fit_verdict(cache, {.ends_at_work = true}).trend, Trend::levels_off);
  EXPECT_EQ(fit_verdict(cache, {}).trend, Trend::growing);
}

TEST(TrendVerdict, ALargeEvaluationDoesNotHideASmallLeak) {
  EXPECT_THAT(verdict_for([](double x) { return 3 * x + (x > 120 && x < 160 ? 1e6 : 0); }), grows_by(3));
}

TEST(TrendVerdict, ATensorThatIsCopiedAsItLengthensIsNoCycle) {
  for (int period = 7; period < 150; ++period) {
    const TrendVerdict verdict =
        verdict_for([=](double x) { return std::fmod(x, period) == period - 1 ? 2 * x : x; });
    EXPECT_EQ(verdict.trend, Trend::growing) << period;
    EXPECT_FALSE(verdict.released) << period;
  }
}

TEST(TrendVerdict, TheFloorShowsALeakBeneathTemporaries) {
  const auto in_steps = [](double leak) {
    return sampled(2000, [=](double x) { return leak * x + (std::fmod(x, 61) < 55 ? 1e8 : 0); });
  };
  EXPECT_THAT(fit_floor(in_steps(10), {}), grows_by(10));
  EXPECT_EQ(fit_floor(in_steps(0), {}).trend, Trend::flat);
}

TEST(TrendVerdict, AStepThatLagsHidesNoRiseAmongFew) {
  const auto of_ten = [](const std::function<double(double)>& height) {
    return fit_floor(without_lags(sampled(10, height), fewest_samples), {});
  };
  for (int first = 1; first < 10; ++first) {
    for (int second = first; second < 10; ++second) {
      EXPECT_THAT(of_ten([=](double x) { return x == first || x == second ? x - 1 : x; }), grows_by(1))
          << first << " and " << second;
    }
  }
  for (const double full : {3, 5, 6, 7})
    EXPECT_NE(of_ten([=](double x) { return std::min(x, full); }).trend, Trend::growing) << full;
}

TEST(TrendVerdict, KeepsTheErrorRatesOfThePlainRule) {
  for (const Shape& shape : generated_shapes()) {
    std::seed_seq seed(shape.name.begin(), shape.name.end());
    std::mt19937_64 random(seed);
    int wrong = 0;
    for (int example = 0; example < 500; ++example) {
      const TrendVerdict verdict =
          fit_verdict(shape.draw(samples_for_every_target, random).points, {.shortest_rise = 10});
      if ((verdict.trend == Trend::growing) != shape.grows) ++wrong;
    }
    EXPECT_LE(wrong, 5) << shape.name;
  }
}

}  // namespace
}  // namespace memslope
