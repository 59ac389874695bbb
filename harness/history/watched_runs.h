// Compares a watched program before and after a change to it.
#pragma once

#include "history/compare.h"

namespace memslope {

// Growth by time depends on how busy the machine was, and growth by step does not.
inline constexpr double least_ratio_by_time = 2;

struct RunChange {
  enum class Reason { none, rate, count, peak, shortage, failure, doubt };

  Repeats before;
  Repeats after;
  Change change = Change::unchanged;  // or improved, regressed or not_measured
  Reason reason = Reason::none;
  Axis axis = Axis::second;  // of the two rates: steps only if both runs have them
  Interval rate_before;
  Interval rate_after;
};

// Returns whether all its cells are watched runs, and not those of a hunt.
bool is_watched(const Record& record);

// One for each allocator that both have. If each has one, those are the pair. It points into both records.
std::vector<RunChange> compare_runs(const Record& before, const Record& after);

ExitStatus exit_status_of(const std::vector<RunChange>& changes);

// Returns whether it has growth that is not negligible.
bool grows(const Result& run);

}  // namespace memslope
