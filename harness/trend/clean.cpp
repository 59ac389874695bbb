#include "trend/clean.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace memslope {
namespace {

constexpr std::size_t fewest_repeats = 3;
constexpr std::size_t fewest_points_for_a_cycle = 16;
// A period is a lag at which the variogram dips this many times below its highest value, and to about its
// value between neighbours: correlated noise dips by chance too, but not so far.
constexpr double least_dip = 2.5;
constexpr double most_above_neighbours = 1.2;
// A multiple of the period fits as well as the period, so it has to do clearly better.
constexpr double clearly_better = 0.6;
constexpr double rounding_share = 1e-9;

constexpr std::size_t short_series = 30;
constexpr std::size_t narrow_window = 5;
constexpr std::size_t wide_window = 7;
constexpr double spike_median_deviations = 6;  // four standard deviations of normal noise

struct LaggedChange {
  double slope = 0;
  double variance = 0;
};

// How points differ from those `lag` earlier. At a cycle's period, only drift and noise remain.
LaggedChange variogram_at(PointSpan points, std::size_t lag) {
  const auto difference = [&](std::size_t index) {
    return Point{points[index].x - points[index - lag].x, points[index].y - points[index - lag].y};
  };
  Point total;
  for (std::size_t index = lag; index < points.size(); ++index) {
    total = {total.x + difference(index).x, total.y + difference(index).y};
  }
  LaggedChange change{.slope = total.y / total.x};
  for (std::size_t index = lag; index < points.size(); ++index) {
    const double rest = difference(index).y - change.slope * difference(index).x;
    change.variance += rest * rest / static_cast<double>(points.size() - lag);
  }
  return change;
}

PointSpan window_for(PointSpan points, std::size_t count, std::size_t period) {
  return points.last(std::max(count, fewest_repeats * period));
}

// Zero if there is none.
std::size_t find_period(PointSpan points, std::size_t count) {
  if (count < fewest_points_for_a_cycle) return 0;
  const double between_neighbours = variogram_at(points.last(count), 1).variance;
  double worst = between_neighbours;
  double best = std::numeric_limits<double>::infinity();
  std::size_t period = 0;
  for (std::size_t lag = 2; fewest_repeats * lag <= points.size(); ++lag) {
    const double variance = variogram_at(window_for(points, count, lag), lag).variance;
    if (fewest_repeats * lag <= count) worst = std::max(worst, variance);
    const bool dips = variance < worst / least_dip && variance < most_above_neighbours * between_neighbours;
    if (dips && variance < clearly_better * best - rounding_share * worst) {
      best = variance;
      period = lag;
    }
  }
  return period;
}

}  // namespace

Points seasonally_adjusted(PointSpan points, std::size_t count) {
  Points late(points.end() - static_cast<std::ptrdiff_t>(count), points.end());
  const std::size_t period = find_period(points, count);
  if (period == 0) return late;

  const PointSpan window = window_for(points, count, period);
  const double slope = variogram_at(window, period).slope;
  const auto drift = [&](Point point) { return window.front().y + slope * (point.x - window.front().x); };
  for (std::size_t phase = 0; phase < period; ++phase) {
    double total = 0;
    double repeats = 0;
    for (std::size_t back = phase; back < window.size(); back += period, ++repeats) {
      const Point point = window[window.size() - 1 - back];
      total += point.y - drift(point);
    }
    for (std::size_t back = phase; back < count; back += period) {
      Point& point = late[count - 1 - back];
      // The pattern took a share of the noise with it, which is put back.
      point.y =
          drift(point) + (point.y - drift(point) - total / repeats) * std::sqrt(repeats / (repeats - 1));
    }
  }
  return late;
}

Points hampel_filtered(PointSpan points) {
  Points cleaned(points.begin(), points.end());
  const std::size_t width = points.size() < short_series ? narrow_window : wide_window;
  if (points.size() < 2 * width) return cleaned;

  const Points level = without_drift(points);
  std::vector<double> distances;
  for (const Point point : level) distances.push_back(std::abs(point.y));
  const double limit = spike_median_deviations * median(distances);

  for (std::size_t index = 0; index < points.size(); ++index) {
    const std::size_t start = std::min(index - std::min(index, width / 2), points.size() - width);
    const double excess = level[index].y - median_point(PointSpan(level).subspan(start, width)).y;
    if (std::abs(excess) > limit) cleaned[index].y -= excess;
  }
  return cleaned;
}

}  // namespace memslope
