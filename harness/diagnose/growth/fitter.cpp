#include "diagnose/growth/fitter.h"

#include <numeric>

#include "trend/clean.h"

namespace memslope {
namespace {

// Of a rise that begins late or is given back. Between steps a count is exact; inside them it is not.
constexpr double least_exact_height = kibibyte;
constexpr double least_sampled_height = 256 * kibibyte;

// A last rise that is shorter is taken for a checkpoint, which is likelier still where the steps are over.
constexpr double shortest_rise_seconds = 0.8;
constexpr double shortest_rise_after_steps = 2;
constexpr double long_rise_seconds = 60;

// A slope by the work's clock becomes one by the wall's.
void to_seconds(Stretch& stretch, Interval& slope, const WorkClock& clock) {
  const Stretch work = std::exchange(stretch, {clock.seconds_at(stretch.from), clock.seconds_at(stretch.to)});
  const double share = work.length() / stretch.length();
  slope = {slope.value * share, slope.low * share, slope.high * share};
}

// As each idle phase begins; none unless the work ends in one.
Points levels_at_rest(PointSpan by_time, const Phases& phases) {
  Points levels;
  for (const Phase& phase : phases.all) {
    const auto [from, to] = phase.seconds;
    if (phase.kind == Phase::Kind::idle) levels.push_back({from, value_at(by_time, std::midpoint(from, to))});
  }
  return !levels.empty() && levels.back().x >= phases.work.span().to ? levels : Points();
}

// Python keeps freed objects for reuse, 2,000 of a kind, and a healthy loop may take thousands of steps to
// fill those lists. So a rise of the heap that they could hold is judged without Python's small objects.
void discount_free_lists(Series& heap, const Series& native) {
  constexpr double free_list_bytes = 256 * kibibyte;
  if (!heap.slope || !native.slope || heap.transient_rise || heap.trend == native.trend) return;
  const double least_slope = free_list_bytes / heap.judged.value_or(last_half_of(heap.samples)).length();
  if (heap.slope->value >= least_slope) return;
  heap.trend = native.trend;
  heap.transient_rise = native.transient_rise;
  heap.judged = native.judged;
  heap.released = native.released;
  heap.detectable_slope = std::max(native.detectable_slope, grows(&native) ? 0 : least_slope);
  // A heap that is called flat or level still shows the slope that was measured of all of it.
  if (native.trend != Trend::flat && native.trend != Trend::levels_off) heap.slope = native.slope;
}

}  // namespace

Fitter::Fitter(const Capture& capture, const Phases& phases, Axis axis, bool steps_by_output)
    : capture_(capture), phases_(phases), axis_(axis), is_exact_(axis == Axis::step && !steps_by_output) {}

const Tracks& Fitter::tracks() const { return axis_ == Axis::step ? capture_.by_step : capture_.by_time; }

Stretch Fitter::span() const {
  if (axis_ == Axis::second) return phases_.work.span();
  return {0, std::max(static_cast<double>(capture_.steps_marked) - 1, 0.0)};
}

SeriesByLayer Fitter::fit(const LayerTracks& tracks, const LayerTracks& by_time) const {
  SeriesByLayer fitted;
  for (const auto& [layer, track] : tracks) {
    const Track& timed = by_time.contains(layer) ? by_time.at(layer) : track;
    Series series = axis_ == Axis::step ? fit_by_step(track, timed, layer) : fit_by_time(track, layer);
    series.unit = traits_of(layer).unit;
    series.peak = is_exact_ ? track.highest() : timed.highest();
    if (!series.samples.empty()) fitted[layer] = std::move(series);
  }
  if (auto native = fitted.extract(Layer::native_heap); native && fitted.contains(Layer::heap))
    discount_free_lists(fitted.at(Layer::heap), native.mapped());
  return fitted;
}

TrendThresholds Fitter::thresholds_for(Layer layer) const {
  const LayerTraits traits = traits_of(layer);
  TrendThresholds thresholds{traits.least_rise, 2 * traits.least_rise};
  thresholds.ends_at_work = is_exact_;
  if (traits.unit == Unit::bytes)
    thresholds.least_height =
        std::max(thresholds.least_height, is_exact_ ? least_exact_height : least_sampled_height);
  if (capture_.ending.is_death()) {
    thresholds.finish = Finish::death;
  } else if (axis_ == Axis::second) {
    const double work = phases_.work.work_until(span().to);
    const double least =
        capture_.steps_marked >= fewest_samples ? shortest_rise_after_steps : shortest_rise_seconds;
    thresholds.shortest_rise = std::clamp(shortest_rise_share * work, least, long_rise_seconds);
    if (capture_.ending.is_clean() && !phases_.always_idle) thresholds.finish = Finish::clean;
  }
  return thresholds;
}

Series Fitter::fit_by_step(const Track& track, const Track& by_time, Layer layer) const {
  // After the last line of output comes the teardown, which is no step.
  const PointSpan within = inside(track.points(), span());
  Points points(within.begin(), within.end());
  if (!is_exact_ && !points.empty() && points.front().x == 1) {
    const double first_line = capture_.activity.steps.first_at(1).value_or(0);
    const auto after = std::ranges::lower_bound(by_time.points(), first_line, {}, &Point::x);
    if (after != by_time.points().begin()) points.insert(points.begin(), {0, std::prev(after)->y});
  }
  // Just after a line, the program may not yet have begun its step.
  Series series{fit_floor(is_exact_ ? points : without_lags(points, fewest_samples), thresholds_for(layer))};
  const Fit plain = fit_trend(points, traits_of(layer).least_rise);
  series.early_slope = plain.early_slope;
  series.warmup = plain.warmup;
  series.samples = thin(points, recorded_samples);
  return series;
}

Series Fitter::fit_by_time(const Track& track, Layer layer) const {
  const Points points = phases_.work.spliced(track.points());
  const bool is_long_enough =
      span().length() >= shortest_work_seconds || capture_.ending.kind == Ending::Kind::out_of_memory;
  Series series{is_long_enough ? fit_floor(points, thresholds_for(layer)) : TrendVerdict()};
  series.samples = thin(floors(inside(track.points(), span()), recorded_samples), recorded_samples);
  if (!series.slope) return series;
  if (!series.judged) series.judged = last_half_of(points);
  to_seconds(*series.judged, *series.slope, phases_.work);
  if (series.transient_rise)
    to_seconds(series.transient_rise->stretch, series.transient_rise->slope, phases_.work);
  // Short bursts leave too little work to fit, but the pauses between them are exact.
  if (const auto rise =
          rise_by_stairs(levels_at_rest(track.points(), phases_), thresholds_for(layer).least_height);
      rise && !grows(&series))
    count_as_growth(series, *rise);
  return series;
}

}  // namespace memslope
