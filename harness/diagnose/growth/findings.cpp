#include "diagnose/growth/findings.h"

namespace memslope {
namespace {

Interval operator+(Interval left, Interval right) {
  return {left.value + right.value, left.low + right.low, left.high + right.high};
}

struct Growers {
  Interval slope;
  Strings labels;
};

// Those that account for some part of it. The slopes of processes that follow each other do not add up.
Growers growers_in(const Observation& observed, Layer layer, double tree_slope) {
  double latest = 0;
  for (const Process& process : observed.processes) {
    if (const Series* series = find_series(process.series, layer); grows(series))
      latest = std::max(latest, last_half_of(series->samples).from);
  }
  Growers growers;
  for (const Process& process : observed.processes) {
    const Series* series = find_series(process.series, layer);
    if (!grows(series) || slope_of(series) < limits::minor_share * tree_slope ||
        series->samples.back().x < latest)
      continue;
    growers.slope = growers.slope + *series->slope;
    growers.labels.push_back(process.label);
  }
  return growers;
}

double growth_of_layer(const Observation& observed, Layer layer) {
  return grows(observed.find(layer)) ? slope_of(observed.find(layer)) : 0;
}

// Where one process or GPU grows, and the sum does not show all of it.
void add_hidden_growth(std::vector<Finding>& findings, const Observation& observed) {
  const auto add = [&](Layer layer, Interval slope) {
    if (slope.value * observed.length / 2 < limits::free_list_bytes ||
        limits::dominant_share * slope.value < growth_of_layer(observed, layer))
      return;
    std::erase_if(findings, [=](const Finding& finding) { return finding.layer == layer; });
    findings.push_back({layer, slope});
  };
  for (const Layer layer : {Layer::tensors, Layer::heap}) add(layer, growers_in(observed, layer, 0).slope);
  Interval on_gpus;
  for (const Gpu& gpu : observed.gpus) {
    if (const Series* series = find_series(gpu.series, Layer::device_tensors); grows(series))
      on_gpus = on_gpus + *series->slope;
  }
  add(Layer::device_tensors, on_gpus);
  // Anonymous RSS, unlike a share of it, does not move when another process ends.
  if (findings.empty() && !grows(observed.find(Layer::footprint)) && observed.processes.size() > 1)
    add(Layer::footprint, growers_in(observed, Layer::rss_private, 0).slope);
}

// The total is a finding where the layers that were found do not explain it.
void add_unexplained(std::vector<Finding>& findings, const Observation& observed, Layer total) {
  const Series* series = observed.find(total);
  if (!grows(series)) return;
  // The layers may have been judged over other stretches than the total.
  const Stretch stretch = series->judged.value_or(last_half_of(series->samples));
  const auto pace_of = [&](Layer layer) {
    return observed.find(layer) != nullptr ? pace_over(observed.find(layer)->samples, stretch) : 0;
  };
  double explained = 0;
  for (const Finding& finding : findings) {
    if (total == Layer::device ? has(device_layers, finding.layer)
                               : has(host_layers, finding.layer) || finding.layer == Layer::pinned)
      explained += std::max(finding.slope.value, pace_of(finding.layer));
  }
  // Processes bring some of every layer.
  const bool piles_up = total != Layer::device && grows(observed.find(Layer::processes));
  if (!piles_up && explained >= limits::explained_share * slope_of(series)) return;
  // A derived layer is noisier than the total, so it may rise with it and yet not be steady.
  for (const Layer layer : {Layer::copy_on_write, Layer::allocator}) {
    const double share = std::min(pace_of(layer) / slope_of(series), 1.0);
    const auto [value, low, high] = *series->slope;
    if (!piles_up && total == Layer::footprint && !grows(observed.find(layer)) && share > 0.5)
      return findings.push_back({layer, {share * value, share * low, share * high}});
  }
  findings.push_back({total, *series->slope});
}

Cause cause_of(const Finding& finding, const Observation& observed, Rules rules) {
  const auto growth_of = [&](std::initializer_list<Layer> live) {
    double slope = 0;
    for (const Layer layer : live) slope += growth_of_layer(observed, layer);
    return slope;
  };
  const Layer layer = finding.layer;
  const bool comes_with_processes =
      has(std::array{Layer::processes, Layer::footprint, Layer::copy_on_write, Layer::allocator}, layer);
  if (comes_with_processes && grows(observed.find(Layer::processes))) return Cause::processes;
  if (layer == Layer::shared_files) return Cause::shared_files;
  if (layer == Layer::threads && !grows(observed.find(Layer::processes))) return Cause::threads;
  const double live = layer == Layer::device_cache ? growth_of({Layer::device_tensors})
                                                   : growth_of({Layer::tensors, Layer::heap, Layer::mapped});
  if (finding.slope.value <= 2 * live) return Cause::unknown;
  if (layer == Layer::copy_on_write) return Cause::copy_on_write;
  // Without live blocks to pin holes, the allocator's growth may as well be blocks that pass the probe by.
  const bool has_holes = layer == Layer::allocator && (live > 0 || !rules.has(Rule::pinned_holes));
  return has_holes || layer == Layer::device_cache ? Cause::fragmentation : Cause::unknown;
}

}  // namespace

std::vector<Finding> findings_in(const Observation& observed, Rules rules) {
  std::vector<Finding> findings;
  for (const Layer layer : judge_growth(observed).growing_layers)
    findings.push_back({layer, *observed.find(layer)->slope});
  if (rules.has(Rule::each_process)) add_hidden_growth(findings, observed);
  for (const Layer total : {observed.main_layer().value_or(Layer::footprint), Layer::device}) {
    if (rules.has(Rule::unexplained_total)) add_unexplained(findings, observed, total);
  }
  for (Finding& finding : findings) {
    finding.cause = cause_of(finding, observed, rules);
    const bool is_counted = finding.layer == Layer::tensors || finding.layer == Layer::heap;
    if (observed.processes.size() > 1 && finding.cause != Cause::processes &&
        (is_counted || has(host_layers, finding.layer) || finding.layer == Layer::footprint))
      finding.process = group_of(
          growers_in(observed, is_counted ? finding.layer : Layer::footprint, finding.slope.value).labels);
  }
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    const bool is_pile = finding.layer == Layer::footprint && finding.cause == Cause::processes;
    // What a leak does to the allocator comes after the leak.
    const bool follows_leak = finding.layer == Layer::allocator && finding.cause == Cause::unknown;
    return std::tuple(is_pile, traits_of(finding.layer).unit == Unit::bytes, !follows_leak,
                      finding.slope.value);
  });
  return findings;
}

bool is_untouched(const Finding& finding, const Observation& observed) {
  return (finding.layer == Layer::tensors || finding.layer == Layer::heap) &&
         growth_of_layer(observed, Layer::untouched) >
             (1 - limits::minor_share) *
                 (growth_of_layer(observed, Layer::tensors) + growth_of_layer(observed, Layer::heap)) &&
         grows(observed.find(finding.layer));
}

}  // namespace memslope
