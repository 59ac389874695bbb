#include "diagnose/growth/verdict.h"

#include "diagnose/growth/forecast.h"

namespace memslope {
namespace {

// The steepest growth in bytes, in any layer or total. By step, a rise that was given back counts too: one
// test of many may leak. A bound of zero forbids just what is reported as growth, also of a count.
Check check_slope(const Observation& observed, const std::vector<Finding>& findings, Trend trend,
                  double max_slope) {
  Check check{.figure = Figure::slope, .bound = {.max = max_slope}};
  const auto consider = [&](Layer layer, double slope) {
    if ((traits_of(layer).unit != Unit::bytes && max_slope > 0) || check.value >= slope) return;
    check.series = SeriesKey{layer};
    check.value = slope;
  };
  for (const Finding& finding : findings) consider(finding.layer, finding.slope.value);
  const auto consider_transient = [&](const SeriesByLayer& layers) {
    for (const auto& [layer, series] : layers) {
      if (observed.axis == Axis::step && traits_of(layer).kind == LayerKind::live && series.transient_rise)
        consider(layer, series.transient_rise->slope.value);
    }
  };
  if (max_slope > 0) {
    for (const Layer layer : {Layer::footprint, Layer::rss, Layer::device}) {
      if (grows(observed.find(layer))) consider(layer, slope_of(observed.find(layer)));
    }
    consider_transient(observed.series);
    for (const Process& process : observed.processes) {
      if (!process.is_judged_alone()) consider_transient(process.series);
    }
  }
  if (trend == Trend::inconclusive) check.status = Status::error;
  if (check.value > max_slope) check.status = Status::fail;
  return check;
}

Check check_peak(double peak, double max_peak) {
  return {.series = SeriesKey{Layer::footprint},
          .figure = Figure::peak,
          .bound = {.max = max_peak},
          .value = peak,
          .status = peak > max_peak ? Status::fail : Status::pass};
}

// "Flat" is a claim about the whole run and the whole tree.
bool is_in_doubt(const Observation& observed, Rules rules) {
  const auto is_unsettled = [](const auto& entry) {
    const LayerKind kind = traits_of(entry.first).kind;
    return (kind == LayerKind::live || kind == LayerKind::total) && entry.second.more_needed > 0;
  };
  const auto was_noted = [&](Caveat caveat) { return has(observed.caveats, caveat); };
  const bool missed_some = std::ranges::any_of(
      std::array{Caveat::left_running, Caveat::rose_before_idling, Caveat::device_memory_lost}, was_noted);
  return observed.ran_out() || (missed_some && rules.has(Rule::not_all_seen)) ||
         std::ranges::any_of(observed.series, is_unsettled);
}

Status status_for(const Judgement& judged, bool matters, const Ending& ending) {
  std::vector<Status> statuses;
  for (const Check& check : judged.checks) statuses.push_back(check.status);
  if (judged.checks.empty() && matters) statuses.push_back(Status::fail);
  if (judged.checks.empty() && judged.trend == Trend::inconclusive) statuses.push_back(Status::error);
  if (has(statuses, Status::fail)) return Status::fail;
  return has(statuses, Status::error) || has_failed(ending) ? Status::error : Status::pass;
}

}  // namespace

Judgement judge(const WatchedRun& run, const Observation& observed, const std::vector<Finding>& findings,
                Rules rules) {
  if (observed.obstacle || observed.ending.kind == Ending::Kind::not_started) return {};
  Judgement judged = judge_growth(observed);
  const bool is_too_short = judged.trend == Trend::inconclusive ||
                            (observed.main_series() != nullptr && !observed.main_series()->slope);
  for (const Finding& finding : findings) {
    judged.trend = Trend::growing;
    if (traits_of(finding.layer).kind == LayerKind::live) add_once(judged.growing_layers, finding.layer);
  }
  // Growth is negligible only if no other can hide beside it.
  const bool matters = judged.trend == Trend::growing && (findings.empty() || !findings.front().negligible);
  if (!matters && (is_too_short || is_in_doubt(observed, rules))) judged.trend = Trend::inconclusive;
  if (run.max_slope) judged.checks.push_back(check_slope(observed, findings, judged.trend, *run.max_slope));
  if (run.max_peak) judged.checks.push_back(check_peak(observed.peak_footprint, *run.max_peak));
  if (const auto forecasts = forecasts_for(observed, findings, run.memory_limit); !forecasts.empty()) {
    judged.forecast = forecasts.front();
    judged.later_forecasts.assign(forecasts.begin() + 1, forecasts.end());
  }
  judged.status = status_for(judged, matters, observed.ending);
  return judged;
}

bool has_failed(const Ending& ending) {
  return !ending.is_clean() && ending.kind != Ending::Kind::interrupted &&
         ending.kind != Ending::Kind::timed_out && ending.kind != Ending::Kind::running;
}

}  // namespace memslope
