#include "diagnose/growth/work_clock.h"

#include <algorithm>

namespace memslope {

void WorkClock::add_work(Stretch seconds) {
  if (work_.empty() || work_.back().to < seconds.from) work_.push_back(seconds);
  work_.back().to = seconds.to;
}

void WorkClock::end_at(double seconds) {
  std::erase_if(work_, [=](Stretch work) { return work.from >= seconds; });
  if (!work_.empty()) work_.back().to = std::min(work_.back().to, seconds);
}

Stretch WorkClock::span() const {
  return work_.empty() ? Stretch() : Stretch{work_.front().from, work_.back().to};
}

double WorkClock::work_until(double seconds) const {
  double total = 0;
  for (const Stretch work : work_) total += std::clamp(seconds - work.from, 0.0, work.length());
  return total;
}

double WorkClock::seconds_at(double work) const {
  for (const Stretch stretch : work_) {
    if (work <= stretch.length()) return stretch.from + work;
    work -= stretch.length();
  }
  return span().to;
}

Points WorkClock::spliced(PointSpan by_time) const {
  Points points;
  for (Point point : inside(by_time, span())) {
    for (const Stretch loading : loading_) {
      if (point.x > loading.from)
        point.y -=
            std::max(0.0, value_at(by_time, std::min(point.x, loading.to)) - value_at(by_time, loading.from));
    }
    point.x = work_until(point.x);
    if (points.empty() || point.x > points.back().x) points.push_back(point);
  }
  return points;
}

}  // namespace memslope
