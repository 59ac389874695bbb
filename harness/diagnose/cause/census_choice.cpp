#include "diagnose/cause/census_choice.h"

namespace memslope {
namespace {

// Those of the work: start-up and teardown hold other things.
std::vector<const TakenCensus*> censuses_of_work(const std::vector<TakenCensus>& taken, const Growth& growth,
                                                 const Series& series, bool deep) {
  std::vector<const TakenCensus*> chosen;
  for (const TakenCensus& census : taken) {
    const double x = growth.place_of(census.moment);
    const bool is_later = chosen.empty() || x > growth.place_of(chosen.back()->moment);
    if ((census.deep || !deep) && is_later && x > series.samples.front().x && x < growth.stretch.to)
      chosen.push_back(&census);
  }
  return chosen;
}

// A service that waits after its work holds what it held as that ended.
const TakenCensus* first_in_the_wait(const std::vector<TakenCensus>& taken, const Observation& observed) {
  if (observed.axis != Axis::second || !observed.timeline) return nullptr;
  const TakenCensus* first = nullptr;
  for (const Phase& phase : observed.timeline->phases) {
    if (phase.kind == Phase::Kind::work) first = nullptr;
    if (phase.kind != Phase::Kind::idle || first != nullptr) continue;
    const auto found = std::ranges::find_if(taken, [&](const TakenCensus& census) {
      return census.moment.seconds > phase.seconds.from && census.moment.seconds < phase.seconds.to;
    });
    if (found != taken.end()) first = &*found;
  }
  return first;
}

// Memory that has run out sets off a census, which comes just after the growth.
const TakenCensus* at_the_death(const std::vector<TakenCensus>& taken, const Observation& observed) {
  if (!observed.ran_out() || !observed.peak) return nullptr;
  const auto found = std::ranges::find_if(
      taken, [&](const TakenCensus& census) { return census.moment.seconds >= observed.peak->seconds; });
  return found != taken.end() && observed.peak->ascent == Ascent::gradual ? &*found : nullptr;
}

double place_in_work(const TakenCensus* census, const Growth& growth) {
  return std::min(growth.place_of(census->moment), growth.stretch.to);
}

// They come close together when something new begins to grow, and would then see little of an older growth.
std::vector<const TakenCensus*> last_three_apart(const std::vector<const TakenCensus*>& censuses,
                                                 const Growth& growth) {
  const double least_gap = limits::minor_share * growth.stretch.length() / 2;
  std::vector<const TakenCensus*> chosen;
  const auto gap = [&](const TakenCensus* earlier, const TakenCensus* later) {
    return place_in_work(later, growth) - place_in_work(earlier, growth);
  };
  for (std::size_t index = censuses.size(); index-- > 0 && chosen.size() < 3;) {
    // Once two see enough, an older one might only bring in an earlier growth.
    if (chosen.empty() || gap(censuses[index], chosen.front()) >= least_gap ||
        gap(chosen.front(), chosen.back()) >= 2 * least_gap)
      chosen.insert(chosen.begin(), censuses[index]);
  }
  return chosen;
}

}  // namespace

std::vector<const TakenCensus*> censuses_for(CensusChoice choice, const std::vector<TakenCensus>& taken,
                                             const Growth& growth, const Series& series,
                                             const Observation& observed) {
  auto censuses = censuses_of_work(taken, growth, series, choice == CensusChoice::deep);
  if (choice == CensusChoice::without_second_last || choice == CensusChoice::without_third_last) {
    if (censuses.size() <= limits::steady_parts) return {};
    censuses.erase(censuses.end() - (choice == CensusChoice::without_second_last ? 2 : 3));
  }
  if (choice != CensusChoice::with_wait) return censuses;
  const TakenCensus* waiting = at_the_death(taken, observed);
  if (waiting == nullptr) waiting = first_in_the_wait(taken, observed);
  if (waiting == nullptr || series.released || has(censuses, waiting)) return {};
  censuses.push_back(waiting);
  return censuses;
}

std::vector<CensusPoint> points_for(const std::vector<const TakenCensus*>& censuses, const Growth& growth,
                                    const Series& series) {
  std::vector<CensusPoint> points;
  double covered = 0;
  for (const TakenCensus* census : last_three_apart(censuses, growth)) {
    const double x = place_in_work(census, growth);
    const Stretch since{points.empty() ? x : points.back().x, x};
    const double by_slope = growth.slope * since.length();
    // Where a tooth fell between two censuses, the series says nothing of what the growth added.
    const double gain = gain_over(series.samples, since);
    const double risen = grows(&series) && gain > -by_slope ? std::clamp(gain, 0.0, by_slope) : by_slope;
    points.push_back({x, *census->top, risen});
    covered += risen;
  }
  const bool are_whole =
      std::ranges::none_of(points, [](const CensusPoint& point) { return point.top.children.empty(); });
  return are_whole && covered > limits::minor_share * growth.slope * growth.stretch.length()
             ? points
             : std::vector<CensusPoint>();
}

}  // namespace memslope
