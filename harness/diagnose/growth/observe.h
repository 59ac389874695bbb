// Fits every series of a capture. There are none beside an obstacle.
#pragma once

#include "capture/capture.h"
#include "diagnose/rules.h"

namespace memslope {

// A corpus cell is a steady loop.
Observation observe_cell(const Capture& capture);

// A user's program may do anything at any time.
Observation observe_job(const Capture& capture, Rules rules);

}  // namespace memslope
