#include "collect/census_schedule.h"

#include <algorithm>

namespace memslope {
namespace {

constexpr double deep_ratio = 2.5;
constexpr double first_step = 4;
constexpr double first_round_seconds = 0.2;
constexpr double longest_gap_seconds = 300;
constexpr double longest_loading_seconds = 10;

// A new rise of the footprint brings a round of censuses forward, but the gap stays at least
// `least_gap_share` of the work so far.
constexpr double notable_rise = 1.1;
constexpr double least_gap_share = 0.05;
constexpr double least_deep_gap_seconds = 10;

constexpr double young_seconds = 10;  // as counted by work_seconds()

// The first rounds are closer together, so that even the briefest runs get three.
double round_ratio(double steps, double work_seconds) { return steps < 32 && work_seconds < 10 ? 1.6 : 2; }

}  // namespace

bool CensusSchedule::is_due(const Situation& now) {
  if (now.code_loaded > notable_rise * code_when_work_began_) {
    code_when_work_began_ = now.code_loaded;
    work_began_ = now.moment.seconds;
  }
  const double work = work_seconds(now.moment);
  const double ratio = round_ratio(last_.moment.steps, work);
  if (now.moment.steps >= std::max(first_step, ratio * last_.moment.steps)) return true;
  const double gap = now.moment.seconds - last_.moment.seconds;
  if (std::min(work, gap) < first_round_seconds || (now.is_loading && work < longest_loading_seconds))
    return false;
  return work >= ratio * work_seconds(last_.moment) || gap > longest_gap_seconds ||
         (rises_faster(now) && gap > std::clamp(least_gap_share * work, 1.0, 30.0));
}

double CensusSchedule::pace_since_last(const Situation& now) const {
  return (now.footprint - last_.footprint) / (now.moment.seconds - last_.moment.seconds);
}

// Returns whether the footprint has risen notably, and faster than before. A rise that the last three rounds
// have already seen needs no extra round.
bool CensusSchedule::rises_faster(const Situation& now) const {
  return now.footprint > notable_rise * last_.footprint &&
         pace_since_last(now) > 2 * std::ranges::min(earlier_paces_);
}

bool CensusSchedule::is_deep_due(Moment now) const {
  const double gap = now.seconds - last_deep_.seconds;
  return now.steps >= std::max(first_step, deep_ratio * last_deep_.steps) || gap > least_deep_gap_seconds ||
         (gap > first_round_seconds && work_seconds(now) >= deep_ratio * work_seconds(last_deep_));
}

bool CensusSchedule::is_young(Moment now) const { return work_seconds(now) < young_seconds; }

void CensusSchedule::note_round(const Situation& now, bool deep) {
  earlier_paces_ = {earlier_paces_.back(), pace_since_last(now)};
  last_ = now;
  if (deep) last_deep_ = now.moment;
}

// Restarts the schedule, but ever more rarely, because the first rounds cost the most.
void CensusSchedule::begin_again(Moment now) {
  if (now.seconds > 2 * work_began_) work_began_ = now.seconds;
}

double least_needed(const std::vector<double>& times) {
  const auto worth = [&](std::size_t index) {
    return (times[index + 1] - times[index]) / (times.back() - times[index]);
  };
  std::size_t least = 0;
  for (std::size_t index = 1; index + 1 < times.size(); ++index) {
    if (worth(index) < worth(least)) least = index;
  }
  return times[least];
}

}  // namespace memslope
