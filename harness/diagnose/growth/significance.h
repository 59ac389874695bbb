// Decides whether the growth that was found matters.
#pragma once

#include "capture/capture.h"
#include "diagnose/rules.h"
#include "record/finding.h"

namespace memslope {

inline constexpr double seconds_per_day = 86400;

// Returns the seconds that a step takes, or 1 where the axis is time.
double seconds_per_unit(const Observation& observed);

// Returns the bytes a day of all growth together, at the top of its interval.
double most_growth_a_day(const std::vector<Finding>& findings, const Observation& observed);

// Marks all findings as negligible, or none.
void mark_negligible(std::vector<Finding>& findings, const Observation& observed, double memory_limit,
                     Rules rules);

// Takes back a rise of the heap that the caches of Python and its libraries account for. Its series is then
// flat, with a detectable slope that says what such a rise could hide.
void discount_warm_up(std::vector<Finding>& findings, Observation& observed, const Capture& capture,
                      Rules rules);

}  // namespace memslope
