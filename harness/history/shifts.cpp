#include "history/shifts.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <functional>
#include <numeric>

#include "trend/change_points.h"
#include "trend/line.h"

namespace memslope {
namespace {

using Values = std::vector<double>;

// A boundary must be worth this many standard errors, since a matrix has thousands of series.
constexpr double least_standard_errors = 7;

// Of a change, which one night must make for it to be a step.
constexpr double share_of_a_step = 0.6;

Values each_of(std::span<const Level> levels, auto figure) {
  Values values;
  for (const Level& level : levels) values.push_back(std::invoke(figure, level));
  return values;
}

bool differ(double one, double other, const Sensitivity& sensitivity) {
  const double low = std::max(0.0, std::min(one, other));
  const double high = std::max(one, other);
  return high > sensitivity.least_ratio * low && high - low > sensitivity.least_difference;
}

// It removes a night that stands alone, and leaves steps and drifts where they are.
Values running_median(const Values& values, std::size_t reach) {
  Values smooth;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::size_t side = std::min({reach, index, values.size() - 1 - index});
    const auto near = std::span(values).subspan(index - side, 2 * side + 1);
    smooth.push_back(median({near.begin(), near.end()}));
  }
  return smooth;
}

// A standard deviation, from the smaller share of the moves between nights: the others may be real changes.
// It is widened where few moves tell of it.
double nightly_scatter(const Values& values, double share) {
  Values moves;
  for (std::size_t index = 1; index < values.size(); ++index)
    moves.push_back(values[index] - values[index - 1]);
  const double drift = moves.size() > 2 ? median(moves) : 0;
  for (double& move : moves) move = (move - drift) * (move - drift);
  std::ranges::sort(moves);
  const double kept = std::floor(share * static_cast<double>(moves.size()));
  if (kept == 0) return 0;
  moves.resize(static_cast<std::size_t>(kept));

  const boost::math::normal normal;
  const double edge = boost::math::quantile(normal, (1 + share) / 2);
  const double variance_left = 1 - 2 * edge * boost::math::pdf(normal, edge) / share;
  const double widening = critical_t(kept, 0.01) / boost::math::quantile(normal, 0.99);
  return widening * std::sqrt(std::reduce(moves.begin(), moves.end()) / kept / variance_left / 2);
}

std::vector<std::size_t> ends_of_steady_runs(const Values& values, double noise) {
  Values sums = {0};
  Values squares = {0};
  for (const double value : values) {
    const double scaled = (value - values.front()) / noise;
    sums.push_back(sums.back() + scaled);
    squares.push_back(squares.back() + scaled * scaled);
  }
  const auto normal_cost = [&](std::size_t first, std::size_t end) {
    const double sum = sums[end] - sums[first];
    return (squares[end] - squares[first] - sum * sum / static_cast<double>(end - first)) / 2;
  };
  return optimal_partition(values.size(), normal_cost, least_standard_errors * least_standard_errors / 2);
}

// One for each boundary between two steady runs of nights, however small.
std::vector<Shift> boundaries_in(std::span<const Level> levels, const Sensitivity& sensitivity) {
  // Noise is in proportion to a figure, so its logarithm is judged; the offset keeps the noise about zero
  // small.
  const Values values = each_of(levels, &Level::value);
  const double offset = 10 * median(each_of(levels, &Level::too_small)) + std::ranges::max(values) / 1e4;
  const auto shifted = [&](const Level& level) { return std::max(0.0, level.value) + offset; };
  const Values logs = each_of(levels, [&](const Level& level) { return std::log(shifted(level)); });
  const Values doubts = each_of(levels, [&](const Level& level) { return level.doubt / shifted(level); });
  const double noise =
      std::max({nightly_scatter(logs, sensitivity.share_of_noise), median(doubts), sensitivity.least_noise});
  const std::size_t reach = std::max<std::size_t>(1, sensitivity.hold - 1);
  const auto ends = ends_of_steady_runs(running_median(logs, reach), noise);

  const Values smooth = running_median(values, reach);
  const auto level_of = [&](std::size_t run) {
    const std::size_t first = run > 0 ? ends[run - 1] : 0;
    return median(each_of(levels.subspan(first, ends[run] - first), &Level::value));
  };
  std::vector<Shift> boundaries;
  for (std::size_t run = 1; run < ends.size(); ++run) {
    const std::size_t night = ends[run - 1];
    Shift& shift = boundaries.emplace_back(Shift{night, night, level_of(run - 1), level_of(run)});
    shift.sudden = differ(shift.before, shift.after, sensitivity) &&
                   (smooth[night] - smooth[night - 1]) / (shift.after - shift.before) >= share_of_a_step;
  }
  return boundaries;
}

// Joins each gradual shift to a gradual one before it in the same direction, where `belongs(index)` agrees.
std::vector<Shift> joined(const std::vector<Shift>& pieces, auto belongs) {
  const auto rises = [](const Shift& shift) { return shift.after > shift.before; };
  std::vector<Shift> shifts;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Shift& next = pieces[index];
    if (index > 0 && !shifts.back().sudden && !next.sudden && rises(shifts.back()) == rises(next) &&
        belongs(index)) {
      shifts.back().last = next.last;
      shifts.back().after = next.after;
    } else {
      shifts.push_back(next);
    }
  }
  return shifts;
}

// A drift is cut into a staircase. It ends at a stair that is far longer than one beside it.
std::vector<Shift> with_stairs_joined(const std::vector<Shift>& boundaries, std::size_t nights) {
  const auto stair_before = [&](std::size_t index) {
    return (index < boundaries.size() ? boundaries[index].first : nights) -
           (index > 0 ? boundaries[index - 1].first : 0);
  };
  return joined(boundaries, [&](std::size_t index) {
    return stair_before(index) <= 3 * std::min(stair_before(index - 1), stair_before(index + 1)) + 3;
  });
}

// Shifts that are too small by themselves count once they add up.
std::vector<Shift> with_small_ones_joined(const std::vector<Shift>& shifts, const Sensitivity& sensitivity) {
  const auto is_small = [&](const Shift& shift) { return !differ(shift.before, shift.after, sensitivity); };
  return joined(shifts,
                [&](std::size_t index) { return is_small(shifts[index - 1]) && is_small(shifts[index]); });
}

}  // namespace

std::vector<Shift> shifts_in(std::span<const Level> levels, const Sensitivity& sensitivity) {
  if (std::ranges::none_of(levels, &Level::matters)) return {};
  const auto [lowest, highest] = std::ranges::minmax(levels, {}, &Level::value);
  if (highest.value <= 0 || !differ(lowest.value, highest.value, sensitivity)) return {};

  std::vector<Shift> shifts = with_small_ones_joined(
      with_stairs_joined(boundaries_in(levels, sensitivity), levels.size()), sensitivity);
  std::erase_if(shifts, [&](const Shift& shift) {
    if (shift.first < sensitivity.hold || levels.size() - shift.first < sensitivity.hold) return true;
    const Level& higher = levels[shift.after > shift.before ? shift.last : shift.first - 1];
    return !higher.matters || !differ(shift.before, shift.after, sensitivity);
  });
  return shifts;
}

}  // namespace memslope
