#include "diagnose/growth/significance.h"

#include "diagnose/growth/fitter.h"

namespace memslope {
namespace {

// A total includes its layers, so it counts only where it is steeper than their sum.
double most_a_day(const std::vector<Finding>& findings, const Observation& observed, Layer total) {
  double layers = 0;
  double whole = grows(observed.find(total)) ? observed.find(total)->slope->high : 0;
  for (const Finding& finding : findings) {
    if (traits_of(finding.layer).unit != Unit::bytes ||
        has(device_layers, finding.layer) != (total == Layer::device))
      continue;
    if (finding.layer == total) whole = std::max(whole, finding.slope.high);
    if (finding.layer != total) layers += finding.slope.high;
  }
  return std::max(layers, whole) / seconds_per_unit(observed) * seconds_per_day;
}

bool is_negligible(const std::vector<Finding>& findings, const Observation& observed, double memory_limit) {
  const auto is_count = [](const Finding& finding) { return traits_of(finding.layer).unit != Unit::bytes; };
  const auto lasts = [&](Layer total, double limit, const Series* used) {
    const double a_day = most_a_day(findings, observed, total);
    return a_day == 0 || limits::negligible_days * a_day < limit - (used != nullptr ? used->peak : 0);
  };
  const auto lasts_on_gpu = [&](const Gpu& gpu) {
    return lasts(Layer::device, gpu.capacity.value_or(unlimited), find_series(gpu.series, Layer::device));
  };
  return std::ranges::none_of(findings, is_count) &&
         most_growth_a_day(findings, observed) < limits::negligible_a_day &&
         lasts(Layer::footprint, memory_limit, observed.main_series()) &&
         std::ranges::all_of(observed.gpus, lasts_on_gpu);
}

}  // namespace

double seconds_per_unit(const Observation& observed) {
  if (observed.axis == Axis::second) return 1;
  if (observed.timing) return observed.timing->step_seconds;
  double seconds = 0;
  const Timeline timeline = observed.timeline.value_or(Timeline());
  for (const Phase& phase : timeline.phases)
    seconds += phase.kind == Phase::Kind::work ? phase.seconds.length() : 0;
  return (seconds > 0 ? seconds : observed.seconds) / observed.length;
}

double most_growth_a_day(const std::vector<Finding>& findings, const Observation& observed) {
  return most_a_day(findings, observed, observed.main_layer().value_or(Layer::footprint)) +
         most_a_day(findings, observed, Layer::device);
}

void mark_negligible(std::vector<Finding>& findings, const Observation& observed, double memory_limit,
                     Rules rules) {
  const bool negligible = rules.has(Rule::negligible) && is_negligible(findings, observed, memory_limit);
  for (Finding& finding : findings) finding.negligible = negligible;
}

void discount_warm_up(std::vector<Finding>& findings, Observation& observed, const Capture& capture,
                      Rules rules) {
  const auto is_python = [](const RawFrame& frame) { return !frame.is_native(); };
  // A bound that the user has set is taken at its word.
  if (findings.size() != 1 || findings.front().layer != Layer::heap || findings.front().negligible ||
      capture.run.max_slope)
    return;
  const double slope = findings.front().slope.value;
  Series& heap = observed.series.at(Layer::heap);
  const double least =
      warm_up_slope(heap, capture, observed.axis == Axis::step && !capture.run.steps_by_output);
  if (!rules.has(Rule::warm_up) || slope >= least || std::ranges::none_of(capture.frames, is_python)) return;
  observed.caveats.push_back(Caveat::warming_up);
  findings.clear();
  const auto call_flat = [=](SeriesByLayer& layers) {
    for (auto& [layer, series] : layers) {
      if (grows(&series) && series.unit == Unit::bytes && slope_of(&series) < 2 * slope)
        series.call_flat(least);
    }
  };
  call_flat(observed.series);
  for (Process& process : observed.processes) call_flat(process.series);
}

}  // namespace memslope
