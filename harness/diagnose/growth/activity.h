// What a program was doing, slice by slice of its time.
#pragma once

#include "capture/capture.h"

namespace memslope {

// Work that spans less is too short to judge by time.
inline constexpr double shortest_work_seconds = 1;

struct Slice {
  Stretch seconds;
  Phase::Kind kind = Phase::Kind::work;
  bool counts = true;  // false for the pauses in work that comes now and then
  bool busy = false;
};

// Covers the whole run.
std::vector<Slice> slices_of(const Capture& capture);

// Neighbours of one kind become one phase.
std::vector<Phase> joined(const std::vector<Slice>& slices);
void relabel(std::vector<Slice>& slices, Stretch seconds, Phase::Kind kind);

// Tensors and heap, on the host and on devices. No points without the probe.
Points counted_memory(const LayerTracks& tracks);

}  // namespace memslope
