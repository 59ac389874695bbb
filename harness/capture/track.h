// The samples of a run of any length, in bounded memory.
#pragma once

#include <sys/types.h>

#include <cmath>
#include <optional>

#include "record/layer.h"
#include "trend/points.h"

namespace memslope {

// Where it must give up points it keeps the lowest, and it keeps more of the latest: a death is sudden.
class Track {
 public:
  static constexpr std::size_t capacity = 2048;

  // Points are rounded to this, so that a file can hold them exactly.
  static constexpr double parts_per_unit = 1e4;
  static double rounded(double value) { return std::round(value * parts_per_unit) / parts_per_unit; }

  Track() = default;
  Track(Points points, double highest) : points_(std::move(points)), highest_(highest) {}

  // Of two at one x the lower stays. One that comes too late is dropped.
  void add(double x, double y);

  [[nodiscard]] const Points& points() const { return points_; }
  [[nodiscard]] double highest() const { return highest_; }
  [[nodiscard]] double last() const { return points_.empty() ? 0 : points_.back().y; }
  [[nodiscard]] double gain_over(Stretch stretch) const { return memslope::gain_over(points_, stretch); }

  // Of a running total: the x at which it was first `level` or more, if it ever was.
  [[nodiscard]] std::optional<double> first_at(double level) const;

 private:
  void compact();

  Points points_;
  double highest_ = 0;
};

using LayerTracks = std::map<Layer, Track>;

void add(LayerTracks& tracks, double x, const Amounts& amounts);

// No points where the layer is absent.
PointSpan points_of(const LayerTracks& tracks, Layer layer);

// The footprint, or RSS where the kernel has no better.
PointSpan footprint_in(const LayerTracks& tracks);

// Those of a process or a GPU.
inline const LayerTracks& tracks_or_none(const std::map<int, LayerTracks>& by_number, int number) {
  static const LayerTracks none;
  return by_number.contains(number) ? by_number.at(number) : none;
}

// All that goes by one axis.
struct Tracks {
  LayerTracks tree;
  std::map<pid_t, LayerTracks> processes;
  std::map<int, LayerTracks> gpus;
  Track address_space;
};

// Running totals by time, which show what a program was doing.
struct ActivityCounters {
  Track cpu_seconds;
  Track wakings;  // looks that found that it had run since the last
  Track bytes_allocated;
  Track code_loaded;  // Python modules, and mebibytes of libraries
  Track steps;
};

}  // namespace memslope
