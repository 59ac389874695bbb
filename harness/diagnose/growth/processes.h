// Judges the processes of a watched job one by one, so that one's frees do not hide another's leak.
#pragma once

#include "diagnose/growth/fitter.h"

namespace memslope {

// The root, then those that lasted and gained the most.
std::vector<Process> processes_of(const Capture& capture, const Fitter& fitter, bool counts_heap);

}  // namespace memslope
