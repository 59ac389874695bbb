// When each cell changed, over many nights.
#pragma once

#include "history/night.h"
#include "record/matching.h"

namespace memslope {

inline constexpr Sensitivity for_counted_slopes{
    .least_ratio = 1.1, .least_noise = 0.01, .share_of_noise = 2.0 / 3};
// Resident memory varies far more from run to run, so one odd night says little.
inline constexpr Sensitivity for_resident_slopes{.least_ratio = 1.25, .least_noise = 0.03, .hold = 3};
inline constexpr Sensitivity for_peaks{
    .least_ratio = 1.25, .least_difference = 16 * mebibyte, .least_noise = 0.03, .hold = 3};

// Nights are indices into the history's.
struct GaugeShift {
  Gauge gauge;
  Shift shift;
};

// All that began to change in one cell in one night.
struct Turn {
  std::size_t night = 0;
  std::size_t night_before = 0;                           // that has the cell
  std::optional<std::pair<CellState, CellState>> states;  // before and after
  std::vector<GaugeShift> shifts;
  std::vector<FactChange> environment;  // between those two nights
  bool is_news = false;                 // the latest night brought it to light
};

struct CellHistory {
  std::string id;
  std::string name;
  std::string setting;  // empty unless the cell is run in several
  bool rehearsed = false;
  std::vector<Turn> turns;
  std::map<Gauge, Points> curves;  // by night
};

struct History {
  Strings nights;                  // their names, oldest first
  std::vector<CellHistory> cells;  // those that changed
  std::size_t followed = 0;        // cells that two nights or more have
  Strings missing;                 // cells that the latest night lacks, and the one before it has
  bool only_news = false;
};

History history_of(const std::vector<Night>& nights);

void keep_news(History& history);

ExitStatus exit_status_of(const History& history);

}  // namespace memslope
