#include "trend/trend.h"

#include <algorithm>
#include <cmath>

#include "trend/clean.h"
#include "trend/line.h"

namespace memslope {
namespace {

// Nominal one-sided probabilities. The calibration benchmark measures the real error rates.
constexpr double growth_probability = 0.0001;
constexpr double suspicion_probability = 0.002;
constexpr double jump_standard_errors = 4;

constexpr std::size_t fewest_late_samples = 6;
constexpr std::size_t fewest_for_a_line = 3;
constexpr std::size_t most_points = 768;

// A slope that many standard errors beyond the critical value is found 98 times in 100.
constexpr double power_standard_errors = 2;
// Growth has stopped when the last quarter is clearly this many times less steep than the last half.
constexpr double stopping_ratio = 3;
// A jump stands alone when allowing for it makes the noise this many times smaller.
constexpr double lone_jump_ratio = 3;
// In standard deviations of the noise: the least rise after warm-up, and the least jump, that is not flat.
constexpr double least_rise_deviations = 4;
constexpr double least_jump_deviations = 5;

constexpr Window after_warmup_window{warmup_window.to, 0.15};
constexpr Window cycle_window{0.25, 1};  // wider than the late one, so that a cycle shows more often
constexpr Window last_quarter{0.75, 1};

PointSpan within(PointSpan points, Window window, std::size_t at_least) {
  return part_of(points, window.from, window.to, at_least);
}

Points cleaned_late_half(PointSpan points) {
  const Points recent = condense(within(points, cycle_window, fewest_late_samples), most_points);
  const double from = within(points, late_window, fewest_late_samples).front().x;
  const auto count = std::ranges::count_if(recent, [=](Point point) { return point.x >= from; });
  return seasonally_adjusted(hampel_filtered(recent),
                             std::max(static_cast<std::size_t>(count), fewest_late_samples));
}

bool passes_t_test(const Line& line, double probability, double least_slope) {
  return line.slope > least_slope && line.slope > critical_t(line.freedom, probability) * line.slope_error;
}

// The line that allows for one upward jump, if there clearly is one.
std::optional<Line> line_with_change_point(PointSpan points) {
  const auto index = least_squares_change_point(points);
  if (!index) return std::nullopt;
  const Line line = fit_line(points, *index);
  // The best of many places looks good by chance in a short series.
  const double needed = std::max(jump_standard_errors, critical_t(line.freedom, suspicion_probability));
  return line.jump > needed * line.jump_error ? std::optional(line) : std::nullopt;
}

bool has_stopped(PointSpan late, double slope) {
  return t_interval(fit_line(within(late, late_window, fewest_for_a_line))).high < slope / stopping_ratio;
}

}  // namespace

Fit fit_trend(PointSpan points, double least_rise) {
  Fit fit;
  if (!points.empty()) fit.peak = highest_of(points);
  if (points.size() < fewest_samples) return fit;

  const double after_warmup = median_point(within(points, after_warmup_window, 1)).y;
  fit.warmup = after_warmup - points.front().y;
  fit.early_slope =
      fit_line(condense(within(points.subspan(1), early_window, fewest_for_a_line), most_points)).slope;

  const Points late = cleaned_late_half(points);
  const double least_slope = least_rise / (late.back().x - late.front().x);
  const Line plain = fit_line(late);
  const auto jumping = line_with_change_point(late);
  // One jump is not growth, so the verdict rests on what is left beside it.
  const Line judged = jumping.value_or(plain);
  const bool grows = passes_t_test(judged, growth_probability, least_slope);
  // Where the jump is one stair among others, it belongs in the slope.
  const bool lone_jump = jumping && (!grows || jumping->noise < plain.noise / lone_jump_ratio);
  const Line reported = lone_jump ? judged : plain;
  fit.slope = t_interval(reported);
  const double errors_to_be_found = critical_t(judged.freedom, growth_probability) + power_standard_errors;
  fit.detectable_slope = std::max(least_slope, errors_to_be_found * judged.slope_error);

  if (passes_t_test(judged, suspicion_probability, least_slope)) {
    if (has_stopped(late, judged.slope)) {
      fit.trend = Trend::levels_off;
    } else if (grows) {
      fit.trend = Trend::growing;
    }
    return fit;
  }
  const PointSpan raw_end = within(points, last_quarter, fewest_for_a_line);
  const double scatter = fit_line(condense(raw_end, most_points)).noise;
  // A rise that goes on too slowly to count has not stopped either.
  const Point end = median_point(raw_end);
  const double creep = std::clamp(judged.slope, 0.0, least_slope) * (end.x - points.front().x);
  const bool rose = end.y - after_warmup - creep > std::max(least_rise, least_rise_deviations * scatter);
  const bool jumped = jumping && jumping->jump > std::max(least_rise, least_jump_deviations * jumping->noise);
  fit.trend = rose || jumped ? Trend::levels_off : Trend::flat;
  return fit;
}

}  // namespace memslope
