// Splits a run into start-up, work, idle time and teardown. Only work is judged.
#pragma once

#include "diagnose/growth/ascent.h"
#include "diagnose/growth/work_clock.h"
#include "diagnose/rules.h"

namespace memslope {

struct Phases {
  std::vector<Phase> all;
  WorkClock work;
  bool always_idle = false;  // Its idle time is then on the clock, for want of any other.
  bool rose_before_idling = false;
  LastRise last_rise;  // The clock ends at its foot, unless that would leave too little to judge.
  bool is_one_rise = false;

  [[nodiscard]] bool ends_suddenly() const { return last_rise.ascent != Ascent::gradual; }
};

Phases phases_of(const Capture& capture, Rules rules);

// Returns for how many seconds at its end the program may have been shutting down.
double longest_teardown(const Capture& capture);

}  // namespace memslope
