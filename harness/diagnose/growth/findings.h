// What grows in a user's program, and how much that matters.
#pragma once

#include "record/finding.h"

namespace memslope {

inline constexpr double negligible_per_step = 256;  // a float in a list takes 32 bytes
inline constexpr double seconds_per_day = 86400;

// Largest first, and bytes before counts. They have only such causes as the layers show.
std::vector<Finding> findings_in(const Observation& observed);

// Whether its sites are in torch.distributed's ring of recent collectives, which fills as any such job
// begins.
bool is_flight_recorder(const Finding& finding);

// Whether it ends by itself: at the size of what was inherited, or of that ring.
inline bool is_bounded(const Finding& finding) {
  return finding.cause == Cause::copy_on_write || is_flight_recorder(finding);
}

bool is_negligible(const Finding& finding, const Observation& observed);

// Whether nearly all that is gained has never been written to, and so takes no memory.
bool is_untouched(const Finding& finding, const Observation& observed);

// Of a step by the wall's clock, or 1 where the axis is time.
double seconds_per_unit(const Observation& observed);

}  // namespace memslope
