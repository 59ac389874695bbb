// The mean distance between the samples of one kind of memory, which bounds both their time and their number.
#pragma once

#include <algorithm>
#include <atomic>

namespace memslope::probe {

class Pace {
 public:
  [[nodiscard]] double distance(double time) const {
    const double by_cost = std::max(paid_at_ - time, 0.0) / seconds_per_doubling;
    const double doublings = std::min(std::max(by_cost, live_samples / live_samples_per_doubling), 48.0);
    // Near enough to exp2, whose code and tables are seldom in the cache.
    const auto whole = static_cast<unsigned>(doublings);
    return least_distance * static_cast<double>(1ULL << whole) * (1 + doublings - whole);
  }

  void charge(double time, double seconds, double share_of_time) {
    const double owed = std::min(seconds / share_of_time, most_doublings_at_once * seconds_per_doubling);
    paid_at_ = std::min(std::max(paid_at_.load(), time) + owed, time + most_doublings * seconds_per_doubling);
  }

  std::atomic<int> live_samples = 0;

 private:
  static constexpr double least_distance = 512;
  static constexpr double seconds_per_doubling =
      0.05;  // of the run, that must pass to pay for earlier samples
  static constexpr double live_samples_per_doubling = 2048;
  static constexpr double most_doublings = 18;
  // A sample that waited for the disk or for a core says nothing of what the next will cost.
  static constexpr double most_doublings_at_once = 2;

  std::atomic<double> paid_at_ = 0;
};

}  // namespace memslope::probe
