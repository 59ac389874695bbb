#include "diagnose/growth/forecast.h"

#include "diagnose/growth/findings.h"
#include "diagnose/growth/significance.h"

namespace memslope {
namespace {

std::optional<Forecast> reaching(double limit, double held, double slope, const Observation& observed) {
  if (slope <= 0 || limit == unlimited) return std::nullopt;
  const double left = std::max(0.0, limit - held) / slope;
  return Forecast{.left = left, .seconds = left * seconds_per_unit(observed), .limit = limit};
}

// Workers copy each page once, and a cache stops at its bound.
bool has_an_end(const Finding& finding) {
  double bounded = 0;
  for (const Holder& holder : finding.holders) bounded += holder.most_items > 0 ? holder.share : 0;
  return finding.cause == Cause::copy_on_write || finding.cause == Cause::bounded_cache ||
         bounded > limits::dominant_share;
}

std::optional<Forecast> for_host(const Observation& observed, const std::vector<Finding>& findings,
                                 double limit) {
  const Series* footprint = observed.find(Layer::footprint);
  if (footprint == nullptr || footprint->samples.empty()) return std::nullopt;
  double layers = 0;
  double total = 0;
  double bounded = 0;
  for (const Finding& finding : findings) {
    const Series* series = observed.find(finding.layer);
    if (finding.negligible || has(device_layers, finding.layer) ||
        traits_of(finding.layer).unit != Unit::bytes || (series != nullptr && series->released))
      continue;
    (has_an_end(finding)                 ? bounded
     : finding.layer == Layer::footprint ? total
                                         : layers) += finding.slope.value;
  }
  const Series* untouched = observed.find(Layer::untouched);
  if (layers == 0 && total > 0 && untouched != nullptr && -slope_of(untouched) > total / 2)
    return Forecast{.untouched = untouched->samples.back().y};
  if (layers + total == 0) return std::nullopt;
  if (grows(untouched)) layers = is_untouched(findings.front(), observed) ? 0 : layers - slope_of(untouched);
  // A slow leak fills free pages first, and files in /dev/shm are in no process's footprint.
  const double slope = std::max(layers, grows(footprint) ? slope_of(footprint) - bounded : total);
  const Series* files = observed.find(Layer::shared_files);
  return reaching(limit, footprint->samples.back().y + (grows(files) ? files->samples.back().y : 0), slope,
                  observed);
}

std::optional<Forecast> for_gpu(const Observation& observed, const Gpu& gpu) {
  const Series* reserved = find_series(gpu.series, Layer::device);
  if (reserved == nullptr || !gpu.capacity) return std::nullopt;
  double slope = 0;
  for (const Series* series : {reserved, find_series(gpu.series, Layer::device_tensors)}) {
    if (grows(series) && !series->released) slope = std::max(slope, slope_of(series));
  }
  auto forecast = reaching(*gpu.capacity, reserved->samples.back().y, slope, observed);
  if (forecast) forecast->gpu = gpu.index;
  return forecast;
}

}  // namespace

std::vector<Forecast> forecasts_for(const Observation& observed, const std::vector<Finding>& findings,
                                    double memory_limit) {
  if (observed.ran_out()) return {};
  std::vector<Forecast> forecasts;
  if (const auto host = for_host(observed, findings, memory_limit)) forecasts.push_back(*host);
  const auto matters_on_gpu = [](const Finding& finding) {
    return has(device_layers, finding.layer) && !finding.negligible;
  };
  for (const Gpu& gpu : observed.gpus) {
    const auto forecast = for_gpu(observed, gpu);
    if (forecast && std::ranges::any_of(findings, matters_on_gpu)) forecasts.push_back(*forecast);
  }
  std::ranges::sort(forecasts, {},
                    [](const Forecast& each) { return each.untouched ? unlimited : each.left; });
  return forecasts;
}

}  // namespace memslope
