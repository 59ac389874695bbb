#include "diagnose/growth/stairs.h"

#include <cmath>

#include "diagnose/rules.h"

namespace memslope {

Rise rise_through(PointSpan stairs) {
  const Stretch stretch{stairs.front().x, stairs.back().x};
  const double height = stairs.back().y - stairs.front().y;
  const double pace = height / stretch.length();
  Interval slope = stairs.size() > 2 ? t_interval(fit_line(stairs)) : Interval{pace, pace, pace};
  slope.low = std::max(slope.low, 0.0);  // Kept memory cannot fall.
  return {stretch, height, slope};
}

double longest_wait(PointSpan stairs) {
  double longest = 0;
  for (std::size_t index = 1; index < stairs.size(); ++index)
    longest = std::max(longest, stairs[index].x - stairs[index - 1].x);
  return longest;
}

bool keeps_pace(PointSpan stairs, std::size_t parts, double share) {
  if (stairs.size() <= parts) return false;
  const double pace = (stairs.back().y - stairs.front().y) / length_of(stairs);
  auto from = stairs.begin();
  for (std::size_t left = parts; left > 0; --left) {
    const double due = from->x + (stairs.back().x - from->x) / static_cast<double>(left);
    const auto to = std::ranges::min_element(from + 1, stairs.end() - static_cast<std::ptrdiff_t>(left - 1),
                                             {}, [=](Point stair) { return std::abs(stair.x - due); });
    // A part that is a sliver of the whole shows nothing.
    if (to->y - from->y < share * pace * std::max(to->x - from->x, limits::minor_share * length_of(stairs)))
      return false;
    from = to;
  }
  return true;
}

bool is_straight(PointSpan stairs, double end) {
  const double usual_wait = length_of(stairs) / static_cast<double>(stairs.size() - 1);
  return keeps_pace(stairs, limits::straight_parts, limits::straight_pace) &&
         end - stairs.back().x <= std::max(usual_wait, limits::finale_share * length_of(stairs));
}

}  // namespace memslope
