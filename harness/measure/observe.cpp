#include "measure/observe.h"

#include <numeric>
#include <ranges>

#include "measure/observe_job.h"
#include "measure/variables.h"

namespace memslope {
namespace {

SeriesByLayer fit_all(const LayerTracks& tracks) {
  SeriesByLayer series;
  for (const auto& [layer, track] : tracks) series[layer] = make_series(track.points(), layer);
  return series;
}

// The root, then those that were there longest.
std::vector<Process> processes_in(const Measurement& measurement) {
  constexpr std::size_t most_processes = 9;
  std::multimap<std::pair<bool, std::size_t>, pid_t, std::greater<>> ranked;
  for (const auto& [pid, tracks] : measurement.by_step.processes)
    ranked.emplace(std::pair(pid == measurement.root, points_of(tracks, Layer::rss).size()), pid);
  std::vector<Process> processes;
  for (const pid_t pid : ranked | std::views::values | std::views::take(most_processes)) {
    LayerTracks tracks = measurement.by_step.processes.at(pid);
    // The rest of a lone process's figures are the cell's own.
    if (ranked.size() == 1)
      std::erase_if(tracks, [](const auto& entry) { return entry.first != Layer::rss; });
    processes.push_back({pid, measurement.names.at(pid).name, pid == measurement.root, fit_all(tracks)});
  }
  return processes;
}

// A case is a steady loop, and is read between its steps only.
void observe_cell(const Measurement& measurement, Observation& observed) {
  LayerTracks tracks = measurement.by_step.tree;
  const Points& readings = measurement.by_step.address_space.points();
  if (!readings.empty()) observed.length = readings.back().x - readings.front().x;
  // A layer that was there only now and then, as a helper process came or went, is no series.
  std::erase_if(tracks,
                [&](const auto& entry) { return entry.second.points().size() < readings.size() / 2; });
  observed.series = fit_all(tracks);
  observed.processes = processes_in(measurement);
}

std::optional<Timing> timing_of(std::vector<double> seconds, bool alone) {
  if (seconds.empty()) return std::nullopt;
  const auto warmup = static_cast<std::ptrdiff_t>((seconds.size() + 8) / 10);
  seconds.erase(seconds.begin(), seconds.begin() + warmup);
  return Timing{
      .step_seconds = std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(seconds.size()),
      .p99_step_seconds = quantile(seconds, 0.99),
      .alone = alone};
}

void add_caveats(const Measurement& measurement, Observation& observed) {
  std::vector<Caveat>& caveats = observed.caveats;
  const auto add_if = [&](bool applies, Caveat caveat) {
    if (applies) caveats.push_back(caveat);
  };
  const auto& identity = measurement.identity;
  add_if(!identity, Caveat::no_probe);
  if (identity) {
    const Series* unprobed = observed.find(Layer::unprobed);
    add_if(unprobed != nullptr && unprobed->peak > resident_rise, Caveat::some_without_probe);
    add_if(identity->backed_by_glibc && identity->allocator.name == identity->malloc_library.filename(),
           Caveat::backed_by_glibc);
    add_if(!identity->counts_heap, Caveat::heap_not_counted);
  }
  const bool has_cuda = measurement.cuda != Cuda::not_loaded || observed.find(Layer::pinned) != nullptr;
  add_if(has_cuda && observed.find(Layer::device_tensors) == nullptr &&
             !has(caveats, Caveat::device_memory_lost),
         Caveat::device_not_reported);
}

}  // namespace

Observation observe(const Measurement& measurement, const Plan& plan) {
  Observation observed{.ending = measurement.ending,
                       .exit_status = measurement.exit_status,
                       .seconds = measurement.seconds,
                       .steps_marked = measurement.steps_marked,
                       .redraws = measurement.redraws,
                       .censuses = measurement.census_tally,
                       .caveats = measurement.caveats,
                       .page_faults = measurement.page_faults,
                       .variables = tunables_in(plan.variables)};
  if (measurement.identity) observed.loaded = measurement.identity->allocator;
  if (measurement.ending.kind == Ending::Kind::not_started) return observed;
  observed.obstacle = mismatch(plan.allocator, measurement.identity);
  if (observed.obstacle || !measurement.ending.is_clean()) observed.output = measurement.last_output;
  if (observed.obstacle) return observed;

  if (plan.foreground) {
    observe_job(measurement, plan, observed);
  } else {
    observe_cell(measurement, observed);
  }
  observed.peak_footprint = measurement.peak_footprint;
  if (observed.series.contains(Layer::footprint))
    observed.series[Layer::footprint].peak = measurement.peak_footprint;
  if (!observed.series.empty()) add_caveats(measurement, observed);
  observed.timing = timing_of(measurement.step_seconds, plan.alone);
  return observed;
}

}  // namespace memslope
