#include "diagnose/growth/fitted_log.h"

#include <fmt/format.h>

#include "base/names.h"
#include "diagnose/growth/kept.h"
#include "diagnose/growth/series_verdict.h"

namespace memslope {
namespace {

// Values that never change their last digit fit a line exactly, and yet a rise of less than that digit is
// hidden.
void allow_for_rounding(Series& series, LogSeries& log) {
  if (!series.slope) return;
  const double hidden = log.resolution / series.judged.value_or(last_half_of(log.points)).length();
  if (series.trend != Trend::growing && hidden > series.detectable_slope) {
    log.notes.push_back(fmt::format("The values are rounded to {}, which hides growth of up to {} a {}.",
                                    format_amount(log.resolution, log.unit), format_amount(hidden, log.unit),
                                    name_of(log.axis)));
  }
  series.detectable_slope = std::max(series.detectable_slope, hidden);
  series.slope->low = std::min(series.slope->low, series.slope->value - hidden);
  series.slope->high = std::max(series.slope->high, series.slope->value + hidden);
}

// A regression sees a slope far below the noise, and gives a narrower interval. It holds only where the falls
// are noise: it would take one long tooth for a trend.
void refine(TrendVerdict& verdict, const Fit& plain, PointSpan points, double noise, Rules rules) {
  if (!verdict.slope || verdict.released) return;
  const double slope = plain.slope->value;
  const bool is_growing = verdict.trend == Trend::growing;
  const bool agrees = is_growing == (plain.trend == Trend::growing) && plain.trend != Trend::inconclusive &&
                      slope <= verdict.slope->high && (slope >= verdict.slope->low || !is_growing);
  const Kept kept(points);
  double fall = 0;
  for (const Point point : points) fall = std::max(fall, point.y - kept.at(point.x));
  const bool is_noise = fall < 2 * noise;
  const bool is_in_doubt = verdict.more_needed > 0;
  const bool settles = is_in_doubt ? plain.trend == Trend::growing && verdict.slope->value > slope / 2
                                   : is_noise && slope <= verdict.slope->high;
  if (is_in_doubt || !agrees) {
    if (is_growing || !settles || !rules.has(Rule::regression)) return;
    verdict.trend = plain.trend;
    verdict.transient_rise.reset();
    verdict.more_needed = 0;
    verdict.detectable_slope = plain.trend == Trend::growing
                                   ? std::min(plain.detectable_slope, slope)
                                   : std::max(plain.detectable_slope, verdict.detectable_slope);
  }
  if (verdict.trend == Trend::inconclusive) verdict.more_needed = length_of(points);
  verdict.slope = plain.slope;
  verdict.judged.reset();
}

Result fit_log_series(LogSeries& log, Rules rules) {
  const double least_rise = log.is_resident ? resident_rise : 0;
  const double length = length_of(log.points);
  // A log has no temporaries within a step, so whatever moves it from one value to the next is noise.
  const double noise =
      log.points.size() < fewest_samples
          ? 0
          : limits::noise_factor *
                robust_scatter(changes_in(part_of(log.points, late_window.from, 1, fewest_samples)));
  Series series{verdict_for(log.points, {.least_rise = least_rise,
                                         .large_rise = log.is_resident ? limits::large_rise : 0,
                                         .noise = noise,
                                         .plateau_share = limits::finale_share,
                                         .rules = rules}),
                log.unit, thin(log.points, recorded_samples)};
  const Fit plain = fit_trend(log.points, least_rise);
  refine(series, plain, log.points, noise, rules);
  series.early_slope = plain.early_slope;
  series.warmup = plain.warmup;
  series.peak = plain.peak;
  allow_for_rounding(series, log);
  Result result{.id = "log",
                .subject = FittedLog{log.name, log.points.size(), log.notes},
                .observed = {.axis = log.axis, .length = length, .series = {{Layer::log, series}}}};
  result.judged = judge_growth(result.observed);
  if (result.judged.trend != Trend::inconclusive)
    result.judged.status = result.judged.trend == Trend::growing ? Status::fail : Status::pass;
  return result;
}

}  // namespace

std::vector<Result> fit_log(std::vector<LogSeries> log, Rules rules) {
  const auto length = [](const LogSeries& series) { return series.points.size(); };
  const std::string longest = std::ranges::max_element(log, {}, length)->name;
  const std::size_t too_short = std::erase_if(log, [&](const LogSeries& series) {
    return length(series) < fewest_samples && series.name != longest;
  });
  std::vector<Result> results;
  for (LogSeries& series : log) {
    if (too_short > 0)
      series.notes.push_back(
          fmt::format("Series left out for having under {} values: {}.", fewest_samples, too_short));
    results.push_back(fit_log_series(series, rules));
    if (log.size() > 1) results.back().id += "/" + series.name;
  }
  std::ranges::stable_partition(results,
                                [](const Result& result) { return result.judged.trend == Trend::growing; });
  return results;
}

}  // namespace memslope
