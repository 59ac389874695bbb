#pragma once

#include "capture/capture.h"
#include "diagnose/rules.h"

namespace memslope {

// Adds the series, phases and caveats of a user's program, which may do anything at any time.
void add_series_of_job(const Capture& capture, Observation& observed, Rules rules);

}  // namespace memslope
