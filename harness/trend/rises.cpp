#include "trend/rises.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "trend/change_points.h"
#include "trend/trend.h"

namespace memslope {
namespace {

constexpr double least_deviations = 6;  // more than any tooth of a sawtooth
constexpr std::size_t fewest_in_a_rise = 4;

// From one point to the next, which neither a jump nor a slow cycle moves.
double jitter_of(PointSpan points) {
  constexpr std::size_t most_points = 1024;
  return robust_scatter(changes_in(points.last(std::min(points.size(), most_points))));
}

Rise rise_through(PointSpan points) {
  const Stretch stretch{points.front().x, points.back().x};
  const double height = points.back().y - points.front().y;
  const double mean = height / stretch.length();
  return {stretch, height, points.size() > 2 ? t_interval(fit_line(points)) : Interval{mean, mean, mean}};
}

// From each quarter's median to the next.
std::array<double, 3> gains_by_quarter(PointSpan points) {
  const auto level = [&](std::size_t quarter) {
    const std::size_t first = quarter * points.size() / 4;
    return median_point(points.subspan(first, (quarter + 1) * points.size() / 4 - first)).y;
  };
  return {level(1) - level(0), level(2) - level(1), level(3) - level(2)};
}

std::optional<Rise> rise_after_bend(PointSpan points, double least_height, double run_length) {
  // What slows down is a cache that fills, unless it then keeps its pace for long.
  constexpr double least_pace_kept = 0.7;
  constexpr double least_share_after_slowing = 0.15;

  const auto bend = bend_in(points, fewest_in_a_rise - 1);
  const bool is_short = points.size() < 2 * fewest_samples;
  if (!bend || (*bend < fewest_samples && !is_short)) return std::nullopt;
  const double deviations = least_deviations * (is_short ? 4 : 1);  // a few points may lie close by chance
  const PointSpan before = points.first(*bend + 1);
  const PointSpan after = points.subspan(*bend);
  const Rise rise = rise_through(after);
  const double above_before = median_point(after.last(2)).y - median_point(before).y;
  const double height = std::min(rise.slope.value * rise.stretch.length(), above_before);
  if (height <= std::max(least_height, deviations * robust_scatter(before)) || !is_steady(after))
    return std::nullopt;
  const auto gains = gains_by_quarter(after);
  const bool slowed = fit_line(before).slope > rise.slope.value;
  const bool persists = gains[2] >= least_pace_kept * gains[0] &&
                        rise.stretch.length() >= least_share_after_slowing * run_length;
  return !slowed || persists ? std::optional(rise) : std::nullopt;
}

// From each trough to the next peak, where the series turns by more than `turn`.
std::vector<PointSpan> climbs_in(PointSpan points, double turn) {
  std::vector<PointSpan> climbs;
  std::size_t trough = 0;
  std::size_t peak = 0;
  const auto close = [&] {
    if (points[peak].y - points[trough].y > turn) climbs.push_back(points.subspan(trough, peak - trough + 1));
  };
  for (std::size_t index = 1; index < points.size(); ++index) {
    const double y = points[index].y;
    if (y > points[peak].y) peak = index;
    if (y > points[trough].y && y >= points[peak].y - turn) continue;
    close();
    trough = peak = index;
  }
  close();
  return climbs;
}

// The climbs between falls that are like the greatest.
std::vector<PointSpan> teeth_of(PointSpan points) {
  const double fall = greatest_fall(points);
  return fall > 0 ? climbs_in(points, fall / 3) : std::vector<PointSpan>();
}

// What was freed before it would hide it from a line through the last half.
std::optional<Rise> rise_after_fall(PointSpan points, double least_height) {
  constexpr double least_share = 0.1;
  const std::size_t top = before_greatest_fall(points);
  if (top == 0) return std::nullopt;
  const std::vector<PointSpan> teeth = teeth_of(points);
  const bool ends_in_tooth = !teeth.empty() && teeth.back().front().x > points[top].x;
  const PointSpan after = points.subspan(top);
  const double from = ends_in_tooth ? teeth.back().front().x : std::ranges::min(after, {}, &Point::y).x;
  const PointSpan last = inside(points, {from, points.back().x});
  if (last.size() < fewest_samples || !is_steady(last)) return std::nullopt;
  const Rise rise = rise_through(last);
  const bool is_clear = rise.height > std::max(least_height, 2 * least_deviations * jitter_of(points)) &&
                        rise.stretch.length() >= least_share * length_of(points);
  // Among several teeth, only one that goes well beyond the others.
  const bool is_new =
      teeth.size() < 3 ||
      points.back().y > highest_of(inside(points, {points.front().x, from})) + rise.height / 3;
  // Its first part alone can make it look steady.
  const PointSpan end = part_of(points, 0.75, 1, fewest_samples);
  const bool has_stopped = from < end.front().x && t_interval(fit_line(end)).high < rise.slope.value / 3;
  return is_clear && is_new && !has_stopped ? std::optional(rise) : std::nullopt;
}

}  // namespace

std::optional<Rise> closing_rise(PointSpan points, double least_height) {
  // An earlier bend can outweigh the last one, so the search narrows towards the end.
  for (const double from : {0.25, 0.5, 0.75}) {
    const PointSpan window = part_of(points, from, 1, 2 * fewest_samples);
    if (const auto rise = rise_after_bend(window, least_height, length_of(points))) return rise;
  }
  return rise_after_fall(points, least_height);
}

std::optional<Rise> rising_troughs(PointSpan points, double least_height) {
  constexpr double latest_share = 0.6;
  if (greatest_fall(points) <= least_height) return std::nullopt;  // dips too slight to hide a trend
  Points troughs;
  for (const PointSpan tooth : teeth_of(points)) troughs.push_back(tooth.front());
  if (troughs.empty() || troughs.back().x < std::lerp(points.front().x, points.back().x, latest_share))
    return std::nullopt;
  const double usual_climb = median_point(changes_in(points)).y;
  return rise_by_stairs(troughs,
                        std::max({least_height, least_deviations * jitter_of(points), 2 * usual_climb}));
}

std::optional<Rise> rise_by_stairs(PointSpan levels, double least_height) {
  if (levels.size() < fewest_in_a_rise) return std::nullopt;
  const PointSpan late = levels.last(std::max(fewest_in_a_rise, levels.size() / 2));
  const Rise rise = rise_through(late);
  const double least_gain = std::max(least_height, rise.height / static_cast<double>(late.size()) / 2);
  const auto stalls = [=](Point left, Point right) { return right.y - left.y <= least_gain; };
  return std::ranges::adjacent_find(late, stalls) == late.end() ? std::optional(rise) : std::nullopt;
}

bool has_levelled(PointSpan points) {
  constexpr double least_share = 0.1;
  const PointSpan late = part_of(points, late_window.from, late_window.to, fewest_samples);
  const auto bend = bend_in(late, fewest_in_a_rise - 1);
  if (!bend) return false;
  const PointSpan before = late.first(*bend + 1);
  const Rise after = rise_through(late.subspan(*bend));
  const double pace = fit_line(before).slope;
  return after.stretch.length() >= least_share * length_of(points) &&
         std::abs(after.height) < pace * after.stretch.length() / 5 &&
         pace * after.stretch.length() > 2 * least_deviations * robust_scatter(before);
}

std::optional<Rise> fatal_rise(PointSpan points, double least_height) {
  constexpr double foot_share = 0.02;
  constexpr double least_new_share = 1.0 / 3;
  const double usual = median_point(floors(points, 2 * fewest_samples)).y;
  const double height = points.back().y - usual;
  if (height <= least_height) return std::nullopt;
  std::size_t foot = points.size() - 1;
  while (foot > 0 && points[foot].y > usual + foot_share * height) --foot;
  if (points.back().y - highest_of(points.first(foot + 1)) < least_new_share * height) return std::nullopt;
  return rise_through(points.subspan(foot));
}

std::optional<Rise> take_off(PointSpan points, double least_height) {
  const double least_gain = std::max(least_height / 2, least_deviations * jitter_of(points));
  const std::size_t last = points.size() - 1;
  for (std::size_t stride = 1; stride == 1 || 20 * stride <= last; stride *= 2) {
    const double middle = points[last - stride].y;
    if (points[last].y - middle <= least_gain || middle - points[last - 2 * stride].y <= least_gain) continue;
    const PointSpan earlier = part_of(points.first(last - 2 * stride + 1), warmup_window.to, 1, 1);
    if (points[last].y > highest_of(earlier) + least_gain) return rise_through(points.last(2 * stride + 1));
  }
  const double highest = highest_of(points.first(last));
  const bool has_doubled = highest > 0 && points[last].y > 2 * highest + least_height;
  return has_doubled ? std::optional(rise_through(points.last(2))) : std::nullopt;
}

bool is_gradual(PointSpan points) {
  const double half = (points.back().y - points.front().y) / 2;
  return std::ranges::adjacent_find(
             points, [=](Point left, Point right) { return right.y - left.y >= half; }) == points.end();
}

bool is_steady(PointSpan points) {
  constexpr double least_share_of_a_gain = 0.1;
  if (points.size() < fewest_in_a_rise || !is_gradual(points)) return false;
  const auto gains = gains_by_quarter(points);
  const double all = gains[0] + gains[1] + gains[2];
  return std::ranges::min(gains) > least_share_of_a_gain * all &&
         all > least_deviations / 2 * robust_scatter(points);
}

double length_of_climb(PointSpan climb) {
  // The last time, since a temporary may be there earlier.
  const auto passes = [&](double share) {
    const double level = std::lerp(climb.front().y, climb.back().y, share);
    const auto below =
        std::ranges::find_if(climb.rbegin(), climb.rend(), [=](Point point) { return point.y < level; });
    if (below == climb.rbegin() || below == climb.rend()) return climb.back().x;
    const Point above = *std::prev(below);
    return std::lerp(below->x, above.x, (level - below->y) / (above.y - below->y));
  };
  return 2 * (passes(0.75) - passes(0.25));
}

std::size_t before_greatest_fall(PointSpan points) {
  constexpr double top_share = 0.05;
  double highest = points.front().y;
  double fall = 0;
  std::size_t bottom = 0;
  for (std::size_t index = 0; index < points.size(); ++index) {
    highest = std::max(highest, points[index].y);
    if (highest - points[index].y <= fall) continue;
    fall = highest - points[index].y;
    bottom = index;
  }
  std::size_t top = bottom;
  while (points[top].y < points[bottom].y + (1 - top_share) * fall) --top;
  return top;
}

double greatest_fall(PointSpan points) {
  const PointSpan from_top = points.subspan(before_greatest_fall(points));
  return from_top.front().y - lowest_of(from_top);
}

bool recurs(const Rise& rise, PointSpan points) {
  constexpr double most_pace_ratio = 4;
  const double turn = rise.height / 3;
  const double top = value_at(points, rise.stretch.to);
  const double middle = std::midpoint(rise.stretch.from, rise.stretch.to);
  const std::vector<PointSpan> climbs = climbs_in(points, turn);
  const auto is_within = [&](PointSpan climb) {
    return climb.back().x > middle && climb.front().x < rise.stretch.to;
  };
  if (std::ranges::count_if(climbs, is_within) != 1) return false;
  const PointSpan own = *std::ranges::find_if(climbs, is_within);
  return std::ranges::any_of(climbs, [&](PointSpan other) {
    const double ratio = (other.back().y - other.front().y) / length_of_climb(other) / rise.slope.value;
    const bool follows = other.front().x > own.front().x;
    const PointSpan earlier = follows ? own : other;
    const double restart = (follows ? other : own).front().y;
    // By the median too, since the fall after a temporary gives back nothing of what lies beneath it.
    const bool was_given_back = earlier.back().y - restart > 2 * turn && restart < median_point(earlier).y;
    const bool is_like = was_given_back && (follows || other.back().y >= top - turn);
    return !is_within(other) && is_like && ratio < most_pace_ratio && ratio > 1 / most_pace_ratio;
  });
}

}  // namespace memslope
