#include "diagnose/growth/kept.h"

#include <algorithm>

#include "diagnose/rules.h"
#include "trend/trend.h"

namespace memslope {

Kept::Kept(PointSpan points) : points_(points), kept_(points.size()) {
  double lowest = unlimited;
  for (std::size_t index = points.size(); index-- > 0;)
    kept_[index] = lowest = std::min(lowest, points[index].y);
}

double Kept::at(double x) const {
  const auto after = std::ranges::upper_bound(points_, x, {}, &Point::x);
  return kept_[std::max<std::ptrdiff_t>(after - points_.begin() - 1, 0)];
}

Points Kept::stairs(Stretch stretch, double height) const {
  Points stairs;
  double level = at(stretch.from);
  for (const Point& point : inside(points_, stretch)) {
    const auto index = static_cast<std::size_t>(&point - points_.data());
    if (excess(index) > height || (index > 0 && kept_[index] - level < height)) continue;
    level = kept_[index];
    stairs.push_back({point.x, level});
  }
  return stairs;
}

double Kept::noise() const {
  std::vector<double> excesses;
  for (std::size_t index = points_.size() / 4; index < points_.size(); ++index)
    excesses.push_back(excess(index));
  std::vector<double> heights;
  std::vector<double> climbs;
  for (const std::size_t trough : troughs_of(points_, median(excesses))) {
    if (trough + 1 == points_.size() || trough < points_.size() / 4) continue;
    heights.push_back(excess(trough));
    climbs.push_back(points_[trough + 1].y - points_[trough].y);
  }
  // The true trough of a tooth is missed by as much as the tooth climbs between two samples.
  return heights.empty() ? 0
                         : limits::noise_factor * median(heights) + 2 * quantile(climbs, limits::minor_share);
}

double Kept::foot_of_last_tooth() const {
  std::size_t foot = points_.size() - 1;
  Point start = points_.front();
  double lowest = start.y;
  double height = 0;
  double fall = 0;
  for (std::size_t index = 0; index < points_.size(); ++index) {
    const Point point = points_[index];
    lowest = std::min(lowest, point.y);
    height = std::max(height, std::min(point.y - lowest, excess(index)));
    fall = std::max(fall, excess(index));
    if (excess(index) > 0) continue;
    // The first tooth may have begun before the series did.
    const double whole = start == points_.front() && height > limits::minor_share * fall ? fall : height;
    if (height > 0) foot = std::min(foot, foot_like(whole, (point.x - start.x) * whole / height, index));
    start = point;
    lowest = point.y;
    height = fall = 0;
  }
  return points_[foot].x;
}

// The last rise starts where it stands furthest above a line of half the tooth's pace.
std::size_t Kept::foot_like(double height, double length, std::size_t earliest) const {
  std::size_t foot = points_.size() - 1;
  double most = 0;
  for (std::size_t index = foot; index-- > earliest;) {
    const Point since{points_.back().x - points_[index].x, kept_.back() - kept_[index]};
    if (since.x > limits::tooth_margin * length || since.y > limits::tooth_margin * height) break;
    const double lead = since.y - height / length * since.x / 2;
    if (lead > most) foot = index;
    most = std::max(most, lead);
  }
  return foot;
}

PointSpan until_last_peak(PointSpan points, double teardown) {
  PointSpan rest = inside(points, {points.back().x - teardown, points.back().x});
  while (true) {
    rest = {std::prev(std::ranges::max_element(rest.rbegin(), rest.rend(), {}, &Point::y).base()),
            rest.end()};
    const std::vector<std::size_t> troughs =
        troughs_of(rest, limits::minor_share * (rest.front().y - lowest_of(rest)));
    if (troughs.size() < 2) return points.first(std::max(points.size() + 1 - rest.size(), fewest_samples));
    rest = rest.subspan(troughs.front());
  }
}

std::vector<std::size_t> troughs_of(PointSpan points, double depth) {
  std::vector<std::size_t> troughs;
  bool is_falling = false;
  double top = points.front().y;
  for (std::size_t index = 0; index < points.size(); ++index) {
    const double y = points[index].y;
    if (is_falling && y < points[troughs.back()].y) {
      troughs.back() = index;
    } else if (is_falling ? y > points[troughs.back()].y + depth : y > top) {
      is_falling = false;
      top = y;
    } else if (!is_falling && y < top - depth) {
      is_falling = true;
      troughs.push_back(index);
    }
  }
  return troughs;
}

}  // namespace memslope
