// Takes out of a series what bounded memory does all the time, and leaves any drift in it.
#pragma once

#include "trend/points.h"

namespace memslope {

// The last `count` points, less any pattern that repeats at least three times in `points`.
// A sawtooth becomes level, a regular staircase a line.
Points seasonally_adjusted(PointSpan points, std::size_t count);

// Leaves out the stretches that stand far above all that comes later, such as an evaluation's.
Points without_temporaries(PointSpan points, double least_height);

// Replaces points that stand far from their neighbours. A lasting shift stays.
Points hampel_filtered(PointSpan points);

// Leaves out one or two points of a steady rise that still show the step before, if `fewest` then remain.
Points without_lags(PointSpan points, std::size_t fewest);

}  // namespace memslope
