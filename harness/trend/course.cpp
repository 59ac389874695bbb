#include "trend/course.h"

#include <algorithm>

#include "trend/clean.h"

namespace memslope {
namespace {

constexpr std::size_t most_searched = 1024;
// A late rise gives the slope if it is surely this much steeper than the last half.
constexpr double much_steeper = 1.1;
// Of the run: a rise that is given back once is growth from this share on.
constexpr double least_released_share = 0.4;

void count_as_doubt(TrendVerdict& verdict, const Rise& rise) {
  const bool is_part_of_one = verdict.trend == Trend::inconclusive && verdict.transient_rise &&
                              verdict.transient_rise->stretch.to > rise.stretch.from &&
                              verdict.transient_rise->height > rise.height;
  if (verdict.trend == Trend::growing || is_part_of_one) return;
  verdict.trend = Trend::inconclusive;
  verdict.transient_rise = rise;
}

void take_trend(TrendVerdict& verdict, const Fit& fit) {
  verdict.trend = fit.trend;
  verdict.slope = fit.slope;
  verdict.detectable_slope = fit.detectable_slope;
}

TrendVerdict lasting_trend(PointSpan points, const TrendThresholds& thresholds) {
  TrendVerdict verdict{fit_trend(points, thresholds.least_rise)};
  if (!verdict.slope) return verdict;
  const Points lasting = without_temporaries(points, thresholds.least_height);
  if (lasting.size() < points.size() && lasting.size() >= fewest_samples)
    take_trend(verdict, fit_trend(lasting, thresholds.least_rise));
  return verdict;
}

Rise late_half_of(PointSpan points, const Interval& slope) {
  const PointSpan late = part_of(points, late_window.from, late_window.to, 2);
  const double height = std::min(slope.value * length_of(late), late.back().y - lowest_of(late));
  return {{late.front().x, late.back().x}, height, slope};
}

// Two teeth may be two epochs, or a leak and a restart.
void doubt_last_tooth(TrendVerdict& verdict, PointSpan points) {
  if (verdict.trend != Trend::growing) return;
  const Rise tooth = late_half_of(points, *verdict.slope);
  if (!recurs(tooth, points)) return;
  verdict.trend = Trend::inconclusive;
  verdict.judged = tooth.stretch;
  verdict.transient_rise = tooth;
}

void count_closing_rise(TrendVerdict& verdict, PointSpan points, const TrendThresholds& thresholds) {
  const auto rise =
      closing_rise(without_temporaries(points, thresholds.least_height), thresholds.least_height);
  if (!rise || (verdict.trend == Trend::growing && rise->slope.low < much_steeper * verdict.slope->value))
    return;
  const bool lasts = length_of_climb(inside(points, rise->stretch)) >= thresholds.shortest_rise;
  const bool is_tooth = recurs(*rise, points);
  if (is_tooth && verdict.trend != Trend::growing) return;
  if (is_tooth || (!lasts && thresholds.finish == Finish::clean)) {
    // It may have passed for growth, or hidden some.
    take_trend(verdict, lasting_trend(inside(points, {points.front().x, rise->stretch.from}), thresholds));
    if (!is_tooth) verdict.transient_rise = rise;
  } else if (lasts) {
    count_as_growth(verdict, *rise);
  } else {
    count_as_doubt(verdict, *rise);
  }
}

// What ends in a fall, and not on a level, has not been seen to stop.
void count_released_rise(TrendVerdict& verdict, PointSpan points, const TrendThresholds& thresholds) {
  const std::size_t top = before_greatest_fall(points);
  if (top + 1 < fewest_samples) return;
  const PointSpan before = points.first(top + 1);
  const double fall = greatest_fall(points);
  TrendVerdict until_then = lasting_trend(before, thresholds);
  count_closing_rise(until_then, before, {thresholds.least_rise, thresholds.least_height});
  if (until_then.trend != Trend::growing) return;

  const Interval slope = *until_then.slope;
  const double longest = until_then.judged ? until_then.judged->length() : length_of(before);
  const double length = std::min(fall / slope.value, longest);
  const Rise rise{{points[top].x - length, points[top].x}, slope.value * length, slope};
  const double share = length / length_of(points);
  if (rise.height <= thresholds.least_height || share < shortest_rise_share ||
      !is_steady(inside(points, rise.stretch)) || recurs(rise, points))
    return;
  if (share >= least_released_share && length >= thresholds.shortest_rise) {
    count_as_growth(verdict, rise);
    verdict.released = points.back().y < points[top].y - fall / 2;
    return;
  }
  verdict.transient_rise = rise;
  Points rest(points.begin(), points.end());
  std::erase_if(rest, [&](Point point) { return point.x > rise.stretch.from && point.x <= rise.stretch.to; });
  if (verdict.trend == Trend::inconclusive) take_trend(verdict, fit_trend(rest, thresholds.least_rise));
}

// The very end, which any thinning would blur.
void weigh_last_points(TrendVerdict& verdict, PointSpan points, const TrendThresholds& thresholds) {
  const bool grows = verdict.trend == Trend::growing && !verdict.released;
  if (const auto rise =
          thresholds.finish == Finish::open ? take_off(points, thresholds.least_height) : std::nullopt)
    count_as_doubt(verdict, *rise);
  const auto rise =
      thresholds.finish == Finish::death ? fatal_rise(points, thresholds.least_height) : std::nullopt;
  if (!rise || (grows && rise->slope.low < much_steeper * verdict.slope->value)) return;
  if (is_gradual(inside(points, rise->stretch))) {
    count_as_growth(verdict, *rise);
  } else {
    count_as_doubt(verdict, *rise);
  }
}

// A cycle and its sampling beat against each other, which makes a slope. Real growth lifts the troughs.
void discount_beats(TrendVerdict& verdict, PointSpan points) {
  if (verdict.judged ||
      (verdict.trend != Trend::growing && (verdict.trend != Trend::inconclusive || verdict.transient_rise)))
    return;
  const PointSpan late = part_of(points, late_window.from, late_window.to, fewest_samples);
  const double quarters_rise = verdict.slope->value * length_of(points) / 4;
  if (greatest_fall(late) < 2 * quarters_rise) return;
  // A trough is missed by as much as a tooth climbs between two samples.
  const double usual_climb = median_point(changes_in(late)).y;
  const auto trough = [&](double from) { return lowest_of(part_of(points, from, from + 0.24, 1)); };
  const double lift = std::min(trough(0.74) - trough(0.5), trough(0.74) - trough(0.26));
  if (lift > std::max(quarters_rise / 3, 2 * usual_climb)) return;
  verdict.trend = Trend::flat;
  verdict.detectable_slope = std::max(verdict.detectable_slope, 2 * verdict.slope->value);
}

TrendVerdict verdict_for(PointSpan points, const TrendThresholds& thresholds) {
  TrendVerdict verdict = lasting_trend(points, thresholds);
  if (!verdict.slope) return verdict;
  const Points searched = condense(points, most_searched);
  if (const auto rise =
          verdict.trend != Trend::growing ? rising_troughs(searched, thresholds.least_height) : std::nullopt)
    count_as_growth(verdict, *rise);
  if (!verdict.judged) doubt_last_tooth(verdict, searched);
  if (verdict.judged) return verdict;
  if (verdict.trend == Trend::growing && thresholds.ends_at_work && has_levelled(searched))
    verdict.trend = Trend::levels_off;
  count_closing_rise(verdict, searched, thresholds);
  if (verdict.trend != Trend::growing && !verdict.transient_rise)
    count_released_rise(verdict, searched, thresholds);
  return verdict;
}

}  // namespace

void count_as_growth(TrendVerdict& verdict, const Rise& rise) {
  verdict.trend = Trend::growing;
  verdict.slope = rise.slope;
  verdict.judged = rise.stretch;
  verdict.released = false;
  verdict.transient_rise.reset();
  verdict.detectable_slope = std::min(verdict.detectable_slope, rise.slope.value);
}

TrendVerdict fit_verdict(PointSpan points, const TrendThresholds& thresholds) {
  TrendVerdict verdict = verdict_for(points, thresholds);
  if (verdict.slope) weigh_last_points(verdict, points, thresholds);
  return verdict;
}

TrendVerdict fit_floor(PointSpan points, const TrendThresholds& thresholds) {
  constexpr std::size_t finest = 256;
  TrendVerdict verdict = verdict_for(floors(points, finest), thresholds);
  if (!verdict.slope) return verdict;
  // A bucket must span a step for its floor to be free of temporaries, and the least noise shows which does.
  constexpr double much_quieter = 3;
  for (const std::size_t buckets : {96U, 48U, 24U}) {
    if (verdict.judged) break;
    TrendVerdict coarse = verdict_for(floors(points, buckets), thresholds);
    const bool is_quieter = coarse.slope && much_quieter * coarse.detectable_slope < verdict.detectable_slope;
    const bool shows_rise =
        coarse.judged && coarse.trend == Trend::growing &&
        !recurs({*coarse.judged, coarse.slope->value * coarse.judged->length(), *coarse.slope}, points);
    if (coarse.judged ? !shows_rise : !is_quieter) continue;
    if (!coarse.transient_rise && coarse.trend != Trend::growing)
      coarse.transient_rise = verdict.transient_rise;
    verdict = coarse;
  }
  discount_beats(verdict, points);
  weigh_last_points(verdict, points, thresholds);
  return verdict;
}

}  // namespace memslope
