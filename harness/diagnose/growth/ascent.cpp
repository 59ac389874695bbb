#include "diagnose/growth/ascent.h"

#include <cmath>
#include <ranges>

#include "diagnose/rules.h"

namespace memslope {
namespace {

// What one stack gained late in the run.
struct Gain {
  double bytes = 0;
  double repeats = 0;  // its blocks, or the times that it rose if those are more
  Moment foot;
};

double bytes_in(const SiteFloor& floor, std::uint32_t stack) {
  const auto found = std::ranges::lower_bound(floor.held, stack, {}, &SiteFloor::Held::stack);
  return found != floor.held.end() && found->stack == stack ? found->bytes : 0;
}

// It goes back in time, with the least that the stack has held since.
Gain gain_of(const HeldStack& held, const Capture& capture, Moment end, double since) {
  Gain gain{.foot = end};
  double kept = held.refused ? 0 : held.bytes;
  double rises = 0;
  const auto history = capture.sites.find(held.process);
  const auto lower_to = [&](double bytes, Moment moment) {
    if (bytes >= kept) return;
    rises += kept - bytes > held.bytes / limits::levels ? 1 : 0;
    if (kept > limits::minor_share * held.bytes) gain.foot = moment;
    if (moment.seconds >= since) gain.bytes += kept - bytes;
    kept = bytes;
  };
  if (history != capture.sites.end() && !history->second.floors.empty()) {
    for (const SiteFloor& floor : history->second.floors | std::views::reverse) {
      if (floor.to.seconds <= end.seconds) lower_to(bytes_in(floor, held.number), floor.to);
    }
    lower_to(0, history->second.floors.front().from);
  }
  if (held.refused) gain.bytes = held.bytes;
  gain.repeats = std::max(rises, std::round(held.bytes / std::max(held.block_bytes, 1.0)));
  return gain;
}

// The same statement may have begun with temporaries, which are gone by the peak.
Moment start_of_steep_rise(Moment foot, const PeakSample& shortage, const Capture& capture) {
  constexpr double stride = limits::shortest_phase / limits::straight_parts;
  const LayerTracks& tracks = capture.by_time.tree;
  const PointSpan memory = shortage.gpu ? points_of(tracks, Layer::device_tensors) : footprint_in(tracks);
  const double steep = memory.empty() ? unlimited : limits::least_named_share * highest_of(memory);
  const double earliest = shortage.moment.seconds - longest_brief_rise(shortage.moment.seconds);
  while (foot.seconds > earliest && gain_over(memory, {foot.seconds - stride, foot.seconds}) > steep &&
         capture.activity.steps.gain_over({foot.seconds - stride, foot.seconds}) == 0)
    foot.seconds -= stride;
  return foot;
}

}  // namespace

const PeakSample* shortage_in(const Capture& capture) {
  const PeakSample* latest = nullptr;
  const auto consider = [&](const PeakSample& sample) {
    if (sample.shortage && (latest == nullptr || sample.moment.seconds > latest->moment.seconds))
      latest = &sample;
  };
  std::ranges::for_each(capture.peaks, consider);
  const auto& refused = capture.refused_on_host;
  if (refused && capture.ending.is_death() && was_last(*refused, capture)) consider(*refused);
  return latest;
}

bool was_last(const PeakSample& shortage, const Capture& capture) {
  // A large job takes long to end, but marks no more steps.
  const bool died_of_it =
      capture.ending.is_death() && (shortage.shortage->kind != Shortage::Kind::refusal ||
                                    static_cast<double>(capture.steps_marked) <= shortage.moment.steps + 1);
  return capture.ending.kind != Ending::Kind::running &&
         capture.seconds - shortage.moment.seconds <
             (died_of_it ? limits::longest_teardown : limits::teardown);
}

double longest_brief_rise(double seconds) {
  return std::clamp(limits::main_share * seconds, limits::teardown, limits::longest_passing);
}

LastRise last_rise_to(const PeakSample& shortage, const Capture& capture, double work_began) {
  const Moment end = shortage.moment;
  const double brief = longest_brief_rise(end.seconds);
  // A job that dies as it starts has done nothing but load.
  const double start = end.seconds - work_began > limits::shortest_phase ? work_began : 0;
  std::vector<Gain> gains;
  double total = 0;
  for (const HeldStack& held : shortage.stacks)
    total += gains.emplace_back(gain_of(held, capture, end, std::max(end.seconds - brief, start))).bytes;

  for (const Ascent ascent : {Ascent::jump, Ascent::brief}) {
    LastRise rise{ascent, end};
    double sudden = 0;
    for (const Gain& gain : gains) {
      const bool is_one_step = gain.repeats <= limits::repeats_in_one_step &&
                               end.seconds - gain.foot.seconds <= brief &&
                               end.steps - gain.foot.steps < limits::steady_parts;
      if (gain.repeats >= limits::steady_parts && (ascent == Ascent::jump || !is_one_step)) continue;
      sudden += gain.bytes;
      if (gain.bytes > limits::least_named_share * total && gain.foot.seconds < rise.foot.seconds)
        rise.foot = gain.foot;
    }
    // Freed memory and copied pages have no stacks, so the stacks must account for a real part of the rise.
    const double risen = shortage.gpu || shortage.shortage->kind == Shortage::Kind::refusal
                             ? 0
                             : capture.peak_footprint - value_at(footprint_in(capture.by_time.tree),
                                                                 std::max(end.seconds - brief, start));
    if (sudden > limits::dominant_share * total && sudden > limits::explained_share * risen)
      return {ascent, start_of_steep_rise(rise.foot, shortage, capture)};
  }
  return {};
}

}  // namespace memslope
