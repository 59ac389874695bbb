#include "probe/pace.h"

#include <gtest/gtest.h>

#include <cmath>

#include "probe/exponential.h"

namespace memslope::probe {
namespace {

constexpr double share_of_time = 0.003;

// Of a program that allocates 100 MB a second, between two moments.
int samples_taken(Pace& pace, double from, double to, double seconds_each) {
  int samples = 0;
  for (int tick = 0; from + tick * 1e-5 < to; ++tick) {
    const double time = from + tick * 1e-5;
    if (std::fmod(tick * 0.6180339887, 1) * pace.distance(time) > 1000) continue;
    pace.charge(time, seconds_each, share_of_time);
    ++samples;
  }
  return samples;
}

TEST(Pace, SamplesTakeTheirShareOfTheTime) {
  Pace pace;
  samples_taken(pace, 0, 2, 50e-6);
  EXPECT_NEAR(samples_taken(pace, 2, 12, 50e-6) * 50e-6, 10 * share_of_time, share_of_time);
}

TEST(Pace, ASampleThatWaitedForTheDiskLeavesABriefRunMostOfItsSamples) {
  Pace warm;
  Pace cold;
  cold.charge(0, 0.1, share_of_time);
  EXPECT_GT(samples_taken(cold, 0, 0.4, 50e-6), 0.8 * samples_taken(warm, 0, 0.4, 50e-6));
}

TEST(Exponential, AgreesWithTheMathLibrary) {
  EXPECT_EQ(exponential_quantile(1), 0);
  for (int step = 0; step < 700; ++step) {
    const double fraction = std::pow(0.95, step);
    EXPECT_NEAR(exponential_quantile(fraction), -std::log(fraction), 1e-5) << fraction;
    EXPECT_NEAR(exponential_probability(100 * fraction) / -std::expm1(-100 * fraction), 1, 1e-5) << fraction;
  }
}

}  // namespace
}  // namespace memslope::probe
