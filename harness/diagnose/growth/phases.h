// Splits a run into start-up, work, idle time and teardown. docs/method.md says how.
#pragma once

#include "diagnose/growth/activity.h"
#include "diagnose/growth/work_clock.h"

namespace memslope {

struct Phases {
  std::vector<Phase> all;
  WorkClock work;
  bool always_idle = false;  // and its idle time is on the clock, for want of any other
  bool rose_before_idling = false;
};

Phases phases_of(const Capture& capture);

}  // namespace memslope
