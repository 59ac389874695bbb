#pragma once

#include <optional>

#include "trend/line.h"

namespace memslope {

enum class Trend { growing, levels_off, flat, inconclusive };

inline constexpr std::size_t fewest_samples = 8;

// A part of a run, in fractions of its length.
struct Window {
  double from = 0;
  double to = 1;
};
inline constexpr Window warmup_window{0, 0.1};
inline constexpr Window early_window{0, 0.25};
inline constexpr Window late_window{0.5, 1};

struct Fit {
  Trend trend = Trend::inconclusive;
  std::optional<Interval> slope;  // over the last half, at 95%; absent under fewest_samples
  double detectable_slope = 0;
  double early_slope = 0;  // over the first quarter, without the first sample
  double warmup = 0;       // the rise over the first tenth
  double peak = 0;
};

// A rise under `least_rise` over the last half is not growth, however steady. docs/method.md has the rule.
Fit fit_trend(PointSpan points, double least_rise = 0);

}  // namespace memslope
