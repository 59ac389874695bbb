#include "collect/schedule.h"

#include <algorithm>
#include <random>

namespace memslope {

std::uint64_t next_reading(std::uint64_t step, std::uint64_t planned_steps) {
  constexpr std::uint64_t all_read = 64;
  if (step >= planned_steps) return step + (step < all_read ? 1 : step / 20);

  // Each stride gets one reading at a random step. At a fixed step, a cycle could alias into a straight line.
  constexpr std::uint64_t strides = recorded_samples - 2;
  const std::uint64_t stride = (planned_steps + strides - 1) / strides;
  if (step == 0 || stride == 1) return step + 1;
  const std::uint64_t next = (step - 1) / stride + 1;
  return std::min(1 + next * stride + std::mt19937_64(next)() % stride, planned_steps);
}

bool may_pass(double seconds_held, double seconds_run, double seconds_away) {
  return seconds_held > std::max(0.01, seconds_run / 1000) && seconds_away > 0.002;
}

}  // namespace memslope
