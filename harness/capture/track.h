// Keeps the samples of a run of any length in bounded memory.
#pragma once

#include <sys/types.h>

#include <cmath>
#include <optional>

#include "record/layer.h"
#include "trend/points.h"

namespace memslope {

// A Track is a series of points. When it is full, it keeps only the lowest of neighbouring points. It keeps
// more of the latest points, because a program that runs out of memory dies suddenly.
class Track {
 public:
  static constexpr std::size_t capacity = 2048;

  // Coordinates are rounded to this many parts of a unit, so that a file can hold them exactly.
  static constexpr double parts_per_unit = 1e4;
  static double rounded(double value) {
    constexpr double largest_with_parts = 1e11;  // A double has no digits left for them.
    return std::abs(value) < largest_with_parts ? std::round(value * parts_per_unit) / parts_per_unit
                                                : std::round(value);
  }

  Track() = default;
  Track(Points points, double highest) : points_(std::move(points)), highest_(highest) {}

  // Adds a point. Of two points with the same x, the lower stays. A point before the last x is dropped.
  void add(double x, double y);

  [[nodiscard]] const Points& points() const { return points_; }
  [[nodiscard]] double highest() const { return highest_; }
  [[nodiscard]] double last() const { return points_.empty() ? 0 : points_.back().y; }
  [[nodiscard]] double gain_over(Stretch stretch) const { return memslope::gain_over(points_, stretch); }

  // Returns the x at which the track first reached `level`, if it ever did. The track must be a running
  // total.
  [[nodiscard]] std::optional<double> first_at(double level) const;

 private:
  void compact();

  Points points_;
  double highest_ = 0;
};

using LayerTracks = std::map<Layer, Track>;

void add(LayerTracks& tracks, double x, const Amounts& amounts);

// Returns no points if the layer is absent.
PointSpan points_of(const LayerTracks& tracks, Layer layer);

// Returns the points of the footprint, or those of RSS if the kernel offers nothing better.
PointSpan footprint_in(const LayerTracks& tracks);

// Returns the tracks of the process or GPU with that number, or no tracks if there is none.
inline const LayerTracks& tracks_or_none(const std::map<int, LayerTracks>& by_number, int number) {
  static const LayerTracks none;
  return by_number.contains(number) ? by_number.at(number) : none;
}

// Holds all the tracks that share one x axis, which is either steps or seconds.
struct Tracks {
  LayerTracks tree;
  std::map<pid_t, LayerTracks> processes;
  std::map<int, LayerTracks> gpus;
  Track address_space;
};

// These running totals over time show what a program was doing.
struct ActivityCounters {
  Track cpu_seconds;
  Track wakings;  // This counts the checks that found that the program had run since the previous check.
  Track bytes_allocated;
  Track code_loaded;  // Python modules, and mebibytes of libraries
  Track steps;
};

}  // namespace memslope
