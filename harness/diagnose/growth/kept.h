// Kept memory is the least that is held from a moment to the end. Temporaries, evaluations and the teeth of a
// sawtooth are not in it, however long they last.
#pragma once

#include "trend/points.h"

namespace memslope {

class Kept {
 public:
  // There must be a point, and the points must outlive this.
  explicit Kept(PointSpan points);

  [[nodiscard]] double at(double x) const;
  [[nodiscard]] double gain_over(Stretch stretch) const { return at(stretch.to) - at(stretch.from); }

  // Returns the moments at which it was seen to have gained another `height`, with the level that it then
  // had. The first point of a series counts as one.
  [[nodiscard]] Points stairs(Stretch stretch, double height) const;

  // Returns how much a level series would seem to gain, from how far its troughs lie above one another.
  [[nodiscard]] double noise() const;

  // Returns the x at which a last rise begins that is like an earlier one which was given back. If there is
  // no such rise, that is the end.
  [[nodiscard]] double foot_of_last_tooth() const;

 private:
  [[nodiscard]] double excess(std::size_t index) const { return points_[index].y - kept_[index]; }
  [[nodiscard]] std::size_t foot_like(double height, double length, std::size_t earliest) const;

  PointSpan points_;
  std::vector<double> kept_;
};

// Memory falls as a program shuts down, and that would hide all that it had kept. This returns the points up
// to the last peak within `teardown` of the end. A peak is not the last if memory climbs again after it.
PointSpan until_last_peak(PointSpan points, double teardown);

// Returns the lowest point after each fall of more than `depth`.
std::vector<std::size_t> troughs_of(PointSpan points, double depth);

}  // namespace memslope
