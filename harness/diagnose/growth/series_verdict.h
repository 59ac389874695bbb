// Judges one series of a job or a log by the memory that it keeps. docs/verdicts.md has the method.
#pragma once

#include "diagnose/rules.h"
#include "record/observation.h"

namespace memslope {

enum class Finish {
  open,   // The samples stop, and the program need not.
  clean,  // A short last rise may be the program's checkpoint.
  death,  // Any last rise may be the cause.
};

struct TrendThresholds {
  double least_rise = 0;            // Less than this over half of the run is no rise.
  double large_rise = 0;            // Less than this over the whole run raises no doubt.
  double uneven_rise = large_rise;  // Less than this is growth only if it is straight.
  double noise = 0;                 // The series is known to wander by this much.
  Finish finish = Finish::open;
  bool has_free_memory =
      false;  // It includes what an allocator keeps, and what is live is counted elsewhere.
  double plateau_share = limits::plateau_share;
  double shortest_plateau = 0;
  double teardown = 0;                 // The program may be shutting down for this long at the end.
  double longest_passing = unlimited;  // A last rise that is longer is growth in a run of any length.
  double freed_before_exit = 0;
  Rules rules;
};

TrendVerdict verdict_for(PointSpan points, const TrendThresholds& thresholds);

}  // namespace memslope
