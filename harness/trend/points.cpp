#include "trend/points.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace memslope {

PointSpan inside(PointSpan points, Stretch stretch) {
  const auto first = std::ranges::lower_bound(points, stretch.from, {}, &Point::x);
  return {first, std::ranges::upper_bound(first, points.end(), stretch.to, {}, &Point::x)};
}

double value_at(PointSpan points, double x) {
  if (points.empty()) return 0;
  const auto after = std::ranges::lower_bound(points, x, {}, &Point::x);
  if (after == points.end()) return points.back().y;
  if (after == points.begin()) return after->y;
  const Point before = *std::prev(after);
  return std::lerp(before.y, after->y, (x - before.x) / (after->x - before.x));
}

double gain_over(PointSpan points, Stretch stretch) {
  return value_at(points, stretch.to) - value_at(points, stretch.from);
}

Points changes_in(PointSpan points) {
  Points changes;
  for (std::size_t index = 1; index < points.size(); ++index)
    changes.push_back({points[index].x, points[index].y - points[index - 1].y});
  return changes;
}

Points without_drift(PointSpan points) {
  const Point left = median_point(points.first(points.size() / 2));
  const Point right = median_point(points.last(points.size() / 2));
  const double slope = (right.y - left.y) / (right.x - left.x);
  Points level(points.begin(), points.end());
  for (Point& point : level) point.y = point.y - left.y - slope * (point.x - left.x);
  return level;
}

double length_of(PointSpan points) { return points.back().x - points.front().x; }
Stretch last_half_of(PointSpan points) {
  return {std::midpoint(points.front().x, points.back().x), points.back().x};
}
double lowest_of(PointSpan points) { return std::ranges::min(points, {}, &Point::y).y; }
double highest_of(PointSpan points) { return std::ranges::max(points, {}, &Point::y).y; }

double quantile(std::vector<double> values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), rank - std::floor(rank));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

Point median_point(PointSpan points) {
  std::vector<double> values;
  for (const Point point : points) values.push_back(point.y);
  return {(points[(points.size() - 1) / 2].x + points[points.size() / 2].x) / 2, median(std::move(values))};
}

PointSpan part_of(PointSpan points, double from, double to, std::size_t at_least) {
  const auto x_at = [&](double fraction) { return std::lerp(points.front().x, points.back().x, fraction); };
  auto first = std::ranges::lower_bound(points, x_at(from), {}, &Point::x);
  auto last = std::ranges::upper_bound(points, x_at(to), {}, &Point::x);
  const auto wanted = static_cast<std::ptrdiff_t>(std::min(at_least, points.size()));
  while (last - first < wanted && last != points.end()) ++last;
  while (last - first < wanted) --first;
  return {first, last};
}

Points condense(PointSpan points, std::size_t most) {
  const std::size_t group = (points.size() + most - 1) / most;
  if (group <= 1) return {points.begin(), points.end()};
  Points condensed;
  for (std::size_t start = points.size() % group; start < points.size(); start += group) {
    condensed.push_back(median_point(points.subspan(start, group)));
  }
  return condensed;
}

Points floors(PointSpan points, std::size_t buckets) {
  if (points.size() < 2) return {points.begin(), points.end()};
  const auto count = static_cast<double>(buckets);
  const auto bucket_of = [&](Point point) {
    return std::min(count - 1,
                    std::floor(count * (point.x - points.front().x) / (points.back().x - points.front().x)));
  };
  Points lowest = {points.front()};
  for (const Point point : points) {
    if (bucket_of(point) != bucket_of(lowest.back())) lowest.push_back(point);
    if (point.y < lowest.back().y) lowest.back() = point;
  }
  return lowest;
}

Points thin(PointSpan points, std::size_t most) {
  if (std::ranges::all_of(points, [&](Point point) { return point.y == points.front().y; })) most = 2;
  if (points.size() <= most) return {points.begin(), points.end()};
  Points kept;
  for (std::size_t index = 0; index < most; ++index)
    kept.push_back(points[index * (points.size() - 1) / (most - 1)]);
  return kept;
}

}  // namespace memslope
