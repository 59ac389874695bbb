// Decides when --explain takes a census. The length of a run is not known in advance, so the gaps between
// censuses grow as the run goes on.
#pragma once

#include <array>
#include <vector>

#include "capture/site_history.h"

namespace memslope {

class CensusSchedule {
 public:
  struct Situation {
    Moment moment;
    double footprint = 0;
    double code_loaded = 0;
    bool is_loading = false;
  };

  bool is_due(const Situation& now);
  [[nodiscard]] bool is_deep_due(Moment now) const;
  // Returns whether the work began so recently that a leak may not have shown yet.
  [[nodiscard]] bool is_young(Moment now) const;
  void note_round(const Situation& now, bool deep);
  void begin_again(Moment now);

  // Returns the seconds since the program last loaded much code, or since the schedule began again.
  [[nodiscard]] double work_seconds(Moment now) const { return now.seconds - work_began_; }

 private:
  // Returns the footprint's growth since the last round, in bytes a second.
  [[nodiscard]] double pace_since_last(const Situation& now) const;
  [[nodiscard]] bool rises_faster(const Situation& now) const;

  double work_began_ = 0;
  double code_when_work_began_ = 0;
  Situation last_;
  Moment last_deep_;
  std::array<double, 2> earlier_paces_{};
};

// Returns the time of the census that is best dropped: the one that lies closest to the next, relative to its
// age. `times` must hold two or more times in order.
double least_needed(const std::vector<double>& times);

}  // namespace memslope
