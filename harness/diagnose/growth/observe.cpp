#include "diagnose/growth/observe.h"

#include <filesystem>
#include <functional>
#include <ranges>

#include "diagnose/growth/observe_job.h"

namespace memslope {
namespace {

SeriesByLayer fit_all(const LayerTracks& tracks) {
  SeriesByLayer series;
  for (const auto& [layer, track] : tracks) series[layer] = make_series(track.points(), layer);
  return series;
}

// The root, then those that were there longest.
std::vector<Process> processes_in(const Capture& capture) {
  constexpr std::size_t most_processes = 9;
  std::multimap<std::pair<bool, std::size_t>, pid_t, std::greater<>> ranked;
  for (const auto& [pid, tracks] : capture.by_step.processes)
    ranked.emplace(std::pair(pid == capture.root, points_of(tracks, Layer::rss).size()), pid);
  std::vector<Process> processes;
  for (const pid_t pid : ranked | std::views::values | std::views::take(most_processes)) {
    LayerTracks tracks = capture.by_step.processes.at(pid);
    // The rest of a lone process's figures are the cell's own.
    if (ranked.size() == 1)
      std::erase_if(tracks, [](const auto& entry) { return entry.first != Layer::rss; });
    processes.push_back({pid, capture.names.at(pid).name, pid == capture.root, fit_all(tracks)});
  }
  return processes;
}

// A case is a steady loop, and is read between its steps only.
void add_series_of_cell(const Capture& capture, Observation& observed) {
  LayerTracks tracks = capture.by_step.tree;
  const Points& readings = capture.by_step.address_space.points();
  if (!readings.empty()) observed.length = readings.back().x - readings.front().x;
  // A layer that was there only now and then, as a helper process came or went, is no series.
  std::erase_if(tracks,
                [&](const auto& entry) { return entry.second.points().size() < readings.size() / 2; });
  observed.series = fit_all(tracks);
  observed.processes = processes_in(capture);
}

void add_caveats(const Capture& capture, Observation& observed) {
  std::vector<Caveat>& caveats = observed.caveats;
  const auto add_if = [&](bool applies, Caveat caveat) {
    if (applies) caveats.push_back(caveat);
  };
  const auto& identity = capture.identity;
  add_if(!identity, Caveat::no_probe);
  add_if(!capture.held_earlier.empty(), Caveat::earlier_memory_unseen);
  if (identity) {
    const Series* unprobed = observed.find(Layer::unprobed);
    add_if(unprobed != nullptr && unprobed->peak > resident_rise, Caveat::some_without_probe);
    add_if(identity->backed_by_glibc &&
               identity->allocator.name == std::filesystem::path(identity->malloc_library).filename(),
           Caveat::backed_by_glibc);
    add_if(!identity->counts_heap, Caveat::heap_not_counted);
  }
  const bool has_cuda = capture.cuda != Cuda::not_loaded || observed.find(Layer::pinned) != nullptr;
  add_if(has_cuda && observed.find(Layer::device_tensors) == nullptr &&
             !has(caveats, Caveat::device_memory_lost),
         Caveat::device_not_reported);
}

// `add_series` is left out where there are no figures.
Observation observe(const Capture& capture, const std::function<void(Observation&)>& add_series) {
  Observation observed{.ending = capture.ending,
                       .exit_status = capture.exit_status,
                       .seconds = capture.seconds,
                       .steps_marked = capture.steps_marked,
                       .redraws = capture.redraws,
                       .censuses = capture.census_tally,
                       .caveats = capture.caveats,
                       .not_attached = capture.not_attached,
                       .page_faults = capture.page_faults,
                       .variables = capture.variables};
  if (capture.identity) observed.loaded = capture.identity->allocator;
  if (capture.ending.kind == Ending::Kind::not_started) return observed;
  observed.obstacle = capture.obstacle;
  if (observed.obstacle || !capture.ending.is_clean()) observed.output = capture.last_output;
  if (observed.obstacle) return observed;

  add_series(observed);
  observed.peak_footprint = capture.peak_footprint;
  if (observed.series.contains(Layer::footprint))
    observed.series[Layer::footprint].peak = capture.peak_footprint;
  if (!observed.series.empty()) add_caveats(capture, observed);
  observed.timing = capture.timing;
  return observed;
}

}  // namespace

Observation observe_cell(const Capture& capture) {
  return observe(capture, [&](Observation& observed) { add_series_of_cell(capture, observed); });
}

Observation observe_job(const Capture& capture, Rules rules) {
  return observe(capture, [&](Observation& observed) { add_series_of_job(capture, observed, rules); });
}

}  // namespace memslope
