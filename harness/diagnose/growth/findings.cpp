#include "diagnose/growth/findings.h"

namespace memslope {
namespace {

// A process's growth stands for the tree's where others' frees take this much off it.
constexpr double cancelled_ratio = 1.25;
constexpr double least_hidden_rise = 64 * kibibyte;

Interval operator+(Interval left, Interval right) {
  return {left.value + right.value, left.low + right.low, left.high + right.high};
}

struct Growers {
  Interval slope;
  Strings labels;
};

// Those that account for some part of it. The slopes of processes that follow each other do not add up.
Growers growers_in(const Observation& observed, Layer layer, double tree_slope) {
  constexpr double least_share = 0.1;
  double latest = 0;
  for (const Process& process : observed.processes) {
    if (const Series* series = find_series(process.series, layer); grows(series))
      latest = std::max(latest, last_half_of(series->samples).from);
  }
  Growers growers;
  for (const Process& process : observed.processes) {
    const Series* series = find_series(process.series, layer);
    if (!grows(series) || slope_of(series) < least_share * tree_slope || series->samples.back().x < latest)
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
    if (slope.value * observed.length / 2 < least_hidden_rise ||
        slope.value < cancelled_ratio * growth_of_layer(observed, layer))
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

// The total may have been judged in one burst of work, and the layer across several.
double slope_beside(const Series& total, const Finding& finding, const Observation& observed) {
  const Series* series = observed.find(finding.layer);
  if (series == nullptr || !total.judged) return finding.slope.value;
  return std::max(finding.slope.value, pace_over(series->samples, *total.judged));
}

// The holes that a leak pins can come in one rush, which is then the stretch that the total is judged by.
double late_holes(const Series& total, const Observation& observed) {
  const Series* holes = observed.find(Layer::allocator);
  if (holes == nullptr || grows(holes) || !total.judged) return 0;
  return std::max(pace_over(holes->samples, *total.judged), 0.0);
}

// The total is a finding where the layers that were found explain less than half of it.
void add_unexplained(std::vector<Finding>& findings, const Observation& observed, Layer total) {
  const Series* series = observed.find(total);
  if (series == nullptr || !series->slope) return;
  const Interval slope = *series->slope;
  // Processes bring some of every layer, so the total grows with them even where it misses the test.
  if (total != Layer::device && grows(observed.find(Layer::processes)) && (grows(series) || slope.low > 0))
    return findings.push_back({total, slope});
  if (!grows(series)) return;
  double explained = 0;
  for (const Finding& finding : findings) {
    if (total == Layer::device ? has(device_layers, finding.layer)
                               : has(host_layers, finding.layer) || finding.layer == Layer::pinned)
      explained += slope_beside(*series, finding, observed);
  }
  if (total == Layer::footprint && explained > slope.value / 10) explained += late_holes(*series, observed);
  if (explained > 0 && explained >= slope.low / 2) return;
  // A derived layer is noisier than the total, and may rise with it and yet miss the test.
  for (const Layer layer : {Layer::copy_on_write, Layer::allocator}) {
    const Series* held = observed.find(layer);
    if (total == Layer::footprint && !grows(held) && slope_of(held) > slope.value / 2 && held->slope->low > 0)
      return findings.push_back({layer, *held->slope});
  }
  findings.push_back({total, slope});
}

// What a program frees moves to the allocator, and the footprint stays where it was.
bool comes_from_freeing(const Finding& holes, const Observation& observed) {
  const Series* series = observed.find(holes.layer);
  if (series == nullptr || !series->judged) return false;
  const Stretch stretch = *series->judged;
  const auto pace_of = [&](Layer layer) {
    const Series* other = observed.find(layer);
    return other == nullptr ? 0 : pace_over(other->samples, stretch);
  };
  return pace_of(Layer::tensors) + pace_of(Layer::heap) < -holes.slope.value / 2 &&
         pace_of(Layer::footprint) < holes.slope.value / 4;
}

Cause cause_of(const Finding& finding, const Observation& observed) {
  const auto outgrows = [&](std::initializer_list<Layer> live) {
    double slope = 0;
    for (const Layer layer : live) slope += growth_of_layer(observed, layer);
    return finding.slope.value > 2 * slope;
  };
  const Layer layer = finding.layer;
  const bool comes_with_processes =
      has(std::array{Layer::processes, Layer::footprint, Layer::copy_on_write, Layer::allocator}, layer);
  if (comes_with_processes && grows(observed.find(Layer::processes))) return Cause::processes;
  if (layer == Layer::shared_files) return Cause::shared_files;
  if (layer == Layer::copy_on_write && outgrows({Layer::tensors, Layer::heap, Layer::mapped}))
    return Cause::copy_on_write;
  if (layer == Layer::allocator && outgrows({Layer::tensors, Layer::heap, Layer::mapped}) &&
      !comes_from_freeing(finding, observed))
    return Cause::fragmentation;
  if (layer == Layer::device_cache && outgrows({Layer::device_tensors})) return Cause::fragmentation;
  return Cause::unknown;
}

}  // namespace

bool is_flight_recorder(const Finding& finding) {
  constexpr double least_share = 0.8;
  const auto records = [](const Frame& frame) { return frame.function.starts_with("c10d::FlightRecorder"); };
  double share = 0;
  for (const Site& site : finding.sites) share += std::ranges::any_of(site.stack, records) ? site.share : 0;
  return share >= least_share;
}

bool is_negligible(const Finding& finding, const Observation& observed) {
  constexpr double little = 4 * mebibyte;
  constexpr double little_share = 0.05;
  if (traits_of(finding.layer).unit != Unit::bytes || observed.ending.kind == Ending::Kind::out_of_memory)
    return false;
  const double slope = finding.slope.value;
  const double per_day = slope / seconds_per_unit(observed) * seconds_per_day;
  const double per_step = observed.axis == Axis::step ? slope : unlimited;
  const bool is_slow = per_step < negligible_per_step || per_day < gibibyte ||
                       (per_step < 8 * kibibyte && per_day < 4 * gibibyte);  // a step may be an epoch
  return (is_slow || is_bounded(finding)) &&
         slope * observed.length < std::max(little, little_share * observed.peak_footprint);
}

std::vector<Finding> findings_in(const Observation& observed) {
  std::vector<Finding> findings;
  for (const Layer layer : judge_growth(observed).growing_layers)
    findings.push_back({layer, *observed.find(layer)->slope});
  add_hidden_growth(findings, observed);
  for (const Layer total : {observed.main_layer().value_or(Layer::footprint), Layer::device})
    add_unexplained(findings, observed, total);
  for (Finding& finding : findings) {
    finding.cause = cause_of(finding, observed);
    finding.negligible = is_negligible(finding, observed);
    const bool is_counted = finding.layer == Layer::tensors || finding.layer == Layer::heap;
    if (observed.processes.size() > 1 && finding.cause != Cause::processes &&
        (is_counted || has(host_layers, finding.layer) || finding.layer == Layer::footprint))
      finding.process = in_words(
          growers_in(observed, is_counted ? finding.layer : Layer::footprint, finding.slope.value).labels);
  }
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    const bool is_pile = finding.layer == Layer::footprint && finding.cause == Cause::processes;
    // What a leak does to the allocator comes after the leak.
    const bool follows_leak = finding.layer == Layer::allocator && finding.cause == Cause::unknown;
    return std::tuple(!finding.negligible, is_pile, traits_of(finding.layer).unit == Unit::bytes,
                      !follows_leak, finding.slope.value);
  });
  return findings;
}

bool is_untouched(const Finding& finding, const Observation& observed) {
  constexpr double most = 0.9;
  return (finding.layer == Layer::tensors || finding.layer == Layer::heap) &&
         growth_of_layer(observed, Layer::untouched) >
             most * (growth_of_layer(observed, Layer::tensors) + growth_of_layer(observed, Layer::heap)) &&
         grows(observed.find(finding.layer));
}

double seconds_per_unit(const Observation& observed) {
  if (observed.axis == Axis::second) return 1;
  if (observed.timing) return observed.timing->step_seconds;
  double seconds = 0;
  const Timeline timeline = observed.timeline.value_or(Timeline());
  for (const Phase& phase : timeline.phases)
    seconds += phase.kind == Phase::Kind::work ? phase.seconds.length() : 0;
  return (seconds > 0 ? seconds : observed.seconds) / observed.length;
}

}  // namespace memslope
