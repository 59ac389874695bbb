#include <gtest/gtest.h>

#include "diagnose/growth/phases.h"

namespace memslope {
namespace {

// As the ranks of torchrun do: they free a little, stand still, and then end one after the other.
TEST(Teardown, MayTakeLongerThanABriefJobsWork) {
  constexpr double start_up = 3;
  constexpr double work = 1.4;
  Capture job{.exit_status = 0, .seconds = start_up + work + 1.8};
  for (int tick = 0; tick * 0.01 < job.seconds; ++tick) {
    const double time = tick * 0.01;
    const auto ramp = [=](double from, double length) {
      return std::clamp((time - from) / length, 0.0, 1.0);
    };
    const double taken = 300 * ramp(0, start_up) + 20 * ramp(start_up, work);
    job.by_time.tree[Layer::heap].add(
        time, mebibyte * (taken - 4 * ramp(start_up + work, 0.05) - 300 * ramp(start_up + work + 0.6, 1.2)));
    job.by_time.tree[Layer::footprint].add(time, mebibyte * (taken - 300 * ramp(start_up + work + 1.2, 0.6)));
    job.activity.cpu_seconds.add(time, time);
    job.activity.code_loaded.add(time, 1000 * ramp(0, start_up));
  }
  EXPECT_NEAR(phases_of(job).work.span().to, start_up + work, 0.1);
}

// malloc keeps what a returning main() frees, and shutting down takes a little more.
Capture job_that_frees_and_lingers(double leak, double freeing, double lingering) {
  constexpr double start_up = 3;
  constexpr double work = 15;
  Capture job{.exit_status = 0, .seconds = start_up + work + freeing + lingering + 0.3};
  for (int tick = 0; tick * 0.01 < job.seconds; ++tick) {
    const double time = tick * 0.01;
    const auto ramp = [=](double from, double length) {
      return std::clamp((time - from) / length, 0.0, 1.0);
    };
    const double left = 1 - ramp(job.seconds - 0.3, 0.3);
    const double taken = (300 - leak) * ramp(0, start_up) + leak * ramp(start_up, work);
    const double freed = 160 * ramp(start_up + work, freeing);
    const double footprint = taken + 4 * ramp(start_up + work + freeing, lingering);
    job.by_time.tree[Layer::heap].add(time, mebibyte * (taken - freed) * left);
    if (tick % 20 == 0) job.by_time.tree[Layer::footprint].add(time, mebibyte * footprint * left);
    job.activity.cpu_seconds.add(time, time);
    job.activity.code_loaded.add(time, 1000 * ramp(0, start_up));
  }
  return job;
}

TEST(Teardown, BeginsWhenTheProgramFreesItsData) {
  for (const double leak : {0.0, 160.0}) {
    for (const double freeing : {0.05, 0.5, 1.0, 1.8}) {
      for (const double lingering : {0.3, 0.8}) {
        SCOPED_TRACE(testing::PrintToString(std::tuple(leak, freeing, lingering)));
        const Capture job = job_that_frees_and_lingers(leak, freeing, lingering);
        EXPECT_NEAR(phases_of(job).work.span().to, 18, 0.2);
      }
    }
  }
}

}  // namespace
}  // namespace memslope
