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

std::optional<std::size_t> bend_in(PointSpan points, std::size_t margin) {
  if (points.size() <= 2 * margin) return std::nullopt;
  const auto count = static_cast<double>(points.size());
  Point mean;
  for (const Point point : points) mean = {mean.x + point.x / count, mean.y + point.y / count};
  double x_squares = 0;
  double slope = 0;
  for (const Point point : points) {
    x_squares += (point.x - mean.x) * (point.x - mean.x);
    slope += (point.x - mean.x) * (point.y - mean.y);
  }
  slope /= x_squares;

  // Sums over the points after the bend, of x and of the straight line's residual r.
  struct {
    double n = 0, x = 0, xx = 0, r = 0, xr = 0;
  } after;
  std::optional<std::size_t> best;
  double most_explained = 0;
  for (std::size_t index = points.size() - 1; index >= margin && index > 0; --index) {
    const double x = points[index].x - mean.x;
    const double hinge = after.x - after.n * x;
    const double along_x = after.xx - x * after.x;
    const double unlike_line = along_x - x * hinge - hinge * hinge / count - along_x * along_x / x_squares;
    const double along_residuals = after.xr - x * after.r;
    if (index + margin < points.size() && along_residuals * along_residuals > most_explained * unlike_line &&
        unlike_line > 0) {
      most_explained = along_residuals * along_residuals / unlike_line;
      best = index;
    }
    const double residual = points[index].y - mean.y - slope * x;
    after = {after.n + 1, after.x + x, after.xx + x * x, after.r + residual, after.xr + x * residual};
  }
  return best;
}

}  // namespace memslope
