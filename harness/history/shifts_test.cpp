#include "history/shifts.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "history/history.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::Ge;
using testing::IsEmpty;
using testing::Le;

std::vector<Shift> shifts_over(int nights, auto value_at,
                               const Sensitivity& sensitivity = for_counted_slopes) {
  std::vector<Level> levels;
  for (int night = 0; night < nights; ++night) {
    const double value = value_at(night);
    levels.push_back({.value = value, .matters = value > 0});
  }
  return shifts_in(levels, sensitivity);
}

TEST(Shifts, AStepIsDatedToItsNightWhereverItFalls) {
  for (int first = 1; first < 30; ++first) {
    EXPECT_THAT(shifts_over(30, [&](int night) { return night < first ? 1000 : 1150; }),
                ElementsAre(FieldsAre(first, first, 1000, 1150, true)));
  }
}

TEST(Shifts, TwoNightsAreEnoughForAnExactFigure) {
  EXPECT_THAT(shifts_over(2, [](int night) { return night == 0 ? 4096 : 0; }),
              ElementsAre(FieldsAre(1, 1, 4096, 0, true)));
  EXPECT_THAT(shifts_over(1, [](int) { return 4096; }), IsEmpty());
  EXPECT_THAT(shifts_over(0, [](int) { return 4096; }), IsEmpty());
}

TEST(Shifts, ALeakThatGoesAndComesBackIsTwoSteps) {
  EXPECT_THAT(shifts_over(30, [](int night) { return night < 10 || night >= 20 ? 4096 : 0; }),
              ElementsAre(FieldsAre(10, 10, 4096, 0, true), FieldsAre(20, 20, 0, 4096, true)));
}

TEST(Shifts, ASmallStepIsNotLostBesideALargeOne) {
  EXPECT_THAT(shifts_over(30, [](int night) { return night < 10   ? 100
                                                     : night < 20 ? 115
                                                                  : 10000; }),
              ElementsAre(FieldsAre(10, 10, 100, 115, true), FieldsAre(20, 20, 115, 10000, true)));
}

TEST(Shifts, ADriftIsOneChangeFromSoonAfterItBegins) {
  for (const double pace : {1.03, 0.97}) {
    const auto drifting = [&](int night) { return 1000 * std::pow(pace, std::max(0, night - 11)); };
    for (const int nights : {20, 30, 100}) {
      const auto shifts = shifts_over(nights, drifting);
      ASSERT_EQ(shifts.size(), 1) << pace << " over " << nights;
      EXPECT_THAT(shifts[0].first, AllOf(Ge(12), Le(15)));
      EXPECT_THAT(shifts[0].before, DoubleNear(1000, 1));
      EXPECT_FALSE(shifts[0].sudden);
    }
  }
}

TEST(Shifts, ADriftIsNotJoinedToWhatCameLongBefore) {
  const auto drift_from = [](int first, int night) {
    return std::pow(1.03, std::clamp(night - first + 1, 0, 10));
  };
  const auto soon_after = [](int first) {
    return testing::Field(&Shift::first, AllOf(Ge(first), Le(first + 3)));
  };
  EXPECT_THAT(shifts_over(80, [&](int night) { return drift_from(10, night) * drift_from(60, night); }),
              ElementsAre(soon_after(10), soon_after(60)));
  EXPECT_THAT(shifts_over(80, [&](int night) { return (night < 10 ? 1 : 1.05) * drift_from(60, night); }),
              ElementsAre(soon_after(60)));
}

TEST(Shifts, OddNightsAndOtherStepsHideNoStep) {
  EXPECT_THAT(
      shifts_over(30,
                  [](int night) { return (night < 15 ? 100 : 115) * (night == 5 || night == 22 ? 5 : 1); }),
      ElementsAre(FieldsAre(15, 15, 100, 115, true)));
  EXPECT_EQ(shifts_over(15, [](int night) { return night / 3 % 2 == 0 ? 100 : 130; }).size(), 4);
}

TEST(Shifts, SmallStepsCountOnceTheyAddUp) {
  const auto creeping = [](int night) { return 1000 + 60 * (night / 10); };
  EXPECT_THAT(shifts_over(20, creeping), IsEmpty());
  EXPECT_THAT(shifts_over(30, creeping), ElementsAre(FieldsAre(10, 20, 1000, 1120, false)));
}

TEST(Shifts, ANightThatStandsAloneIsNoChange) {
  EXPECT_THAT(shifts_over(30, [](int night) { return night == 12 ? 2000 : 1000; }), IsEmpty());
}

TEST(Shifts, APeakMustHoldForThreeNights) {
  const auto peak = [](int night) { return (night < 20 ? 200 : 400) * mebibyte; };
  EXPECT_THAT(shifts_over(22, peak, for_peaks), IsEmpty());
  EXPECT_THAT(shifts_over(23, peak, for_peaks),
              ElementsAre(FieldsAre(20, 20, 200 * mebibyte, 400 * mebibyte, true)));
}

TEST(Shifts, TheSlopeOfAFlatSeriesIsNoise) {
  std::vector<Level> levels(15, {.value = 1, .matters = false});
  levels.resize(30, {.value = 3, .matters = false});
  EXPECT_THAT(shifts_in(levels, for_counted_slopes), IsEmpty());
}

TEST(Shifts, NoiseOfAnySizeIsRarelyAChange) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same months in every run
  for (const double size : {0.02, 0.1, 0.3}) {
    std::lognormal_distribution<double> noise(0, size);
    int alarms = 0;
    for (int month = 0; month < 1000; ++month)
      alarms += shifts_over(30, [&](int) { return 1000 * noise(random); }).empty() ? 0 : 1;
    EXPECT_LE(alarms, 5) << size;
  }
}

}  // namespace
}  // namespace memslope
