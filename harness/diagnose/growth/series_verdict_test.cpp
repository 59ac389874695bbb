#include "diagnose/growth/series_verdict.h"

#include <gmock/gmock.h>

#include <cmath>

#include "diagnose/growth/fitted_log.h"
#include "testing/support/shapes.h"

namespace memslope {
namespace {

TrendVerdict verdict_of(const std::function<double(double)>& height, Finish finish = Finish::open) {
  return verdict_for(sampled(200, height), {.least_rise = 1, .finish = finish});
}

auto grows_by(double slope) {
  return testing::AllOf(
      testing::Field(&TrendVerdict::trend, Trend::growing),
      testing::Field(&TrendVerdict::slope, testing::Optional(testing::Field(
                                               &Interval::value, testing::DoubleNear(slope, slope / 20)))));
}

MATCHER_P(MayGrowBy, slope, "grows, with an interval that holds that slope") {
  return arg.trend == Trend::growing && arg.slope->low <= slope + 1e-9 && slope - 1e-9 <= arg.slope->high;
}

Series log_of(Points points) {
  return fit_log({{.points = std::move(points)}}).at(0).observed.series.at(Layer::log);
}

TEST(TrendVerdict, ALateRiseGrowsByItsOwnSlope) {
  for (const double start : {120, 160, 185})
    EXPECT_THAT(verdict_of([=](double x) { return 7 * std::max(0.0, x - start); }), grows_by(7)) << start;
}

TEST(TrendVerdict, ARiseAtTheVeryEndIsNeverFlat) {
  for (const double start : {192, 195, 197}) {
    const auto height = [=](double x) { return 7 * std::max(0.0, x - start); };
    EXPECT_EQ(verdict_of(height).trend, Trend::inconclusive) << start;
    EXPECT_EQ(verdict_of(height, Finish::death).trend, start < 197 ? Trend::growing : Trend::inconclusive)
        << start;
  }
  const Points long_log = sampled(100'000, [](double x) { return std::max(0.0, x - 99'950); });
  EXPECT_EQ(verdict_for(long_log, {}).trend, Trend::inconclusive);
}

TEST(TrendVerdict, ABriefRiseBeforeACleanExitIsToldAndNotCounted) {
  const TrendVerdict verdict = verdict_of([](double x) { return 7 * std::max(0.0, x - 193); }, Finish::clean);
  EXPECT_EQ(verdict.trend, Trend::flat);
  EXPECT_EQ(verdict.transient_rise.value_or(Rise()).height, 42);
}

TEST(TrendVerdict, ASlowLeakAfterACacheHasFilledGrows) {
  EXPECT_THAT(verdict_of([](double x) { return 100 * std::min(x, 130.0) + 2 * x; }), grows_by(2));
  EXPECT_EQ(verdict_of([](double x) { return 100 * std::min(x, 130.0); }).trend, Trend::levels_off);
  EXPECT_EQ(verdict_of([](double x) { return 1e6 * (1 - std::exp(-x / 20)); }).trend, Trend::levels_off);
}

TEST(TrendVerdict, WhatEndsInAFallGrewUnlessItWasBriefOrRecurs) {
  const TrendVerdict half = verdict_of([](double x) { return x < 100 ? 5 * x : 0; });
  EXPECT_THAT(half, grows_by(5));
  EXPECT_TRUE(half.released);
  const TrendVerdict brief = verdict_of([](double x) { return x > 120 && x < 150 ? 5 * (x - 120) : 0; });
  EXPECT_EQ(brief.trend, Trend::flat);
  EXPECT_TRUE(brief.transient_rise.has_value());
  for (const double period : {100, 90, 66, 45})
    EXPECT_NE(verdict_of([=](double x) { return 5 * std::fmod(x, period); }).trend, Trend::growing) << period;
}

TEST(TrendVerdict, AnEarlierFallDoesNotHideALeak) {
  EXPECT_THAT(verdict_of([](double x) { return x < 120 ? 300 : x - 120; }), grows_by(1));
  EXPECT_EQ(verdict_of([](double x) { return std::fmod(x, 100); }).trend, Trend::inconclusive)
      << "a restart?";
}

TEST(TrendVerdict, AnEarlierFallMakesNoLeakOfARiseThatHasLevelledOff) {
  for (const double fall : {2, 3, 30}) {
    const auto height = [=](double x) { return x < fall ? 400 : std::min(x, 145.0); };
    EXPECT_EQ(verdict_of(height).trend, Trend::levels_off) << fall;
  }
}

TEST(TrendVerdict, AFewTeethGrowByTheirTroughsOrByALastOneThatGoesFurther) {
  EXPECT_THAT(verdict_of([](double x) { return 10 * std::fmod(x, 50) + 100 * std::floor(x / 50); }),
              MayGrowBy(2));
  EXPECT_THAT(verdict_of([](double x) { return 10 * (x < 120 ? std::fmod(x, 40) : x - 120); }), grows_by(10));
}

TEST(TrendVerdict, ABriefLastRiseIsToldWhole) {
  const TrendVerdict verdict = verdict_of([](double x) { return 100 * std::max(0.0, x - 192); });
  EXPECT_EQ(verdict.trend, Trend::inconclusive);
  EXPECT_NEAR(verdict.transient_rise.value_or(Rise()).height, 700, 1);
}

TEST(TrendVerdict, FourRisesAreATrendAndThreeAreADoubt) {
  const auto after = [](double start) {
    return verdict_for(sampled(10, [=](double x) { return 500 + 100 * std::max(0.0, x - start); }), {});
  };
  EXPECT_THAT(after(5), grows_by(100));
  EXPECT_EQ(after(6).trend, Trend::inconclusive);
}

TEST(TrendVerdict, WhatGrowsInEverLargerLeapsGrows) {
  for (const double factor : {1.5, 2.0}) {
    for (int count = 100; count < 400; count += 7) {
      const auto capacity = [=](double x) {
        return std::pow(factor, std::ceil(std::log(x + 1) / std::log(factor)));
      };
      EXPECT_EQ(log_of(sampled(count, capacity)).trend, Trend::growing) << factor << " in " << count;
    }
  }
}

TEST(TrendVerdict, StairsHaveStoppedOnlyAfterSeveralWaits) {
  const auto two_stairs = [](double x) { return 100 * std::min(std::floor(x / 50), 2.0); };
  const Series soon = log_of(sampled(150, two_stairs));
  EXPECT_EQ(soon.trend, Trend::inconclusive);
  EXPECT_EQ(log_of(sampled(151 + static_cast<int>(soon.more_needed), two_stairs)).trend, Trend::levels_off);
  EXPECT_EQ(log_of(sampled(199, [](double x) { return 100 * std::floor(x / 50); })).trend, Trend::growing);
}

// A run of 400 steps shows two falls up to a period of 200, and four up to 100. A tooth of most of the run
// is a leak and an exit, for all that the run shows.
TEST(TrendVerdict, ASawtoothIsJudgedRightlyAtEveryPeriodAndPhase) {
  for (int count = 0; count < 170; ++count) {
    const double period = 2 * std::pow(1.03, count);
    for (int eighths = 0; eighths < 8; ++eighths) {
      SCOPED_TRACE(testing::PrintToString(std::pair(period, eighths)));
      const auto trend_with = [=](double leak) {
        return log_of(sampled(400,
                              [=](double x) {
                                return 100 * std::fmod(x / period + eighths / 8.0, 1) + leak * x;
                              }))
            .trend;
      };
      if (period < 195) {
        EXPECT_THAT(trend_with(0), testing::AnyOf(Trend::flat, Trend::levels_off));
      } else {
        EXPECT_NE(trend_with(0), Trend::growing);
      }
      EXPECT_THAT(trend_with(1),
                  testing::AnyOf(Trend::growing, period < 100 ? Trend::growing : Trend::inconclusive));
    }
  }
}

TEST(TrendVerdict, TheLeastRiseIsOfHalfTheRun) {
  const Points line = sampled(201, [](double x) { return x; });
  EXPECT_EQ(verdict_for(line, {.least_rise = 90}).trend, Trend::growing);
  EXPECT_NE(verdict_for(line, {.least_rise = 110}).trend, Trend::growing);
}

TEST(TrendVerdict, LowReadingsHideNoLeak) {
  for (const int count : {20, 60, 1000}) {
    const auto at_both_ends = [=](double x) { return x == 0 || x == count - 1 ? 100 : 2000 + x; };
    EXPECT_THAT(log_of(sampled(count, at_both_ends)), grows_by(1)) << count;
  }
  const Series dips = log_of(sampled(200, [](double x) { return x == 70 || x == 180 ? 0 : 2000 + x; }));
  EXPECT_THAT(dips, grows_by(1));
  EXPECT_FALSE(dips.released);
}

TEST(TrendVerdict, TeethThatGetEverHigherAreInDoubt) {
  EXPECT_EQ(log_of(sampled(300, [](double x) { return std::fmod(x, 50) * std::ceil((x + 1) / 50); })).trend,
            Trend::inconclusive);
}

TEST(TrendVerdict, ALogOfACacheThatIsNearlyFullLevelsOff) {
  EXPECT_EQ(log_of(sampled(200, [](double x) { return 1 - std::exp(-x / 40); })).trend, Trend::levels_off);
  EXPECT_EQ(log_of(sampled(200, [](double x) { return std::min(x, 160.0); })).trend, Trend::levels_off);
}

TEST(TrendVerdict, GrowthAboveTheStatedRateWouldHaveBeenSeen) {
  for (const Shape& shape : generated_shapes()) {
    std::seed_seq seed(shape.name.begin(), shape.name.end());
    std::mt19937_64 random(seed);
    int unseen = 0;
    for (int example = 0; example < 200 && !shape.grows; ++example) {
      Points points = shape.draw(samples_for_every_target, random).points;
      const double rate = log_of(points).detectable_slope;
      for (Point& point : points) point.y += rate * point.x;
      if (const Trend trend = log_of(points).trend; trend == Trend::flat || trend == Trend::levels_off)
        ++unseen;
    }
    EXPECT_LE(unseen, 10) << shape.name;
  }
}

TEST(TrendVerdict, SlightDipsInAWarmUpAreNoTeeth) {
  Points points;
  for (int x = 0; x < 100; ++x) {
    const bool dips = x == 5 || x == 20 || x == 40 || x == 97;
    points.push_back({static_cast<double>(x), 0.2 * std::min(x, 60) - (dips ? 0.5 : 0)});
  }
  EXPECT_NE(verdict_for(points, {1}).trend, Trend::growing);
}

TEST(TrendVerdict, ALateLevelCountsWhereItCannotBeTeardown) {
  const Points cache = sampled(200, [](double x) { return std::min(x, 170.0); });
  EXPECT_EQ(verdict_for(cache, {.plateau_share = limits::plateau_share_of_steps}).trend, Trend::levels_off);
  EXPECT_EQ(verdict_for(cache, {}).trend, Trend::growing);
}

TEST(TrendVerdict, ALargeEvaluationDoesNotHideASmallLeak) {
  EXPECT_THAT(verdict_of([](double x) { return 3 * x + (x > 120 && x < 160 ? 1e6 : 0); }), grows_by(3));
}

TEST(TrendVerdict, ATensorThatIsCopiedAsItLengthensIsNoCycle) {
  for (int period = 7; period < 150; ++period) {
    const TrendVerdict verdict =
        verdict_of([=](double x) { return std::fmod(x, period) == period - 1 ? 2 * x : x; });
    EXPECT_EQ(verdict.trend, Trend::growing) << period;
    EXPECT_FALSE(verdict.released) << period;
  }
}

TEST(TrendVerdict, TheFloorShowsALeakBeneathTemporaries) {
  const auto in_steps = [](double leak) {
    return sampled(2000, [=](double x) { return leak * x + (std::fmod(x, 61) < 55 ? 1e8 : 0); });
  };
  EXPECT_THAT(verdict_for(in_steps(10), {}), grows_by(10));
  EXPECT_EQ(verdict_for(in_steps(0), {}).trend, Trend::flat);
}

TEST(TrendVerdict, AStepThatLagsHidesNoRiseAmongFew) {
  const auto of_ten = [](const std::function<double(double)>& height) {
    return verdict_for(sampled(10, height), {});
  };
  for (int first = 1; first < 10; ++first) {
    for (int second = first; second < 10; ++second) {
      EXPECT_THAT(of_ten([=](double x) { return x == first || x == second ? x - 1 : x; }), MayGrowBy(1))
          << first << " and " << second;
    }
  }
  for (const double full : {3, 5, 6})
    EXPECT_NE(of_ten([=](double x) { return std::min(x, full); }).trend, Trend::growing) << full;
}

TEST(TrendVerdict, KeepsTheErrorRatesOfThePlainRule) {
  for (const Shape& shape : generated_shapes()) {
    std::seed_seq seed(shape.name.begin(), shape.name.end());
    std::mt19937_64 random(seed);
    int wrong = 0;
    for (int example = 0; example < 500; ++example) {
      const Series verdict = log_of(shape.draw(samples_for_every_target, random).points);
      if ((verdict.trend == Trend::growing) != shape.grows) ++wrong;
    }
    EXPECT_LE(wrong, 5) << shape.name;
  }
}

}  // namespace
}  // namespace memslope
