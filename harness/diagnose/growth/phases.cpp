#include "diagnose/growth/phases.h"

#include <cmath>
#include <numeric>
#include <ranges>

namespace memslope {
namespace {

using Kind = Phase::Kind;

struct Slice {
  Stretch seconds;
  Kind kind = Kind::work;
  bool is_busy = false;
  bool advances = false;  // It marks a step or gains memory, so it is work even amid idle time.
};
using Slices = std::vector<Slice>;

// Returns tensors and heap together, on the host and on devices, or else the footprint.
Points memory_in_use(const LayerTracks& tracks) {
  const PointSpan heap = tracks.contains(Layer::heap) ? points_of(tracks, Layer::heap) : footprint_in(tracks);
  Points total(heap.begin(), heap.end());
  for (const Layer layer : {Layer::tensors, Layer::device_tensors}) {
    for (Point& point : total) point.y += value_at(points_of(tracks, layer), point.x);
  }
  return total;
}

Slices slices_of(const Capture& capture, PointSpan memory) {
  const double count =
      std::clamp(std::floor(capture.seconds / limits::shortest_slice), 1.0, limits::most_slices);
  const auto edge = [&](std::size_t index) { return capture.seconds * static_cast<double>(index) / count; };
  Slices slices(static_cast<std::size_t>(count));
  const Points floor = floors(memory, slices.size());
  const ActivityCounters& activity = capture.activity;
  for (std::size_t index = 0; index < slices.size(); ++index) {
    Slice& slice = slices[index];
    const Stretch seconds = slice.seconds = {edge(index), edge(index + 1)};
    slice.advances = activity.steps.gain_over(seconds) > 0 || gain_over(floor, seconds) > limits::busy_gain;
    slice.is_busy = slice.advances ||
                    pace_over(activity.cpu_seconds.points(), seconds) > limits::busy_cpu_share ||
                    pace_over(activity.bytes_allocated.points(), seconds) > limits::busy_bytes_per_second;
  }
  return slices;
}

std::vector<Phase> joined(const Slices& slices) {
  std::vector<Phase> phases;
  for (const Slice& slice : slices) {
    if (phases.empty() || phases.back().kind != slice.kind) phases.push_back({slice.kind, slice.seconds});
    phases.back().seconds.to = slice.seconds.to;
  }
  return phases;
}

void relabel(Slices& slices, Stretch seconds, Kind kind) {
  for (Slice& slice : slices) {
    if (slice.seconds.from >= seconds.from && slice.seconds.to <= seconds.to) slice.kind = kind;
  }
}

// A loop that sleeps between its steps is hardly busy, but it wakes about as often as it did.
void mark_idle(Slices& slices, const ActivityCounters& activity, Rules rules) {
  const auto width =
      static_cast<std::size_t>(std::ceil(limits::shortest_phase / slices.front().seconds.length()));
  // A program that starts quickly has no long busy stretch yet, so its busiest slice stands for one.
  double most_in_a_slice = 0;
  for (const Slice& slice : slices | std::views::filter(&Slice::is_busy))
    most_in_a_slice = std::max(most_in_a_slice, activity.wakings.gain_over(slice.seconds));
  double wakings_at_work = most_in_a_slice > 0 && rules.has(Rule::quiet_work)
                               ? most_in_a_slice * static_cast<double>(width)
                               : unlimited;
  for (std::size_t first = 0; first + width <= slices.size(); ++first) {
    const auto window = std::span(slices).subspan(first, width);
    const double busy = static_cast<double>(std::ranges::count(window, true, &Slice::is_busy));
    const double wakings =
        activity.wakings.gain_over({window.front().seconds.from, window.back().seconds.to});
    if (busy == static_cast<double>(width) && rules.has(Rule::quiet_work)) wakings_at_work = wakings;
    if (busy >= limits::busy_share * static_cast<double>(width) || wakings > wakings_at_work / 2) continue;
    for (Slice& slice : window) slice.kind = slice.advances ? Kind::work : Kind::idle;
  }
}

void mark_imports(Slices& slices, const ActivityCounters& activity) {
  const Track& code = activity.code_loaded;
  for (Slice& slice : slices) {
    const auto [from, to] = slice.seconds;
    const Stretch around{from - limits::import_reach, to + limits::import_reach};
    if (activity.steps.gain_over(slice.seconds) == 0 && code.gain_over(around) >= limits::import_size &&
        code.gain_over({around.from, to}) > 0 && code.gain_over({from, around.to}) > 0)
      slice.kind = Kind::loading;
  }
}

// Start-up ends where the most work without an import begins, and at the first step at the latest.
double end_of_start_up(const std::vector<Phase>& phases, const Track& steps) {
  double best = phases.back().seconds.to;
  std::pair<double, double> most;
  Stretch since_import;
  double work = 0;
  for (const Phase& phase : phases) {
    since_import.to = phase.seconds.to;
    if (phase.kind == Kind::work) work += phase.seconds.length();
    if (phase.kind == Kind::loading) {
      if (phase.seconds.to > limits::longest_passing && most.second > 0) break;
      since_import.from = phase.seconds.to;
      work = 0;
    } else if (const std::pair both(std::floor(work), since_import.length()); both > most) {
      best = since_import.from;
      most = both;
    }
  }
  return steps.last() >= fewest_samples ? std::min(best, *steps.first_at(1)) : best;
}

// Makes a server's first work part of its start-up. Returns whether that may as well have been a leak.
bool mark_preparation(Slices& slices, const Capture& capture, PointSpan memory) {
  const std::vector<Phase> phases = joined(slices);
  const auto work = phases.begin() + (phases.front().kind == Kind::start_up ? 1 : 0);
  if (phases.end() - work < 2 || work->kind != Kind::work || work[1].kind != Kind::idle ||
      capture.activity.steps.last() >= fewest_samples)
    return false;
  int requests = 0;
  for (std::size_t index = 1; index < slices.size(); ++index) {
    if (slices[index].seconds.from > work->seconds.to && slices[index].is_busy && !slices[index - 1].is_busy)
      ++requests;
  }
  const double length = work->seconds.length();
  if (length >= (requests > 2 ? limits::preparation_before_requests : limits::preparation)) return false;
  relabel(slices, work->seconds, Kind::start_up);
  return requests <= 2 && length >= limits::shortest_phase &&
         gain_over(memory, work->seconds) > limits::large_rise;
}

// Teardown begins where memory falls for good below its recent floor, or where idle time ends.
void mark_teardown(Slices& slices, const Capture& capture, PointSpan memory) {
  const double from =
      capture.seconds - std::min(longest_teardown(capture), limits::teardown_share * capture.seconds);
  const PointSpan before = inside(memory, {from, std::midpoint(from, capture.seconds)});
  if (before.empty()) return;
  const auto is_up = [floor = lowest_of(before)](Point point) { return point.y >= floor; };
  double start = std::ranges::find_if(memory.rbegin(), memory.rend(), is_up)->x;
  for (const Phase& phase : joined(slices)) {
    if (phase.kind == Kind::idle && phase.seconds.to > from &&
        highest_of(inside(memory, {before.front().x, capture.seconds})) <
            before.front().y + limits::large_rise)
      start = phase.seconds.to;
  }
  const Track& steps = capture.activity.steps;
  if (steps.last() >= fewest_samples) start = std::max(start, *steps.first_at(steps.last()));
  for (Slice& slice : slices) {
    if (slice.seconds.from >= start && slice.kind != Kind::idle) slice.kind = Kind::teardown;
  }
}

WorkClock clock_of(const std::vector<Phase>& phases, bool with_idle_time, Rules rules) {
  WorkClock clock;
  for (const Phase& phase : phases) {
    if (phase.kind == Kind::work || (with_idle_time && phase.kind == Kind::idle))
      clock.add_work(phase.seconds);
    if (phase.kind == Kind::loading && rules.has(Rule::late_imports)) clock.add_loading(phase.seconds);
  }
  return clock;
}

}  // namespace

double longest_teardown(const Capture& capture) {
  using enum Ending::Kind;
  const bool has_ended = capture.exit_status || (capture.run.attached && capture.ending.kind == exited);
  const bool has_shut_down = has_ended &&
                             has(std::array{exited, signalled, interrupted}, capture.ending.kind) &&
                             !has(capture.caveats, Caveat::left_running);
  return has_shut_down
             ? std::clamp(limits::moment_share * capture.seconds, limits::teardown, limits::longest_teardown)
             : 0;
}

Phases phases_of(const Capture& capture, Rules rules) {
  const Points memory = memory_in_use(capture.by_time.tree);
  Slices slices = slices_of(capture, memory);
  if (rules.has(Rule::idle_time) && capture.seconds > 0) mark_idle(slices, capture.activity, rules);
  if (rules.has(Rule::imports)) mark_imports(slices, capture.activity);
  relabel(slices, {0, end_of_start_up(joined(slices), capture.activity.steps)}, Kind::start_up);
  const bool may_have_leaked = rules.has(Rule::preparation) && mark_preparation(slices, capture, memory);
  if (rules.has(Rule::teardown)) mark_teardown(slices, capture, memory);

  Phases phases{joined(slices)};
  phases.work = clock_of(phases.all, false, rules);
  const PeakSample* const shortage = shortage_in(capture);
  if (shortage != nullptr && was_last(*shortage, capture) && rules.has(Rule::last_jump)) {
    const bool has_worked = phases.work.span().length() > 0;
    phases.last_rise =
        last_rise_to(*shortage, capture, has_worked ? phases.work.span().from : capture.seconds);
  }
  if (phases.ends_suddenly()) phases.work.end_at(phases.last_rise.foot.seconds);
  if (phases.work.span().length() >= limits::shortest_phase) return phases;
  phases.is_one_rise = phases.ends_suddenly();
  if (capture.ending.kind == Ending::Kind::out_of_memory || shortage != nullptr) {
    phases.work = {};
    phases.work.add_work({0, capture.seconds});  // Whatever it was doing, that took the memory.
  } else {
    phases.always_idle = has(std::views::transform(slices, &Slice::kind), Kind::idle);
    phases.rose_before_idling = may_have_leaked;
    phases.work = clock_of(phases.all, true, rules);
  }
  return phases;
}

}  // namespace memslope
