#pragma once

#include "record/matching.h"

namespace memslope {

// The least effects that count as a change. Resident memory varies far more between runs than counted memory.
inline constexpr double least_slope_ratio = 1.25;
inline constexpr double least_peak_ratio = 2;  // a threaded cell's repeats can differ by over half
inline constexpr double least_peak_difference = 32 * mebibyte;

enum class Change { no_longer_reproduces, regressed, improved, added, missing, not_measured, unchanged };

struct FigureChange {
  Layer layer = Layer::footprint;
  Figure figure = Figure::slope;
  double before = 0;
  double after = 0;
  Unit unit = Unit::bytes;
  Axis axis = Axis::step;
};

struct CellChange {
  std::string cell;
  Change change = Change::unchanged;
  std::vector<FigureChange> figures;  // the worse ones first
  const Result* witness = nullptr;    // the run whose reason explains a change that no figure does
  bool witness_is_old = false;
  bool skipped_in_both = false;
};

struct Difference {
  std::vector<CellChange> cells;  // in the order of Change
  std::vector<FactChange> environment;
  bool rehearsed = false;  // any cell of either record
};

std::vector<FactChange> compare_environments(const Record& before, const Record& after);

// It points into both records.
Difference compare(const Record& before, const Record& after);
ExitStatus exit_status_of(const Difference& difference);

}  // namespace memslope
