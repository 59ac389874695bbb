#pragma once

#include <optional>

#include "trend/points.h"

namespace memslope {

// A least-squares line. Its errors allow for neighbouring residuals being correlated, as memory's are.
struct Line {
  double slope = 0;
  double slope_error = 0;
  double jump = 0;
  double jump_error = 0;
  double noise = 0;  // standard deviation of the residuals
  double freedom = 0;
  double independent_samples = 0;
};

// Needs three points. With `jump_at`, the level may shift just before that index, and it needs four.
Line fit_line(PointSpan points, std::size_t jump_at = 0);

struct Interval {
  double value = 0;
  double low = 0;
  double high = 0;
};

// The slope, at 95%.
Interval t_interval(const Line& line);

// A standard deviation about the points' drift, which a minority of outliers does not move. Needs two points.
double robust_scatter(PointSpan points);

// The index at which an upward shift explains the most, if any does.
std::optional<std::size_t> least_squares_change_point(PointSpan points);

// How many standard errors a t-distributed estimate exceeds with this probability.
double critical_t(double freedom, double probability);

}  // namespace memslope
