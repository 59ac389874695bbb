#include "analysis/fitted_log.h"

#include <fmt/format.h>

namespace memslope {
namespace {

Result fit_log_series(const LogSeries& log) {
  const double least_rise = log.is_resident ? resident_rise : 0;
  const double length = log.points.back().x - log.points.front().x;
  const Series series{fit_course(log.points, {least_rise, 2 * least_rise, shortest_rise_share * length}),
                      log.unit, thin(log.points, recorded_samples)};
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
