#include "diagnose/growth/observe_job.h"

#include <cmath>
#include <ranges>

#include "diagnose/growth/blind_spots.h"
#include "diagnose/growth/fitter.h"
#include "diagnose/growth/processes.h"

namespace memslope {
namespace {

constexpr std::size_t timeline_samples = 256;

// Returns whether more memory came in the last two steps and after them than in all the others.
bool grows_after_steps(const Capture& capture, const SeriesByLayer& by_time) {
  const Track& steps = capture.activity.steps;
  const Stretch stepping{steps.first_at(1).value_or(0), steps.first_at(steps.last() - 2).value_or(0)};
  return std::ranges::any_of(by_time, [&](const auto& entry) {
    const auto& [layer, series] = entry;
    const bool is_judged =
        traits_of(layer).kind == LayerKind::live || traits_of(layer).kind == LayerKind::total;
    if (!is_judged || series.unit != Unit::bytes || (!grows(&series) && series.more_needed == 0))
      return false;
    const Stretch rise = grows(&series) ? *series.judged : series.transient_rise->stretch;
    const PointSpan points = points_of(capture.by_time.tree, layer);
    const double during = gain_over(floors(inside(points, stepping), fewest_samples), stepping);
    const double after = gain_over(points, {std::max(stepping.to, rise.from), rise.to});
    return rise.to > stepping.to + (capture.ending.is_clean() ? limits::finale_after_steps : 0) &&
           after > std::max(during, 2 * resident_rise);
  });
}

// The trend of the whole footprint is that of the work. Several stretches of work are judged only together.
std::vector<Phase> described(std::vector<Phase> phases, const Capture& capture, const Series* whole) {
  const PointSpan footprint = footprint_in(capture.by_time.tree);
  const auto at = [&](PointSpan points, double seconds) {
    return seconds > 0 || capture.run.attached ? value_at(points, seconds) : 0;
  };
  const Points& steps = capture.activity.steps.points();
  // The last readings before the teardown may be of it already.
  const double end_of_work = phases.back().kind == Phase::Kind::teardown ? phases.back().seconds.from : -1;
  const auto level = [&](double seconds) {
    const PointSpan last = inside(footprint, {seconds - limits::shortest_phase, seconds});
    return seconds == end_of_work && !last.empty() ? highest_of(last) : at(footprint, seconds);
  };
  const bool works_once = std::ranges::count(phases, Phase::Kind::work, &Phase::kind) == 1;
  for (Phase& phase : phases) {
    const auto [from, to] = phase.seconds;
    phase.steps = std::round(at(steps, to)) - std::round(at(steps, from));
    phase.change = level(to) - level(from);
    if (phase.kind != Phase::Kind::work) {
      phase.trend = verdict_for(inside(footprint, phase.seconds), {resident_rise}).trend;
    } else if (works_once && whole != nullptr) {
      phase.trend = whole->trend;
    }
  }
  return phases;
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
  peak.ascent = phases.last_rise.ascent;
  std::erase_if(peak.held, [](const auto& entry) {
    return traits_of(entry.first).kind == LayerKind::aside &&
           !has(std::array{Layer::unprobed, Layer::earlier, Layer::rss}, entry.first);
  });
  const double began = phases.work.span().from;
  for (const auto& [layer, amount] : peak.held) {
    const PointSpan all = points_of(capture.by_time.tree, layer);
    const PointSpan before = inside(all, {0, began});
    const double at_start = capture.run.attached && !all.empty() ? all.front().y : 0;
    peak.rose[layer] = amount - (before.empty() ? at_start : before.back().y);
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
  if (has(capture.caveats, Caveat::pattern_given_up) || capture.steps_marked < fewest_samples ||
      (phases.ends_suddenly() && phases.last_rise.foot.steps < fewest_samples))
    return false;
  return footprint_in(capture.by_step.tree).size() >= fewest_samples ||
         phases.work.span().length() < limits::shortest_phase ||
         (!footprint_in(capture.by_step.tree).empty() &&
          std::ranges::any_of(
              counted_layers, [&](Layer layer) { return grows(find_series(by_step, layer)); }));
}

}  // namespace

void add_series_of_job(const Capture& capture, Observation& observed, Rules rules) {
  const Phases phases = phases_of(capture, rules);
  const LayerTracks& timed = capture.by_time.tree;
  const Fitter by_time(capture, phases, Axis::second, rules);
  const Fitter by_step(capture, phases, Axis::step, rules);
  const SeriesByLayer in_time = by_time.fit(timed, timed);
  const SeriesByLayer in_steps = by_step.fit(capture.by_step.tree, timed);
  const bool has_steps = steps_serve(capture, phases, in_steps);
  const bool outgrows_steps =
      has_steps && rules.has(Rule::after_steps) && grows_after_steps(capture, in_time);
  if (outgrows_steps) observed.caveats.push_back(Caveat::growth_after_steps);
  const Fitter& fitter = has_steps && !outgrows_steps ? by_step : by_time;
  observed.series = fitter.axis() == Axis::step ? in_steps : in_time;
  observed.axis = fitter.axis();
  observed.length = fitter.span().length();
  if (phases.always_idle && observed.axis == Axis::second)
    observed.caveats.push_back(phases.rose_before_idling ? Caveat::rose_before_idling : Caveat::always_idle);
  if (!capture.peak.held.empty()) observed.peak = peak_of(capture, phases);
  drop_what_was_not_seen(observed, capture, fitter, rules);
  // A program can outrun the readings, though not its counters.
  for (auto& [layer, series] : observed.series) {
    if (fitter.axis() == Axis::step && !grows(&series) &&
        series.samples.back().x < (1 - limits::plateau_share) * observed.length)
      series.trend = Trend::inconclusive;
  }

  observed.processes = processes_of(capture, fitter, observed.find(Layer::heap) != nullptr);
  observed.gpus = gpus_of(capture, fitter);
  observed.timeline = {
      described(phases.all, capture, observed.main_series()), thin(footprint_in(timed), timeline_samples),
      thin(capture.activity.steps.points(), recorded_samples), named_phases_of(capture, observed),
      thin(points_of(timed, Layer::device_tensors), timeline_samples)};
}

}  // namespace memslope
