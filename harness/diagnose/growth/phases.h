// Splits a run into start-up, work, idle time and teardown. Only work is judged.
#pragma once

#include "capture/capture.h"
#include "diagnose/growth/work_clock.h"
#include "diagnose/rules.h"

namespace memslope {

struct Phases {
  std::vector<Phase> all;
  WorkClock work;
  bool always_idle = false;  // Its idle time is then on the clock, for want of any other.
  bool rose_before_idling = false;
};

Phases phases_of(const Capture& capture, Rules rules);

// Returns for how many seconds at its end the program may have been shutting down.
double longest_teardown(const Capture& capture);

}  // namespace memslope
