#include "capture/site_history.h"

#include <algorithm>

namespace memslope {

void SiteFloor::lower_to(const SiteFloor& later) {
  to = later.to;
  auto other = later.held.begin();
  for (Held& each : held) {
    while (other != later.held.end() && other->stack < each.stack) ++other;
    each.bytes =
        other != later.held.end() && other->stack == each.stack ? std::min(each.bytes, other->bytes) : 0;
  }
  std::erase_if(held, [](Held each) { return each.bytes == 0; });
}

// Appends a floor, and merges neighbours when the history is full. Recent floors are merged less, because a
// program dies suddenly. So are floors that span many steps, because the steps may be a brief part of a run.
void SiteHistory::add(SiteFloor floor) {
  constexpr double parts = 96;
  constexpr double parts_per_age = 6;
  floors.push_back(std::move(floor));
  if (floors.size() < capacity) return;
  const Moment end = floors.back().to;
  const double widest = (end.seconds - floors.front().from.seconds) / parts;
  std::vector<SiteFloor> kept;
  for (SiteFloor& each : floors) {
    const bool joins = !kept.empty() &&
                       each.to.seconds - kept.back().from.seconds <=
                           std::min(widest, (end.seconds - each.to.seconds) / parts_per_age) &&
                       each.to.steps - kept.back().from.steps <= end.steps / parts;
    joins ? kept.back().lower_to(each) : kept.push_back(std::move(each));
  }
  floors = std::move(kept);
}

}  // namespace memslope
