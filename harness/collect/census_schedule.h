// When --explain takes a census. Nobody knows how long a run will be, so the gaps grow with it.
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
  [[nodiscard]] bool is_young(Moment now) const;  // a leak may not have shown yet
  void note_round(const Situation& now, bool deep);
  void begin_again(Moment now);

  // Since the program last loaded much code, or the schedule began again.
  [[nodiscard]] double work_seconds(Moment now) const { return now.seconds - work_began_; }

 private:
  [[nodiscard]] double pace_since_last(const Situation& now) const;  // of the footprint, in bytes a second
  [[nodiscard]] bool rises_faster(const Situation& now) const;

  double work_began_ = 0;
  double code_when_work_began_ = 0;
  Situation last_;
  Moment last_deep_;
  std::array<double, 2> earlier_paces_{};
};

// Of the times of two censuses or more, in order: the one that lies closest to the next, for its age.
double least_needed(const std::vector<double>& times);

}  // namespace memslope
