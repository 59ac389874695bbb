// Takes out of a series what bounded memory does all the time, and leaves any drift in it.
#pragma once

#include "trend/points.h"

namespace memslope {

// The last `count` points, less any pattern that repeats at least three times in `points`.
// A sawtooth becomes level, a regular staircase a line.
Points seasonally_adjusted(PointSpan points, std::size_t count);

// Replaces points that stand far from their neighbours. A lasting shift stays.
Points hampel_filtered(PointSpan points);

}  // namespace memslope
