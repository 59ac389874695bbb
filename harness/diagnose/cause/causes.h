// What the censuses of all processes say of one growth.
#pragma once

#include "capture/capture.h"
#include "diagnose/cause/growth.h"

namespace memslope {

struct Evidence {
  Cause cause = Cause::unknown;
  std::vector<Holder> holders;
};

// `is_sampled` is whether sites account for the growth, which shows that it is memory that was allocated.
Evidence evidence_on(const Growth& growth, bool is_sampled, const Observation& observed,
                     const Capture& capture);

// Whether the user's own variables hold it, which takes no deep census to see.
bool is_held_by_user(const Growth& growth, const Observation& observed, const Capture& capture);

// Garbage comes and goes with the collector, so it may be large although its layer has no trend.
struct WaitingGarbage {
  Growth growth;  // up to the census that found the most
  Holder holder;
};
std::optional<WaitingGarbage> waiting_garbage(const Observation& observed, const Capture& capture);

// Whether memory moves enough in the last half of the run for that.
bool may_still_make_garbage(const Observation& observed);

}  // namespace memslope
