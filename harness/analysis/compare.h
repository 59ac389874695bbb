#pragma once

#include "record/record.h"

namespace memslope {

// The least effects that count as a change. Resident memory varies far more between runs than counted memory.
inline constexpr double least_slope_ratio = 1.25;
inline constexpr double least_peak_ratio = 2;  // a threaded cell's repeats can differ by over half
inline constexpr double least_peak_difference = 32 * mebibyte;

enum class Change { no_longer_reproduces, regressed, improved, added, missing, not_measured, unchanged };

struct CellChange {
  std::string cell;
  Change change = Change::unchanged;
  std::string detail;
  bool skipped_in_both = false;
};

struct FactChange {
  std::string name;
  std::string before;
  std::string after;
};

struct Difference {
  std::vector<CellChange> cells;  // in the order of Change
  std::vector<FactChange> environment;
  bool rehearsed = false;  // any cell of either record
};

Difference compare(const Record& before, const Record& after);
const char* name_of(Change change);
ExitStatus exit_status_of(const Difference& difference);

}  // namespace memslope
