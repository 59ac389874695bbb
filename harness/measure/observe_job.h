#pragma once

#include "measure/measure.h"

namespace memslope {

// Adds the series, phases and caveats of a user's program, which may do anything at any time.
void observe_job(const Measurement& measurement, const Plan& plan, Observation& observed);

}  // namespace memslope
