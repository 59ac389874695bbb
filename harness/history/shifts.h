// When one figure of one cell changed, over many nights.
#pragma once

#include <span>
#include <vector>

namespace memslope {

struct Level {
  double value = 0;
  double doubt = 0;      // the night's own standard error, where it has one
  double too_small = 0;  // values up to here are as good as zero
  bool matters = true;   // a slope does only while its series grows

  bool operator==(const Level&) const = default;
};

// What counts as a change in one kind of figure.
struct Sensitivity {
  double least_ratio = 1;
  double least_difference = 0;
  double least_noise = 0;       // as a share of the value, however alike the nights have been
  double share_of_noise = 0.9;  // of the moves between nights; the largest may be changes
  std::size_t hold = 1;         // the nights for which the old level and the new must each stay
};

// Nights are indices into the levels.
struct Shift {
  std::size_t first = 0;  // the first night off the old level
  std::size_t last = 0;   // the first night on the new one
  double before = 0;
  double after = 0;
  bool sudden = false;  // a step, rather than a drift
};

// In order of time. docs/internals.md has the method.
std::vector<Shift> shifts_in(std::span<const Level> levels, const Sensitivity& sensitivity);

}  // namespace memslope
