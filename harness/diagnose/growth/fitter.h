#pragma once

#include "diagnose/growth/phases.h"
#include "diagnose/growth/series_verdict.h"

namespace memslope {

// Judges the tracks of a user's program by one axis.
class Fitter {
 public:
  Fitter(const Capture& capture, const Phases& phases, Axis axis, Rules rules);

  [[nodiscard]] Axis axis() const { return axis_; }
  [[nodiscard]] const Tracks& tracks() const;

  // Returns what is judged: the steps, or the seconds from the first work to the last.
  [[nodiscard]] Stretch span() const;

  // `by_time` has the same layers as `tracks`. Those with no point in the span are left out.
  [[nodiscard]] SeriesByLayer fit(const LayerTracks& tracks, const LayerTracks& by_time) const;

 private:
  [[nodiscard]] bool has_pauses() const;
  [[nodiscard]] TrendThresholds thresholds_for(Layer layer, const LayerTracks& by_time) const;
  [[nodiscard]] Series fit_by_step(const Track& track, const Track& by_time,
                                   const TrendThresholds& thresholds) const;
  [[nodiscard]] Series fit_by_time(const Track& track, const TrendThresholds& thresholds) const;

  const Capture& capture_;
  const Phases& phases_;
  Axis axis_;
  Rules rules_;
  bool is_exact_;  // The points were taken between steps.
  double freed_before_exit_;
};

// Returns the slope below which a rise of a Python program's heap may be its caches filling.
double warm_up_slope(const Series& heap, const Capture& capture, bool is_exact,
                     double most_bytes = limits::most_warm_up);

}  // namespace memslope
