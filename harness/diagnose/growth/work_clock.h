#pragma once

#include "trend/points.h"

namespace memslope {

// Time that runs only while a program works.
class WorkClock {
 public:
  // In the order of time.
  void add_work(Stretch seconds);
  // What memory gains here is code, and is left out too.
  void add_loading(Stretch seconds) { loading_.push_back(seconds); }

  // Leaves out the work after that moment.
  void end_at(double seconds);

  // From the start of the first work to the end of the last.
  [[nodiscard]] Stretch span() const;
  [[nodiscard]] double work_until(double seconds) const;
  [[nodiscard]] double seconds_at(double work) const;

  // The points by this clock, as if the program had done nothing but work.
  [[nodiscard]] Points spliced(PointSpan by_time) const;

 private:
  std::vector<Stretch> work_;
  std::vector<Stretch> loading_;
};

}  // namespace memslope
