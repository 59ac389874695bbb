// Tells a job that one jump killed from one that grew until it died.
#pragma once

#include "capture/capture.h"

namespace memslope {

// Returns the moment at which memory ran out, or null. A request that malloc refused counts only if the
// program then died, since libraries try sizes that they can do without.
const PeakSample* shortage_in(const Capture& capture);

// Returns whether the job ended with it.
bool was_last(const PeakSample& shortage, const Capture& capture);

// In seconds, for a run of that many.
double longest_brief_rise(double seconds);

struct LastRise {
  Ascent ascent = Ascent::gradual;
  Moment foot;  // Unless it is gradual, only what came before this can be growth.
};

// `work_began` is in seconds.
LastRise last_rise_to(const PeakSample& shortage, const Capture& capture, double work_began);

}  // namespace memslope
