#include "diagnose/cause/growing_sites.h"

#include <cmath>
#include <ranges>
#include <utility>

namespace memslope {
namespace {

constexpr std::size_t most_sites = 8;

// Each stack's floor in equal parts of the stretch, which leaves temporaries out.
std::vector<SiteFloor> floors_within(const Growth& growth, const SiteHistory& history) {
  std::vector<SiteFloor> floors;
  double last_bucket = -1;
  for (const SiteFloor& floor : history.floors) {
    const double from = growth.place_of(floor.from);
    if (from < growth.stretch.from || growth.place_of(floor.to) > growth.stretch.to) continue;
    const double bucket = std::min<double>(
        std::floor((from - growth.stretch.from) / growth.stretch.length() * limits::line_parts),
        limits::line_parts - 1);
    std::exchange(last_bucket, bucket) == bucket ? floors.back().lower_to(floor) : floors.push_back(floor);
  }
  return floors;
}

// Theil and Sen's, which a teardown in the last bucket does not move.
double median_slope(PointSpan points) {
  std::vector<double> slopes;
  for (std::size_t later = 1; later < points.size(); ++later) {
    for (const Point earlier : points.first(later))
      slopes.push_back((points[later].y - earlier.y) / (points[later].x - earlier.x));
  }
  return median(slopes);
}

// Of so many lines, some would seem to rise by chance.
bool rises_beyond_chance(PointSpan points, std::size_t lines) {
  const auto highest = std::ranges::max_element(points, {}, &Point::y);
  // What follows the top may be the teardown.
  points =
      points.first(std::max<std::size_t>(highest - points.begin() + 1, points.size() - points.size() / 8));
  const Line line = fit_line(points);
  const Points changes = changes_in(points);
  const auto rises = std::ranges::count_if(changes, [](Point change) { return change.y > 0; });
  const bool never_falls = lowest_of(changes) >= 0;
  return static_cast<std::size_t>(rises) >= limits::steady_parts &&
         (never_falls ||
          line.slope > line.slope_error *
                           critical_t(line.freedom, limits::false_line_rate / static_cast<double>(lines)));
}

struct RisingLine {
  double slope = 0;
  std::vector<WeighedStack> stacks;
};

class SiteFinder {
 public:
  SiteFinder(const Growth& growth, const Capture& capture, const FrameNamer& name)
      : growth_(growth), namer_(capture, name) {}

  void add(const SiteHistory& history) {
    const std::vector<SiteFloor> floors = floors_within(growth_, history);
    if (floors.size() < limits::fewest_line_parts ||
        growth_.place_of(floors.back().to) - growth_.place_of(floors.front().from) <
            growth_.stretch.length() / 3)
      return;
    std::map<std::uint32_t, Points> by_stack;
    Points zeros;
    for (const SiteFloor& floor : floors) zeros.push_back({growth_.place_of(floor.from), 0});
    for (std::size_t index = 0; index < floors.size(); ++index) {
      for (const auto [stack, bytes] : floors[index].held) {
        if (layer_of(history.stacks[stack].memory) == growth_.layer && !history.stacks[stack].frames.empty())
          by_stack.try_emplace(stack, zeros).first->second[index].y = bytes;
      }
    }

    std::map<Frame, std::pair<Points, std::vector<WeighedStack>>> by_line;
    for (const auto& [stack, points] : by_stack) {
      if (lowest_of(points) == highest_of(points)) continue;
      auto& [total, stacks] = by_line[namer_.own_frame(history.stacks[stack])];
      if (total.empty()) total = zeros;
      for (std::size_t index = 0; index < points.size(); ++index) total[index].y += points[index].y;
      const std::size_t quarter = points.size() / 4;
      const double rise = lowest_of(std::span(points).last(quarter + 1).first(quarter)) -
                          lowest_of(std::span(points).first(quarter));
      if (rise > 0) stacks.push_back({&history.stacks[stack], rise});
    }
    for (const auto& [own, line] : by_line) {
      const auto& [total, stacks] = line;
      if (stacks.empty() || !rises_beyond_chance(total, by_line.size())) continue;
      lines_[own].slope += median_slope(total);
      std::ranges::copy(stacks, std::back_inserter(lines_[own].stacks));
    }
  }

  void add_if_newcomer(const SiteHistory& history) {
    const std::vector<SiteFloor> floors = floors_within(growth_, history);
    const auto [from, to] = growth_.stretch;
    if (floors.empty() || growth_.place_of(history.floors.front().from) < from ||
        growth_.place_of(history.floors.back().to) < std::lerp(from, to, 1 - limits::minor_share))
      return;
    // Its last floor may have seen its exit.
    for (const auto [number, bytes] : floors[floors.size() / 2].held) {
      const SampledStack& stack = history.stacks[number];
      if (layer_of(stack.memory) != growth_.layer || stack.frames.empty()) continue;
      RisingLine& line = lines_[namer_.own_frame(stack)];
      line.slope += bytes / (to - from);
      line.stacks.push_back({&stack, bytes});
    }
  }

  [[nodiscard]] std::vector<Site> sites() const {
    const std::map<Frame, double> slopes = resident_slopes();
    double total = 0;
    for (const double slope : slopes | std::views::values) total += slope;
    std::vector<Site> sites;
    for (const auto& [own, slope] : slopes) {
      const double share = slope / std::max(total, growth_.slope);
      if (share >= limits::least_named_share)
        sites.push_back({.own = own, .share = share, .slope = share * growth_.slope});
    }
    std::ranges::sort(sites, std::greater(), &Site::share);
    sites.resize(std::min(sites.size(), most_sites));
    for (Site& site : sites) namer_.describe(site, lines_.at(site.own).stacks, true);
    return sites;
  }

 private:
  // A line that gains far more than the whole layer only reserves addresses, or gives back what it takes. It
  // is named only for growth that the other lines do not explain.
  [[nodiscard]] std::map<Frame, double> resident_slopes() const {
    const auto reserves = [&](double slope) {
      return growth_.rules.has(Rule::oversized) && slope > limits::oversized_ratio * growth_.slope;
    };
    double reserved = 0;
    double unexplained = growth_.slope;
    for (const RisingLine& line : lines_ | std::views::values) {
      if (reserves(line.slope)) reserved += line.slope;
      if (!reserves(line.slope)) unexplained -= std::max(line.slope, 0.0);
    }
    if (unexplained < growth_.slope / 2) unexplained = 0;
    std::map<Frame, double> slopes;
    for (const auto& [own, line] : lines_)
      slopes[own] = reserves(line.slope) ? unexplained * line.slope / reserved : std::max(line.slope, 0.0);
    return slopes;
  }

  const Growth& growth_;
  StackNamer namer_;
  std::map<Frame, RisingLine> lines_;
};

}  // namespace

double sampled_gain(const Growth& growth, const Capture& capture) {
  double gain = 0;
  for (const SiteHistory& history : capture.sites | std::views::values) {
    Points totals;
    for (const SiteFloor& floor : floors_within(growth, history)) {
      Point& total = totals.emplace_back(growth.place_of(floor.from), 0);
      for (const auto [stack, bytes] : floor.held)
        total.y += layer_of(history.stacks[stack].memory) == growth.layer ? bytes : 0;
    }
    if (totals.size() >= limits::fewest_line_parts) gain += median_slope(totals) * growth.stretch.length();
  }
  return gain;
}

std::vector<Site> growing_sites(const Growth& growth, const Capture& capture, const FrameNamer& name,
                                bool with_newcomers) {
  if (growth.stretch.length() <= 0) return {};
  SiteFinder finder(growth, capture, name);
  for (const SiteHistory& history : capture.sites | std::views::values) {
    finder.add(history);
    if (with_newcomers) finder.add_if_newcomer(history);
  }
  return finder.sites();
}

}  // namespace memslope
