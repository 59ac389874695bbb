#include "history/watched_runs.h"

#include "diagnose/growth/significance.h"
#include "diagnose/growth/verdict.h"
#include "record/nodes.h"

namespace memslope {
namespace {

using Reason = RunChange::Reason;

// A total includes its layers. A run that does not grow may hide as much as it could not have detected in the
// layers that grow in `other`.
Interval rate_of(const Result& run, const Result& other, Axis axis) {
  Interval layers;
  Interval total;
  // The first release's records have growing layers, and no findings.
  std::vector<Finding> findings = run.findings;
  for (const Layer layer : findings.empty() ? run.judged.growing_layers : std::vector<Layer>()) {
    if (const Series* series = run.observed.find(layer); grows(series))
      findings.push_back({layer, *series->slope});
  }
  for (const Finding& finding : findings) {
    if (traits_of(finding.layer).unit != Unit::bytes) continue;
    Interval& sum = traits_of(finding.layer).kind == LayerKind::total ? total : layers;
    sum = {sum.value + finding.slope.value, sum.low + finding.slope.low, sum.high + finding.slope.high};
  }
  Interval rate = total.value > layers.value ? total : layers;
  for (const Finding& finding : other.findings) {
    const Series* series = run.observed.find(finding.layer);
    if (series != nullptr && series->unit == Unit::bytes && !grows(series) &&
        &finding == other.findings.data())
      rate.high += series->detectable_slope;
  }
  const double scale = run.observed.axis == axis ? 1 : 1 / seconds_per_unit(run.observed);
  return {scale * rate.value, scale * rate.low, scale * rate.high};
}

// The median of the repeats, and the range that they span.
Interval over_repeats(const Repeats& runs, const auto& figure) {
  Interval spread{0, unlimited, -unlimited};
  std::vector<double> values;
  for (const Result* run : runs) {
    const Interval each = figure(*run);
    values.push_back(each.value);
    spread = {0, std::min(spread.low, each.low), std::max(spread.high, each.high)};
  }
  spread.value = median(values);
  return spread;
}

bool exceeds(Interval one, Interval other, double ratio) {
  return one.low > other.high && one.value > ratio * other.value;
}

// What allocators keep varies from run to run, so a small change must also show in what was in use.
bool peaks_higher(const Repeats& one, const Repeats& other) {
  const auto peak_of = [](const Repeats& runs, bool on_gpu, bool with_cache) {
    return over_repeats(runs, [=](const Result& run) {
      std::vector<Peak> peaks = run.observed.other_peaks;
      if (run.observed.peak) peaks.push_back(*run.observed.peak);
      double bytes = 0;
      for (const Peak& peak : peaks) {
        if (peak.gpu.has_value() == on_gpu)
          bytes = std::max(bytes, peak.amount - (with_cache || on_gpu ? 0 : peak.cache));
      }
      // An earlier release has only the footprint's.
      if (bytes == 0 && !on_gpu && run.observed.main_series() != nullptr)
        bytes = run.observed.main_series()->peak;
      return Interval{bytes, bytes, bytes};
    });
  };
  const auto is_higher = [&](bool on_gpu, bool with_cache, double ratio) {
    const Interval high = peak_of(one, on_gpu, with_cache);
    const Interval low = peak_of(other, on_gpu, with_cache);
    return exceeds(high, low, ratio) && high.value - low.value > least_peak_difference;
  };
  return is_higher(false, true, least_peak_ratio) || is_higher(true, true, least_slope_ratio) ||
         (is_higher(false, true, least_slope_ratio) && is_higher(false, false, least_slope_ratio));
}

bool has_rising_count(const Result& run) {
  return std::ranges::any_of(run.findings,
                             [](const Finding& each) { return traits_of(each.layer).unit == Unit::count; });
}

bool lacked_memory(const Result& run) { return run.observed.ran_out(); }

bool all(const Repeats& runs, auto holds) {
  return std::ranges::all_of(runs, [&](const Result* run) { return holds(*run); });
}

bool none(const Repeats& runs, auto holds) { return all(runs, std::not_fn(holds)); }

bool is_growing(const Result& run) { return grows(run); }
bool is_unsettled(const Result& run) { return run.judged.trend == Trend::inconclusive; }

// Returns why `one` is worse than `other`, if it is.
Reason why_worse(const Repeats& one, Interval rate, const Repeats& other, Interval other_rate, Axis axis) {
  if (none(one, is_unsettled) && none(other, is_unsettled)) {
    if (all(one, is_growing) &&
        exceeds(rate, other_rate, axis == Axis::step ? least_slope_ratio : least_ratio_by_time))
      return Reason::rate;
    if (all(one, has_rising_count) && none(other, has_rising_count)) return Reason::count;
  }
  // The peak of a run that grows depends on its length, and that of one that runs out on its limit.
  if (!none(one, is_growing) || !none(other, is_growing) || !none(other, lacked_memory)) return Reason::none;
  const Observation& worse = one.front()->observed;
  if (all(one, lacked_memory)) {
    const bool was_killed =
        worse.peak && worse.peak->shortage && worse.peak->shortage->kind != Shortage::Kind::refusal;
    const double limit = was_killed && worse.peak->shortage->limit > 0 ? worse.peak->shortage->limit
                                                                       : worse.peak.value_or(Peak()).amount;
    // A run that is cut short, or is only given more room, shows nothing.
    const auto fits = [&](const Result& run) {
      const Series* footprint = run.observed.main_series();
      return run.observed.ending.is_clean() &&
             (!was_killed || (footprint != nullptr && footprint->peak < limit));
    };
    return all(other, fits) ? Reason::shortage : Reason::none;
  }
  const bool end_alike =
      !has_failed(worse.ending) && worse.ending.kind == other.front()->observed.ending.kind;
  return end_alike && peaks_higher(one, other) ? Reason::peak : Reason::none;
}

std::pair<Change, Reason> judge_change(const RunChange& pair) {
  const auto is_broken = [](const Result& run) {
    return run.observed.obstacle || (has_failed(run.observed.ending) && !run.observed.ran_out());
  };
  const auto& [before, after] = std::tie(pair.before, pair.after);
  if (!none(after, is_broken) || all(before, [](const Result& run) { return run.observed.series.empty(); }))
    return {Change::not_measured, Reason::failure};
  if (none(before, lacked_memory) && all(after, lacked_memory)) return {Change::regressed, Reason::shortage};
  if (const Reason why = why_worse(after, pair.rate_after, before, pair.rate_before, pair.axis);
      why != Reason::none)
    return {Change::regressed, why};
  if (const Reason why = why_worse(before, pair.rate_before, after, pair.rate_after, pair.axis);
      why != Reason::none)
    return {Change::improved, why};
  if (all(before, lacked_memory) && all(after, lacked_memory)) return {Change::unchanged, Reason::shortage};
  const bool is_settled = none(before, is_unsettled) && none(after, is_unsettled) &&
                          all(before, is_growing) == all(after, is_growing);
  return is_settled ? std::pair(Change::unchanged, Reason::none)
                    : std::pair(Change::not_measured, Reason::doubt);
}

RunChange compare_repeats(const Repeats& before, const Repeats& after) {
  RunChange pair{before, after};
  const auto is_by_step = [](const Result* run) { return run->observed.axis == Axis::step; };
  if (std::ranges::all_of(before, is_by_step) && std::ranges::all_of(after, is_by_step))
    pair.axis = Axis::step;
  pair.rate_before =
      over_repeats(before, [&](const Result& run) { return rate_of(run, *after.front(), pair.axis); });
  pair.rate_after =
      over_repeats(after, [&](const Result& run) { return rate_of(run, *before.front(), pair.axis); });
  std::tie(pair.change, pair.reason) = judge_change(pair);
  return pair;
}

std::map<std::string, Repeats> by_allocator(const Record& record) {
  std::map<std::string, Repeats> runs;
  for (const Result& run : record.cells) runs[run.id].push_back(&run);
  return runs;
}

}  // namespace

bool grows(const Result& run) {
  return run.judged.trend == Trend::growing && (run.findings.empty() || !run.findings.front().negligible);
}

bool is_watched(const Record& record) {
  return !record.cells.empty() && record.hunts.empty() &&
         std::ranges::all_of(record.cells, [](const Result& result) {
           return std::holds_alternative<WatchedRun>(result.subject);
         });
}

std::vector<RunChange> compare_runs(const Record& before, const Record& after) {
  if (is_job(before) || is_job(after))
    throw InputError(
        "a job of several nodes is compared one node at a time, as in BEFORE/node-0 AFTER/node-0");
  const auto old = by_allocator(before);
  const auto current = by_allocator(after);
  if (old.size() == 1 && current.size() == 1)
    return {compare_repeats(old.begin()->second, current.begin()->second)};
  std::vector<RunChange> changes;
  for (const auto& [id, runs] : old) {
    if (current.contains(id)) changes.push_back(compare_repeats(runs, current.at(id)));
  }
  if (changes.empty()) throw InputError("the two records have no allocator in common");
  return changes;
}

ExitStatus exit_status_of(const std::vector<RunChange>& changes) {
  const auto any = [&](Change change) { return std::ranges::count(changes, change, &RunChange::change) > 0; };
  if (any(Change::regressed)) return ExitStatus::finding;
  return any(Change::not_measured) ? ExitStatus::no_answer : ExitStatus::as_expected;
}

}  // namespace memslope
