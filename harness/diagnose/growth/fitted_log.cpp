#include "diagnose/growth/fitted_log.h"

#include <fmt/format.h>

#include "base/names.h"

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

Result fit_log_series(LogSeries& log) {
  const double least_rise = log.is_resident ? resident_rise : 0;
  const double length = log.points.back().x - log.points.front().x;
  Series series{fit_verdict(log.points, {least_rise, 2 * least_rise, shortest_rise_share * length}), log.unit,
                thin(log.points, recorded_samples)};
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

std::vector<Result> fit_log(std::vector<LogSeries> log) {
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
    results.push_back(fit_log_series(series));
    if (log.size() > 1) results.back().id += "/" + series.name;
  }
  std::ranges::stable_partition(results,
                                [](const Result& result) { return result.judged.trend == Trend::growing; });
  return results;
}

}  // namespace memslope
