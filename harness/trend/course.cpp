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

void count_as_doubt(Course& course, const Rise& rise) {
  const bool is_part_of_one = course.trend == Trend::inconclusive && course.passing &&
                              course.passing->stretch.to > rise.stretch.from &&
                              course.passing->height > rise.height;
  if (course.trend == Trend::growing || is_part_of_one) return;
  course.trend = Trend::inconclusive;
  course.passing = rise;
}

void take_trend(Course& course, const Fit& fit) {
  course.trend = fit.trend;
  course.slope = fit.slope;
  course.detectable_slope = fit.detectable_slope;
}

Course lasting_trend(PointSpan points, const Terms& terms) {
  Course course{fit_trend(points, terms.least_rise)};
  if (!course.slope) return course;
  const Points lasting = without_temporaries(points, terms.least_height);
  if (lasting.size() < points.size() && lasting.size() >= fewest_samples)
    take_trend(course, fit_trend(lasting, terms.least_rise));
  return course;
}

Rise late_half_of(PointSpan points, const Interval& slope) {
  const PointSpan late = part_of(points, late_window.from, late_window.to, 2);
  const double height = std::min(slope.value * length_of(late), late.back().y - lowest_of(late));
  return {{late.front().x, late.back().x}, height, slope};
}

// Two teeth may be two epochs, or a leak and a restart.
void doubt_last_tooth(Course& course, PointSpan points) {
  if (course.trend != Trend::growing) return;
  const Rise tooth = late_half_of(points, *course.slope);
  if (!recurs(tooth, points)) return;
  course.trend = Trend::inconclusive;
  course.judged = tooth.stretch;
  course.passing = tooth;
}

void count_closing_rise(Course& course, PointSpan points, const Terms& terms) {
  const auto rise = closing_rise(without_temporaries(points, terms.least_height), terms.least_height);
  if (!rise || (course.trend == Trend::growing && rise->slope.low < much_steeper * course.slope->value))
    return;
  const bool lasts = length_of_climb(inside(points, rise->stretch)) >= terms.shortest_rise;
  const bool is_tooth = recurs(*rise, points);
  if (is_tooth && course.trend != Trend::growing) return;
  if (is_tooth || (!lasts && terms.finish == Finish::clean)) {
    // It may have passed for growth, or hidden some.
    take_trend(course, lasting_trend(inside(points, {points.front().x, rise->stretch.from}), terms));
    if (!is_tooth) course.passing = rise;
  } else if (lasts) {
    count_as_growth(course, *rise);
  } else {
    count_as_doubt(course, *rise);
  }
}

// What ends in a fall, and not on a level, has not been seen to stop.
void count_released_rise(Course& course, PointSpan points, const Terms& terms) {
  const std::size_t top = before_greatest_fall(points);
  if (top + 1 < fewest_samples) return;
  const PointSpan before = points.first(top + 1);
  const double fall = greatest_fall(points);
  Course until_then = lasting_trend(before, terms);
  count_closing_rise(until_then, before, {terms.least_rise, terms.least_height});
  if (until_then.trend != Trend::growing) return;

  const Interval slope = *until_then.slope;
  const double longest = until_then.judged ? until_then.judged->length() : length_of(before);
  const double length = std::min(fall / slope.value, longest);
  const Rise rise{{points[top].x - length, points[top].x}, slope.value * length, slope};
  const double share = length / length_of(points);
  if (rise.height <= terms.least_height || share < shortest_rise_share ||
      !is_steady(inside(points, rise.stretch)) || recurs(rise, points))
    return;
  if (share >= least_released_share && length >= terms.shortest_rise) {
    count_as_growth(course, rise);
    course.released = points.back().y < points[top].y - fall / 2;
    return;
  }
  course.passing = rise;
  Points rest(points.begin(), points.end());
  std::erase_if(rest, [&](Point point) { return point.x > rise.stretch.from && point.x <= rise.stretch.to; });
  if (course.trend == Trend::inconclusive) take_trend(course, fit_trend(rest, terms.least_rise));
}

// The very end, which any thinning would blur.
void weigh_last_points(Course& course, PointSpan points, const Terms& terms) {
  const bool grows = course.trend == Trend::growing && !course.released;
  if (const auto rise = terms.finish == Finish::open ? take_off(points, terms.least_height) : std::nullopt)
    count_as_doubt(course, *rise);
  const auto rise = terms.finish == Finish::death ? fatal_rise(points, terms.least_height) : std::nullopt;
  if (!rise || (grows && rise->slope.low < much_steeper * course.slope->value)) return;
  if (is_gradual(inside(points, rise->stretch))) {
    count_as_growth(course, *rise);
  } else {
    count_as_doubt(course, *rise);
  }
}

// A cycle and its sampling beat against each other, which makes a slope. Real growth lifts the troughs.
void discount_beats(Course& course, PointSpan points) {
  if (course.judged ||
      (course.trend != Trend::growing && (course.trend != Trend::inconclusive || course.passing)))
    return;
  const PointSpan late = part_of(points, late_window.from, late_window.to, fewest_samples);
  const double quarters_rise = course.slope->value * length_of(points) / 4;
  if (greatest_fall(late) < 2 * quarters_rise) return;
  // A trough is missed by as much as a tooth climbs between two samples.
  const double usual_climb = median_point(changes_in(late)).y;
  const auto trough = [&](double from) { return lowest_of(part_of(points, from, from + 0.24, 1)); };
  const double lift = std::min(trough(0.74) - trough(0.5), trough(0.74) - trough(0.26));
  if (lift > std::max(quarters_rise / 3, 2 * usual_climb)) return;
  course.trend = Trend::flat;
  course.detectable_slope = std::max(course.detectable_slope, 2 * course.slope->value);
}

Course course_of(PointSpan points, const Terms& terms) {
  Course course = lasting_trend(points, terms);
  if (!course.slope) return course;
  const Points searched = condense(points, most_searched);
  if (const auto rise =
          course.trend != Trend::growing ? rising_troughs(searched, terms.least_height) : std::nullopt)
    count_as_growth(course, *rise);
  if (!course.judged) doubt_last_tooth(course, searched);
  if (course.judged) return course;
  if (course.trend == Trend::growing && terms.ends_at_work && has_levelled(searched))
    course.trend = Trend::levels_off;
  count_closing_rise(course, searched, terms);
  if (course.trend != Trend::growing && !course.passing) count_released_rise(course, searched, terms);
  return course;
}

}  // namespace

void count_as_growth(Course& course, const Rise& rise) {
  course.trend = Trend::growing;
  course.slope = rise.slope;
  course.judged = rise.stretch;
  course.released = false;
  course.passing.reset();
  course.detectable_slope = std::min(course.detectable_slope, rise.slope.value);
}

Course fit_course(PointSpan points, const Terms& terms) {
  Course course = course_of(points, terms);
  if (course.slope) weigh_last_points(course, points, terms);
  return course;
}

Course fit_floor(PointSpan points, const Terms& terms) {
  constexpr std::size_t finest = 256;
  Course course = course_of(floors(points, finest), terms);
  if (!course.slope) return course;
  // A bucket must span a step for its floor to be free of temporaries, and the least noise shows which does.
  constexpr double much_quieter = 3;
  for (const std::size_t buckets : {96U, 48U, 24U}) {
    if (course.judged) break;
    Course coarse = course_of(floors(points, buckets), terms);
    const bool is_quieter = coarse.slope && much_quieter * coarse.detectable_slope < course.detectable_slope;
    const bool shows_rise =
        coarse.judged && coarse.trend == Trend::growing &&
        !recurs({*coarse.judged, coarse.slope->value * coarse.judged->length(), *coarse.slope}, points);
    if (coarse.judged ? !shows_rise : !is_quieter) continue;
    if (!coarse.passing && coarse.trend != Trend::growing) coarse.passing = course.passing;
    course = coarse;
  }
  discount_beats(course, points);
  weigh_last_points(course, points, terms);
  return course;
}

}  // namespace memslope
