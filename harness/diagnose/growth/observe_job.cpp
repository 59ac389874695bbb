#include "diagnose/growth/observe_job.h"

#include <ranges>

#include "diagnose/growth/blind_spots.h"
#include "diagnose/growth/fitter.h"
#include "diagnose/growth/processes.h"

namespace memslope {
namespace {

constexpr std::size_t timeline_samples = 256;

bool is_judged_in_bytes(Layer layer) {
  const LayerTraits traits = traits_of(layer);
  return layer == Layer::rss ||
         (traits.unit == Unit::bytes && (traits.kind == LayerKind::live || traits.kind == LayerKind::total));
}

// Whether memory rose after the last step or within the last few, by more than a slope by step accounts for.
bool grows_after_steps(const Capture& capture, const SeriesByLayer& by_step, const Fitter& by_time) {
  const Track& steps = capture.activity.steps;
  const auto last_steps = steps.first_at(steps.last() - 2);
  if (!last_steps) return false;
  const Stretch tail{*last_steps, by_time.span().to};
  constexpr double least_rise = 2 * resident_rise;
  double least = least_rise;
  for (const auto& [layer, series] : by_step) {
    if (grows(&series) && is_judged_in_bytes(layer))
      least = std::max(least, series.samples.back().y -
                                  value_at(series.samples, series.samples.back().x * warmup_window.to));
  }
  LayerTracks risen;
  for (const auto& [layer, track] : capture.by_time.tree) {
    const auto is_higher = [&](Point point) { return point.y > value_at(track.points(), tail.from) + least; };
    if (is_judged_in_bytes(layer) && std::ranges::any_of(inside(track.points(), tail), is_higher))
      risen[layer] = track;
  }
  // Neither a doubt about the end nor a brief rise there outweighs a leak that the steps show.
  constexpr double brief_seconds = 2;
  const bool steps_show_leak = least > least_rise && !capture.ending.is_death();
  return std::ranges::any_of(by_time.fit(risen, risen), [&](const auto& entry) {
    const Series& series = entry.second;
    if (!grows(&series))
      return series.trend == Trend::inconclusive && series.transient_rise && !steps_show_leak;
    const double seconds = series.judged->to - std::max(series.judged->from, tail.from);
    return series.slope->value * seconds > least && (!steps_show_leak || seconds > brief_seconds);
  });
}

std::vector<Gpu> gpus_of(const Capture& capture, const Fitter& fitter) {
  std::vector<Gpu> gpus;
  for (const auto& [index, tracks] : fitter.tracks().gpus) {
    Gpu& gpu = gpus.emplace_back(index);
    if (capture.gpu_capacities.contains(index)) gpu.capacity = capture.gpu_capacities.at(index);
    gpu.series = fitter.fit(tracks, tracks_or_none(capture.by_time.gpus, index));
  }
  return gpus;
}

Peak peak_of(const Capture& capture, const Phases& phases) {
  Peak peak = capture.peak;
  std::erase_if(peak.held, [](const auto& entry) {
    return traits_of(entry.first).kind == LayerKind::aside && entry.first != Layer::unprobed &&
           entry.first != Layer::rss;
  });
  const double began = phases.work.span().from;
  for (const auto& [layer, amount] : peak.held) {
    const PointSpan before = inside(points_of(capture.by_time.tree, layer), {0, began});
    peak.rose[layer] = amount - (before.empty() ? 0 : before.back().y);
  }
  return peak;
}

std::vector<NamedPhase> named_phases_of(const Capture& capture, const Observation& observed) {
  const auto is_unseen = [&](const auto& entry) { return observed.find(entry.first) == nullptr; };
  std::vector<NamedPhase> phases = capture.named_phases;
  for (NamedPhase& phase : phases) std::erase_if(phase.change, is_unseen);
  return phases;
}

// Steps may come faster than resident memory can be read. They still serve for growth that was counted.
bool steps_serve(const Capture& capture, const Phases& phases, const SeriesByLayer& by_step) {
  if (has(capture.caveats, Caveat::pattern_given_up) || capture.steps_marked < fewest_samples) return false;
  return footprint_in(capture.by_step.tree).size() >= fewest_samples ||
         phases.work.span().length() < shortest_work_seconds ||
         (!footprint_in(capture.by_step.tree).empty() &&
          std::ranges::any_of(
              counted_layers, [&](Layer layer) { return grows(find_series(by_step, layer)); }));
}

}  // namespace

void add_series_of_job(const Capture& capture, Observation& observed) {
  const Phases phases = phases_of(capture);
  const LayerTracks& timed = capture.by_time.tree;
  const Fitter by_time(capture, phases, Axis::second, false);
  const Fitter by_step(capture, phases, Axis::step, capture.run.steps_by_output);
  observed.series = by_step.fit(capture.by_step.tree, timed);
  const bool has_steps = steps_serve(capture, phases, observed.series);
  const bool outgrows_steps = has_steps && grows_after_steps(capture, observed.series, by_time);
  if (outgrows_steps) observed.caveats.push_back(Caveat::growth_after_steps);
  const Fitter& fitter = has_steps && !outgrows_steps ? by_step : by_time;
  if (fitter.axis() == Axis::second) observed.series = by_time.fit(timed, timed);
  observed.axis = fitter.axis();
  observed.length = fitter.span().length();
  if (phases.always_idle && observed.axis == Axis::second)
    observed.caveats.push_back(phases.rose_before_idling ? Caveat::rose_before_idling : Caveat::always_idle);
  if (capture.ending.is_death() && !capture.peak.held.empty()) observed.peak = peak_of(capture, phases);
  drop_what_was_not_seen(observed, capture, fitter);
  // A program can outrun the readings, though not its counters.
  for (auto& [layer, series] : observed.series) {
    if (fitter.axis() == Axis::step && !grows(&series) && series.samples.back().x < 0.75 * observed.length)
      series.trend = Trend::inconclusive;
  }

  observed.processes = processes_of(capture, fitter, observed.find(Layer::heap) != nullptr);
  observed.gpus = gpus_of(capture, fitter);
  observed.timeline = {phases.all, thin(footprint_in(timed), timeline_samples),
                       thin(capture.activity.steps.points(), recorded_samples),
                       named_phases_of(capture, observed)};
}

}  // namespace memslope
