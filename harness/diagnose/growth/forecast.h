#pragma once

#include "record/finding.h"

namespace memslope {

// For the host and for each GPU, the soonest first. None for growth that is negligible, bounded or over.
std::vector<Forecast> forecasts_for(const Observation& observed, const std::vector<Finding>& findings,
                                    double memory_limit);

}  // namespace memslope
