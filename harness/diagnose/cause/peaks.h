// From the stacks and censuses of the highest moments to the lines and variables that filled the memory.
#pragma once

#include "diagnose/cause/stacks.h"

namespace memslope {

// Completes `observed.peak`, and adds the other peaks.
void explain_peaks(Observation& observed, const Capture& capture, const FrameNamer& name);

// A rise that ends in a death is no growth if the variables show one unfinished step: a collection that a
// statement is still building, or a brief rise in which nothing piles up.
void discount_unfinished_step(std::vector<Finding>& findings, Observation& observed);

}  // namespace memslope
