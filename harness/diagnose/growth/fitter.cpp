#include "diagnose/growth/fitter.h"

#include <utility>

namespace memslope {
namespace {

// A slope by the work's clock becomes one by the wall's.
void to_seconds(Stretch& stretch, Interval& slope, const WorkClock& clock) {
  const Stretch work = std::exchange(stretch, {clock.seconds_at(stretch.from), clock.seconds_at(stretch.to)});
  const double share = work.length() / stretch.length();
  slope = {slope.value * share, slope.low * share, slope.high * share};
}

// Returns how much the program's own code freed between its last peak and the interpreter's exit.
double freed_before_exit(const Capture& capture) {
  double freed = 0;
  for (const auto& [pid, held] : capture.held_at_exit) {
    const PointSpan last = inside(points_of(tracks_or_none(capture.by_time.processes, pid), Layer::malloc),
                                  {capture.seconds - longest_teardown(capture), capture.seconds});
    if (!last.empty()) freed += std::max(highest_of(last) - held, 0.0);
  }
  return freed;
}

// Python's free lists fill unevenly, and then stop. So they can pass for a slight rise of the heap, and they
// can bend a real one until it seems to level off. The heap without Python's small objects settles both.
void discount_free_lists(Series& heap, const Series& native, const Capture& capture, bool is_exact) {
  if (grows(&heap) == grows(&native)) return;
  const double least = warm_up_slope(heap, capture, is_exact, 2 * limits::free_list_bytes);
  if (grows(&heap)) {
    if (slope_of(&heap) < least) heap.call_flat(least);
  } else if (heap.trend == Trend::levels_off && !heap.transient_rise &&
             slope_of(&heap) >= native.slope->low && slope_of(&heap) - slope_of(&native) < least) {
    static_cast<TrendVerdict&>(heap) = native;
  }
}

}  // namespace

double warm_up_slope(const Series& heap, const Capture& capture, bool is_exact, double most_bytes) {
  double whole_heap = median_point(heap.samples).y;
  for (const auto& [process, bytes] : capture.held_earlier) whole_heap += bytes;
  const double bytes =
      std::clamp(limits::warm_up_heap_share * whole_heap, limits::free_list_bytes, most_bytes);
  const double half = length_of(heap.samples) / 2;
  const double slope = bytes / (heap.judged ? std::min(heap.judged->length(), half) : half);
  return is_exact ? std::min(slope, limits::free_list_bytes_a_step) : slope;
}

Fitter::Fitter(const Capture& capture, const Phases& phases, Axis axis, Rules rules)
    : capture_(capture),
      phases_(phases),
      axis_(axis),
      rules_(rules),
      is_exact_(axis == Axis::step && !capture.run.steps_by_output),
      freed_before_exit_(freed_before_exit(capture)) {}

const Tracks& Fitter::tracks() const { return axis_ == Axis::step ? capture_.by_step : capture_.by_time; }

Stretch Fitter::span() const {
  if (axis_ == Axis::second) return phases_.work.span();
  const double steps =
      phases_.ends_suddenly() ? phases_.last_rise.foot.steps : static_cast<double>(capture_.steps_marked);
  return {0, std::max(steps - 1, 0.0)};
}

bool Fitter::has_pauses() const {
  return std::ranges::any_of(phases_.all, [&](const Phase& phase) {
    return phase.kind == Phase::Kind::idle && phase.seconds.from > span().from &&
           phase.seconds.to < span().to;
  });
}

SeriesByLayer Fitter::fit(const LayerTracks& tracks, const LayerTracks& by_time) const {
  SeriesByLayer fitted;
  for (const auto& [layer, track] : tracks) {
    const Track& timed = by_time.contains(layer) ? by_time.at(layer) : track;
    const TrendThresholds thresholds = thresholds_for(layer, by_time);
    Series series =
        axis_ == Axis::step ? fit_by_step(track, timed, thresholds) : fit_by_time(track, thresholds);
    series.unit = traits_of(layer).unit;
    series.peak = is_exact_ ? track.highest() : timed.highest();
    if (!series.samples.empty()) fitted[layer] = std::move(series);
  }
  const auto native = fitted.extract(Layer::native_heap);
  if (native && fitted.contains(Layer::heap) && rules_.has(Rule::free_lists))
    discount_free_lists(fitted.at(Layer::heap), native.mapped(), capture_, is_exact_);
  return fitted;
}

TrendThresholds Fitter::thresholds_for(Layer layer, const LayerTracks& by_time) const {
  const LayerTraits traits = traits_of(layer);
  TrendThresholds thresholds{.least_rise = traits.least_rise, .rules = rules_};
  if (traits.unit == Unit::bytes) thresholds.large_rise = limits::large_rise;
  // Where the probe counts what is live, the rest of resident memory is the allocator's, and that wanders.
  const PointSpan footprint = footprint_in(by_time);
  if (traits.least_rise == resident_rise && traits.kind != LayerKind::live && by_time.contains(Layer::heap) &&
      !footprint.empty()) {
    const double level = median_point(footprint).y;
    thresholds.least_rise =
        std::clamp(limits::least_footprint_share * level, resident_rise, limits::large_rise / 2);
    thresholds.large_rise = std::max(limits::large_rise, limits::large_footprint_share * level);
    thresholds.has_free_memory = true;
  }
  thresholds.uneven_rise = thresholds.large_rise;
  // Libraries keep no cache of tensors, and a small program has few libraries.
  if (layer == Layer::tensors || layer == Layer::device_tensors) thresholds.uneven_rise = resident_rise;
  if (const PointSpan heap = points_of(by_time, layer);
      !heap.empty() && (layer == Layer::heap || layer == Layer::native_heap))
    thresholds.uneven_rise = std::min(limits::large_rise, limits::minor_share * median_point(heap).y);
  if (is_exact_) thresholds.plateau_share = limits::plateau_share_of_steps;
  if (capture_.ending.is_death()) thresholds.finish = Finish::death;
  // What leads up to a jump, such as the start of workers, is like a final evaluation.
  if (phases_.ends_suddenly()) thresholds.finish = Finish::clean;
  if (axis_ == Axis::step) return thresholds;

  // The last work of a program that waits for requests is no final evaluation.
  if (capture_.ending.is_clean() && !phases_.always_idle && !has_pauses()) thresholds.finish = Finish::clean;
  const double teardown = longest_teardown(capture_);
  const double work = phases_.work.work_until(span().to);
  if (rules_.has(Rule::teardown)) thresholds.teardown = std::min(teardown, limits::teardown_share * work);
  // Memory stands still for a while as a program begins to shut down, however brief its work was.
  thresholds.shortest_plateau = std::min(teardown, work) / 2;
  thresholds.longest_passing = limits::longest_passing;
  if (thresholds.finish == Finish::clean && traits.unit == Unit::bytes && !phases_.ends_suddenly())
    thresholds.freed_before_exit = freed_before_exit_;
  return thresholds;
}

Series Fitter::fit_by_step(const Track& track, const Track& by_time,
                           const TrendThresholds& thresholds) const {
  // After the last line of output comes the teardown, which is no step.
  const PointSpan within = inside(track.points(), span());
  Points points(within.begin(), within.end());
  if (!is_exact_ && !points.empty() && points.front().x == 1) {
    const double first_line = capture_.activity.steps.first_at(1).value_or(0);
    const auto after = std::ranges::lower_bound(by_time.points(), first_line, {}, &Point::x);
    if (after != by_time.points().begin()) points.insert(points.begin(), {0, std::prev(after)->y});
  }
  Series series{verdict_for(points, thresholds)};
  const Fit plain = fit_trend(points, thresholds.least_rise);
  series.early_slope = plain.early_slope;
  series.warmup = plain.warmup;
  series.samples = thin(points, recorded_samples);
  return series;
}

Series Fitter::fit_by_time(const Track& track, const TrendThresholds& thresholds) const {
  const Points points = phases_.work.spliced(track.points());
  const bool is_long_enough = !phases_.is_one_rise && (span().length() >= limits::shortest_phase ||
                                                       capture_.ending.kind == Ending::Kind::out_of_memory);
  Series series{is_long_enough ? verdict_for(points, thresholds) : TrendVerdict()};
  series.samples = thin(floors(inside(track.points(), span()), recorded_samples), recorded_samples);
  // Short bursts leave too little work to judge, but each is a stair between the pauses.
  if (has_pauses() && !grows(&series) && rules_.has(Rule::bursts) && !phases_.ends_suddenly()) {
    const PointSpan with_pauses = inside(track.points(), {span().from, span().to + limits::shortest_phase});
    Series by_wall{verdict_for(with_pauses, thresholds), series.unit, series.samples};
    if (grows(&by_wall) || !series.slope) return by_wall;
  }
  if (!series.slope) return series;
  if (!series.judged) series.judged = last_half_of(points);
  to_seconds(*series.judged, *series.slope, phases_.work);
  if (series.transient_rise)
    to_seconds(series.transient_rise->stretch, series.transient_rise->slope, phases_.work);
  return series;
}

}  // namespace memslope
