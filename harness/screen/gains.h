// Judges the readings of a screening, which are too few for a trend. Its first quarter is taken for a
// warm-up.
#pragma once

#include "capture/track.h"

namespace memslope {

// Returns the layers of live memory that gain in each of the last three quarters, with their usual gain a
// step.
Amounts steady_gains(const LayerTracks& tracks);

// Returns whether no layer gains more than `max_slope` bytes a step in any of those quarters, and no count
// gains in all of them. `watch` would then find no more either.
bool stays_within(const LayerTracks& tracks, double max_slope);

}  // namespace memslope
