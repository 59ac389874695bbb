#include "diagnose/growth/processes.h"

#include <ranges>

namespace memslope {
namespace {

// How much a process's growth says of the job's. One that is restarted takes its growth with it.
enum class Standing { brief, last_of_a_line, lasting };

Standing standing_of(PointSpan life, Stretch run, bool marks_steps) {
  const double share = length_of(life) / run.length();
  if (share >= limits::main_share || (marks_steps && share >= limits::minor_share)) return Standing::lasting;
  const bool saw_the_end = run.to - life.back().x < limits::minor_share * run.length();
  return saw_the_end && share >= limits::minor_share ? Standing::last_of_a_line : Standing::brief;
}

double late_gain_of(const LayerTracks& tracks, Stretch run) {
  double gain = 0;
  for (const Layer layer : {Layer::footprint, Layer::malloc}) {
    const PointSpan points = inside(points_of(tracks, layer), run);
    if (!points.empty()) gain = std::max(gain, points.back().y - median_point(points).y);
  }
  return gain;
}

// Its growth may be a leak or an epoch's cache, so a large one is kept as a rise that passed.
SeriesByLayer only_as_transient(const SeriesByLayer& fitted) {
  SeriesByLayer rises;
  for (const Layer layer : {Layer::tensors, Layer::heap}) {
    if (!grows(find_series(fitted, layer))) continue;
    Series series = fitted.at(layer);
    const Stretch stretch = series.judged.value_or(last_half_of(series.samples));
    series.transient_rise = Rise{stretch, series.slope->value * stretch.length(), *series.slope};
    series.trend = Trend::inconclusive;
    if (series.transient_rise->height > 2 * resident_rise) rises[layer] = series;
  }
  return rises;
}

}  // namespace

std::vector<Process> processes_of(const Capture& capture, const Fitter& fitter, bool counts_heap) {
  constexpr std::size_t most_processes = 9;
  const auto marks_steps = [&](pid_t pid) {
    return fitter.axis() == Axis::step && pid == capture.last_to_step;
  };
  std::multimap<std::tuple<bool, Standing, double>, pid_t, std::greater<>> ranked;
  for (const auto& [pid, tracks] : fitter.tracks().processes) {
    // Steps may outrun the readings, though not the counters.
    const Layer most_seen = marks_steps(pid) && tracks.contains(Layer::heap) ? Layer::heap : Layer::rss;
    const PointSpan life = inside(points_of(tracks, most_seen), fitter.span());
    if (life.empty()) continue;
    const Standing standing = standing_of(life, fitter.span(), marks_steps(pid));
    ranked.emplace(std::tuple(pid == capture.root, standing, late_gain_of(tracks, fitter.span())), pid);
  }

  std::vector<Process> processes;
  for (const auto& [rank, pid] : ranked | std::views::take(most_processes)) {
    const Standing standing = std::get<Standing>(rank);
    const LayerTracks& by_time = tracks_or_none(capture.by_time.processes, pid);
    LayerTracks tracks = standing != Standing::brief ? fitter.tracks().processes.at(pid) : LayerTracks();
    // The rest of a lone process's figures are the tree's.
    std::erase_if(tracks, [&](const auto& entry) {
      const Layer layer = entry.first;
      return (ranked.size() == 1 && !has(rss_layers, layer)) ||
             (!counts_heap && (layer == Layer::heap || layer == Layer::malloc));
    });
    const SeriesByLayer series = fitter.fit(tracks, by_time);
    const ProcessName name = capture.names.contains(pid) ? capture.names.at(pid) : ProcessName();
    processes.push_back({pid, name.name, pid == capture.root,
                         standing == Standing::lasting ? series : only_as_transient(series), name.label,
                         ranked.size() > 1 ? thin(footprint_in(by_time), recorded_samples) : Points(),
                         marks_steps(pid)});
  }
  std::ranges::sort(processes, {},
                    [](const Process& process) { return std::pair(!process.root, process.pid); });
  return processes;
}

}  // namespace memslope
