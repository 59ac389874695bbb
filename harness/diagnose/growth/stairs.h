// Stairs are the points at which kept memory was seen to have risen by another step. A smooth rise has many.
#pragma once

#include "record/observation.h"

namespace memslope {

// There must be two stairs.
Rise rise_through(PointSpan stairs);

double longest_wait(PointSpan stairs);

// Cuts a rise into parts of about equal length, at its stairs, and returns whether each keeps a share of its
// pace.
bool keeps_pace(PointSpan stairs, std::size_t parts, double share);

// A straight rise keeps nearly all of its pace, and goes on to `end`.
bool is_straight(PointSpan stairs, double end);

}  // namespace memslope
