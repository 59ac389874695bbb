#include "trend/change_points.h"

#include <algorithm>
#include <limits>

namespace memslope {

std::vector<std::size_t> optimal_partition(std::size_t count, const SegmentCost& cost, double penalty) {
  std::vector<double> least(count + 1, std::numeric_limits<double>::infinity());
  std::vector<std::size_t> last_start(count + 1);
  least[0] = 0;
  for (std::size_t end = 1; end <= count; ++end) {
    for (std::size_t first = 0; first < end; ++first) {
      const double total = least[first] + cost(first, end) + penalty;
      if (total >= least[end]) continue;
      least[end] = total;
      last_start[end] = first;
    }
  }
  std::vector<std::size_t> ends;
  for (std::size_t end = count; end > 0; end = last_start[end]) ends.push_back(end);
  std::ranges::reverse(ends);
  return ends;
}

}  // namespace memslope
