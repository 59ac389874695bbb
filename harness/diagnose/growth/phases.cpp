#include "diagnose/growth/phases.h"

#include <cmath>
#include <ranges>

#include "diagnose/growth/teardown.h"

namespace memslope {
namespace {

constexpr double latest_start = 60;  // in a long run, a late import is not start-up
// Of the work that a server does before it first waits. It may take longer where requests are seen to follow.
constexpr double short_preparation = 2;
constexpr double longest_preparation = 10;

// Where the most work without new code begins, and at the first step at the latest.
double end_of_imports(const std::vector<Phase>& phases, const Track& steps) {
  constexpr double idle_weight = 0.01;
  double best = phases.back().seconds.to;
  double most = 0;
  double begin = 0;
  double work = 0;
  for (const Phase& phase : phases) {
    if (phase.kind == Phase::Kind::loading) {
      if (phase.seconds.to > latest_start && most > 0) break;
      begin = phase.seconds.to;
      work = 0;
      continue;
    }
    work += phase.seconds.length() * (phase.kind == Phase::Kind::work ? 1 : idle_weight);
    if (work > most) best = begin;
    most = std::max(most, work);
  }
  return steps.last() >= fewest_samples ? std::min(best, *steps.first_at(1)) : best;
}

// Makes a server's first work part of its start-up. Returns whether that may as well have been a leak.
bool mark_preparation(std::vector<Slice>& slices, const Capture& capture) {
  constexpr int fewest_requests = 3;
  constexpr double least_doubtful_gain = 8 * resident_rise;
  const std::vector<Phase> phases = joined(slices);
  const auto work = phases.begin() + (phases.front().kind == Phase::Kind::start_up ? 1 : 0);
  if (phases.end() - work < 2 || work->kind != Phase::Kind::work || work[1].kind != Phase::Kind::idle ||
      capture.activity.steps.last() >= fewest_samples)
    return false;
  int requests = 0;
  for (std::size_t index = 1; index < slices.size(); ++index)
    requests +=
        slices[index].kind == Phase::Kind::idle && slices[index].busy && !slices[index - 1].busy ? 1 : 0;
  const bool serves = requests >= fewest_requests;
  const double length = work->seconds.length();
  if (length >= (serves ? longest_preparation : short_preparation)) return false;
  relabel(slices, work->seconds, Phase::Kind::start_up);
  const PointSpan rise = inside(footprint_in(capture.by_time.tree), work->seconds);
  return length >= (serves ? short_preparation : shortest_work_seconds) && is_steady(rise) &&
         rise.back().y - rise.front().y > least_doubtful_gain;
}

WorkClock clock_of(const std::vector<Slice>& slices, bool with_idle_time) {
  WorkClock clock;
  for (const Slice& slice : slices) {
    if (slice.kind == Phase::Kind::work ? slice.counts : with_idle_time && slice.kind == Phase::Kind::idle)
      clock.add_work(slice.seconds);
  }
  for (const Phase& phase : joined(slices)) {
    if (phase.kind == Phase::Kind::loading) clock.add_loading(phase.seconds);
  }
  return clock;
}

bool has_shut_down(const Capture& capture) {
  using enum Ending::Kind;
  return capture.exit_status && has(std::array{exited, signalled, interrupted}, capture.ending.kind) &&
         !has(capture.caveats, Caveat::left_running);
}

// The last moments before teardown may be those of the exit already.
double level_at(double seconds, PointSpan footprint, double end_of_work) {
  constexpr double exit_seconds = 0.2;
  if (seconds <= 0) return 0;
  const double level = value_at(footprint, seconds);
  const PointSpan last = inside(footprint, {seconds - exit_seconds, seconds});
  return seconds == end_of_work && !last.empty() ? std::max(level, highest_of(last)) : level;
}

void describe(Phase& phase, const Capture& capture, double end_of_work) {
  const PointSpan footprint = footprint_in(capture.by_time.tree);
  const auto [from, to] = phase.seconds;
  const Track& steps = capture.activity.steps;
  phase.steps =
      std::round(value_at(steps.points(), to)) - (from > 0 ? std::round(value_at(steps.points(), from)) : 0);
  phase.change = level_at(to, footprint, end_of_work) - level_at(from, footprint, end_of_work);
  phase.trend = fit_floor(inside(footprint, phase.seconds), {resident_rise, 2 * resident_rise}).trend;
}

}  // namespace

Phases phases_of(const Capture& capture) {
  const LayerTracks& tracks = capture.by_time.tree;
  std::vector<Slice> slices = slices_of(capture);
  relabel(slices, {0, end_of_imports(joined(slices), capture.activity.steps)}, Phase::Kind::start_up);
  const bool may_have_leaked = mark_preparation(slices, capture);
  if (has_shut_down(capture) && !capture.ending.is_death()) mark_shutdown_after_idling(slices, tracks);

  Phases phases{.work = clock_of(slices, false)};
  if (phases.work.span().length() < shortest_work_seconds &&
      capture.ending.kind == Ending::Kind::out_of_memory) {
    phases.work = {};
    phases.work.add_work({0, capture.seconds});  // whatever it was doing, that took the memory
  } else if (phases.work.span().length() < shortest_work_seconds) {
    phases.always_idle = has(std::views::transform(slices, &Slice::kind), Phase::Kind::idle);
    phases.rose_before_idling = may_have_leaked;
    phases.work = clock_of(slices, true);
  }
  if (has_shut_down(capture)) phases.work.stop_at(mark_teardown(slices, phases.work, capture));
  phases.all = joined(slices);
  const Phase& last = phases.all.back();
  const double end_of_work = last.kind == Phase::Kind::teardown ? last.seconds.from : last.seconds.to;
  for (Phase& phase : phases.all) describe(phase, capture, end_of_work);
  return phases;
}

}  // namespace memslope
