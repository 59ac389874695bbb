#pragma once

#include "diagnose/growth/phases.h"

namespace memslope {

// Fits the tracks of a user's program by one axis.
class Fitter {
 public:
  Fitter(const Capture& capture, const Phases& phases, Axis axis, bool steps_by_output);

  [[nodiscard]] Axis axis() const { return axis_; }
  [[nodiscard]] const Tracks& tracks() const;

  // What is judged: the steps, or the seconds from the first work to the last.
  [[nodiscard]] Stretch span() const;

  // `by_time` has the same layers as `tracks`. Those with no point in the span are left out.
  [[nodiscard]] SeriesByLayer fit(const LayerTracks& tracks, const LayerTracks& by_time) const;

 private:
  [[nodiscard]] TrendThresholds thresholds_for(Layer layer) const;
  [[nodiscard]] Series fit_by_step(const Track& track, const Track& by_time, Layer layer) const;
  [[nodiscard]] Series fit_by_time(const Track& track, Layer layer) const;

  const Capture& capture_;
  const Phases& phases_;
  Axis axis_;
  bool is_exact_;  // the points were taken between steps
};

}  // namespace memslope
