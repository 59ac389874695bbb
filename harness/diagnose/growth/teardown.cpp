#include "diagnose/growth/teardown.h"

namespace memslope {
namespace {

constexpr double longest_last_level = 1.5;  // that a program stays on while it begins to shut down

double longest_teardown(double work) { return std::clamp(work / 20, 3.0, 30.0); }

// Zero where there were too few to go by.
double last_step_in(const ActivityCounters& activity) {
  const Track& steps = activity.steps;
  return steps.last() >= fewest_samples ? *steps.first_at(steps.last()) : 0;
}

struct Summit {
  double work = 0;  // at which memory left its last level, or reached it
  bool reached = false;
};

// The floor at the finest scale that is free of temporaries, and how much it wavers.
std::pair<Points, double> quiet_floor(PointSpan points) {
  std::pair<Points, double> best{{}, unlimited};
  for (const std::size_t buckets : {60U, 15U}) {
    const Points floor = floors(points, buckets);
    if (floor.size() < fewest_samples / 2) break;
    const Points changes = changes_in(floor);
    const double usual = median_point(changes).y;
    std::vector<double> rises;
    for (const Point change : changes) rises.push_back(change.y - usual);
    const double wavering = quantile(rises, 0.9);
    if (10 * wavering < best.second) best = {floor, wavering};
  }
  return best;
}

Summit last_summit(PointSpan by_work, double least_tolerance, double end) {
  const double window = longest_teardown(end);
  const auto [last, wavering] = quiet_floor(inside(by_work, {end - window, end}));
  if (last.empty()) return {end};
  const double tolerance = std::max(least_tolerance, 2 * wavering);
  const auto at_least = [=](double level) {
    return [=](Point point) { return point.y >= level - tolerance; };
  };
  const auto is_on_top = at_least(highest_of(last));
  const auto first = std::ranges::find_if(last, is_on_top);
  const double level_seconds = std::ranges::find_if(last.rbegin(), last.rend(), is_on_top)->x - first->x;
  // Not the end of the run, since a brief job's teardown may take as long as its work.
  const double all_given_back = std::ranges::find_if(last.rbegin(), last.rend(), at_least(last.front().y))->x;
  if (first != last.begin() && first->x > all_given_back / 2 &&
      level_seconds < std::min(longest_last_level, end / 3))
    return {first + 1 == last.end() ? end : std::ranges::max(*first, first[1], {}, &Point::y).x, true};
  // A slow teardown began before the window did.
  const bool was_falling =
      first == last.begin() && level_seconds < longest_last_level && !is_on_top(median_point(last));
  if (was_falling && end - window > by_work.back().x / 3)
    return last_summit(by_work, least_tolerance, end - window / 2);
  return {std::ranges::find_if(last.rbegin(), last.rend(), at_least(median_point(last).y))->x};
}

// More than a step's temporaries, and more than the footprint gained meanwhile.
bool frees_its_data(PointSpan counted, PointSpan footprint, Stretch work) {
  const PointSpan before = inside(counted, {work.from - longest_teardown(work.from), work.from});
  return !before.empty() &&
         lowest_of(before) - value_at(counted, work.to) > std::max(resident_rise, gain_over(footprint, work));
}

// A level in the last moments is no sign that growth has stopped, so teardown begins where memory is highest.
double start_of_teardown(const WorkClock& clock, const LayerTracks& tracks) {
  const Points counted = clock.spliced(counted_memory(tracks));
  const Points footprint = clock.spliced(footprint_in(tracks));
  std::vector<Summit> summits;
  if (!counted.empty()) summits.push_back(last_summit(counted, kibibyte, counted.back().x));
  if (!footprint.empty()) summits.push_back(last_summit(footprint, resident_rise, footprint.back().x));
  if (summits.empty()) return clock.span().to;
  const auto lateness = [](Summit summit) { return summit.reached ? summit.work : 0; };
  double work = std::ranges::max(summits, {}, lateness).work;
  // malloc keeps what is freed, so the footprint can creep up to its summit well into the teardown.
  if (frees_its_data(counted, footprint, {summits.front().work, work})) work = summits.front().work;
  constexpr double rounding = 1e-6;
  return clock.seconds_at(work) + rounding;
}

// After an evaluation, a program allocates as it did before. In its teardown it does not.
double end_of_usual_work(const std::vector<Slice>& slices, double summit, const Capture& capture) {
  constexpr int fewest_slices = 3;
  constexpr double most_ratio = 2;
  const auto allocated = [&](const Slice& slice) {
    return capture.activity.bytes_allocated.gain_over(slice.seconds);
  };
  std::vector<double> before;
  for (const Slice& slice : slices) {
    if (slice.kind == Phase::Kind::work && slice.seconds.to < summit) before.push_back(allocated(slice));
  }
  const double usual = before.empty() ? 0 : median(before);
  double end = summit;
  int in_a_row = 0;
  for (const Slice& slice : slices) {
    const bool is_usual = slice.seconds.from > summit && allocated(slice) > usual / most_ratio &&
                          allocated(slice) < usual * most_ratio;
    in_a_row = is_usual ? in_a_row + 1 : 0;
    if (in_a_row >= fewest_slices) end = slice.seconds.from;
  }
  return end;
}

}  // namespace

void mark_shutdown_after_idling(std::vector<Slice>& slices, const LayerTracks& tracks) {
  const std::vector<Phase> phases = joined(slices);
  const auto idle = std::ranges::find_if(phases.rbegin(), phases.rend(), [](const Phase& phase) {
    return phase.kind == Phase::Kind::idle && phase.seconds.length() >= shortest_work_seconds;
  });
  if (idle == phases.rend()) return;
  const Stretch rest{idle->seconds.to, phases.back().seconds.to};
  const PointSpan footprint = footprint_in(tracks);
  const auto has_risen = [&](Point point) {
    return point.y > value_at(footprint, rest.from) + 8 * resident_rise;
  };
  if (rest.length() < std::min(longest_teardown(rest.from), idle->seconds.length()) &&
      std::ranges::none_of(inside(footprint, rest), has_risen))
    relabel(slices, rest, Phase::Kind::teardown);
}

double mark_teardown(std::vector<Slice>& slices, const WorkClock& work, const Capture& capture) {
  const double summit = start_of_teardown(work, capture.by_time.tree);
  const double from = std::max(end_of_usual_work(slices, summit, capture), last_step_in(capture.activity));
  // Idle time that follows the work is idle time still.
  for (const Phase& phase : joined(slices)) {
    if (phase.kind != Phase::Kind::idle || phase.seconds.length() < shortest_work_seconds)
      relabel(slices, {std::max(from, phase.seconds.from), phase.seconds.to}, Phase::Kind::teardown);
  }
  return from;
}

}  // namespace memslope
