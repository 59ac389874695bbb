// Finds where a program that has ended began to shut down.
#pragma once

#include "diagnose/growth/activity.h"
#include "diagnose/growth/work_clock.h"

namespace memslope {

// What a server does when it is told to stop.
void mark_shutdown_after_idling(std::vector<Slice>& slices, const LayerTracks& tracks);

// Returns the second at which the work ended.
double mark_teardown(std::vector<Slice>& slices, const WorkClock& work, const Capture& capture);

}  // namespace memslope
