// From the stacks and censuses of the highest moments to the lines and variables that filled the memory.
#pragma once

#include "diagnose/cause/stacks.h"

namespace memslope {

// Completes `observed.peak`, and adds the other peaks.
void explain_peaks(Observation& observed, const Capture& capture, const FrameNamer& name);

}  // namespace memslope
