#include "diagnose/cause/causes.h"

#include <ranges>

#include "diagnose/cause/census_choice.h"

namespace memslope {
namespace {

constexpr double most_visible_if_native = limits::explained_share / 2;
constexpr std::array layers_with_garbage{Layer::tensors, Layer::heap, Layer::device_tensors};

void add_counts(Holder& sum, const Holder& more) {
  for (const auto count :
       {&Holder::amount, &Holder::items, &Holder::items_slope, &Holder::nodes_slope, &Holder::most_items})
    sum.*count += more.*count;
  for (HeldTensors& tensors : sum.tensors) {
    for (const HeldTensors& other : more.tensors)
      tensors.count += other.shape == tensors.shape && other.dtype == tensors.dtype ? other.count : 0;
  }
}

// The accounts of several processes, each weighed by its part of the growth.
class Ledger {
 public:
  void add(const Account& account, double weight, const std::string& process) {
    for (const auto& [holder, shares] : account.holdings) {
      for (const auto& [cause, share] : shares) causes_[cause] += weight * share;
      const auto known = std::ranges::find(holders_, holder.path, &Holder::path);
      known != holders_.end() ? add_counts(*known, holder) : holders_.push_back(holder);
      shares_[holder.path] += weight * holder.share;
      processes_[holder.path].push_back(process);
    }
    std::ranges::copy(account.suspects, std::back_inserter(suspects_));
    visible_ += weight * std::max(account.visible_share, 0.0);
  }

  [[nodiscard]] Evidence evidence(double whole, bool may_be_native) const {
    constexpr std::size_t most_holders = 5;
    double explained = 0;
    for (const double share : causes_ | std::views::values) explained += share;
    Evidence evidence{.holders = holders_};
    for (Holder& holder : evidence.holders) {
      holder.share = shares_.at(holder.path) / std::max(whole, explained);
      holder.process = group_of(processes_.at(holder.path));
    }
    std::ranges::stable_sort(evidence.holders, std::greater(), &Holder::share);
    if (explained >= limits::explained_share * whole) {
      evidence.cause =
          std::ranges::max_element(causes_, {}, [](const auto& entry) { return entry.second; })->first;
    } else if (!suspects_.empty()) {
      std::ranges::copy(suspects_, std::back_inserter(evidence.holders));
    } else if (may_be_native && std::max(explained, visible_) < most_visible_if_native * whole) {
      evidence.cause = Cause::native;
    }
    if (evidence.cause == Cause::native) evidence.holders.clear();
    evidence.holders.resize(std::min(evidence.holders.size(), most_holders));
    return evidence;
  }

 private:
  std::map<Cause, double> causes_;
  std::vector<Holder> holders_;
  std::map<std::string, double> shares_;
  std::map<std::string, Strings> processes_;
  std::vector<Holder> suspects_;
  double visible_ = 0;
};

const Series* own_series_of(pid_t pid, Layer layer, const Observation& observed) {
  const auto process = std::ranges::find(observed.processes, pid, &Process::pid);
  return process != observed.processes.end() ? find_series(process->series, layer) : nullptr;
}

std::string label_of(pid_t pid, const Observation& observed, const Capture& capture) {
  return observed.processes.size() > 1 && capture.names.contains(pid) ? capture.names.at(pid).label : "";
}

Evidence evidence_from(CensusChoice choice, const Growth& growth, bool is_sampled,
                       const Observation& observed, const Capture& capture) {
  const bool deep = choice == CensusChoice::deep;
  // Counted layers have a series for each process, so a few of many workers can stand for all.
  const bool by_process =
      observed.processes.size() > 1 && (growth.layer == Layer::tensors || growth.layer == Layer::heap);
  Ledger ledger;
  double covered = 0;
  for (const auto& [pid, taken] : capture.censuses) {
    const Series* series =
        by_process ? own_series_of(pid, growth.layer, observed) : observed.find(growth.layer);
    if (series == nullptr || (by_process && !grows(series))) continue;
    Growth own = growth;
    if (by_process) own.slope = slope_of(series);
    const std::vector<CensusPoint> points =
        points_for(censuses_for(choice, taken, own, *series, observed), own, *series);
    if (points.size() < 2) continue;
    ledger.add(account_for(growth.layer, points, deep, growth.rules), own.slope,
               label_of(pid, observed, capture));
    covered = by_process ? covered + own.slope : growth.slope;
  }
  if (covered < limits::minor_share * growth.slope) return {};
  const bool is_counted = by_process
                              ? covered >= growth.slope / 2
                              : observed.processes.size() == 1 && traits_of(growth.layer).unit == Unit::bytes;
  const bool is_private = !has(std::array{Layer::shared_memory, Layer::pinned, Layer::mapped}, growth.layer);
  return ledger.evidence(covered, deep && is_counted && is_private && is_sampled);
}

bool has_room_for_garbage(PointSpan points) {
  return !points.empty() && highest_of(points) - lowest_of(points) >= limits::least_garbage;
}

}  // namespace

Evidence evidence_on(const Growth& growth, bool is_sampled, const Observation& observed,
                     const Capture& capture) {
  if (measures_of(growth.layer).empty()) return {};
  Evidence recent = evidence_from(CensusChoice::any, growth, is_sampled, observed, capture);
  if (recent.cause != Cause::unknown) return recent;
  for (const CensusChoice choice :
       {CensusChoice::with_wait, CensusChoice::without_second_last, CensusChoice::without_third_last}) {
    if (!growth.rules.has(choice == CensusChoice::with_wait ? Rule::idle_census : Rule::odd_census)) continue;
    Evidence other = evidence_from(choice, growth, is_sampled, observed, capture);
    if (other.cause != Cause::unknown) return other;
  }
  const Evidence deep = evidence_from(CensusChoice::deep, growth, is_sampled, observed, capture);
  const bool contradicts = deep.cause == Cause::native && !recent.holders.empty() &&
                           recent.holders.front().share > most_visible_if_native;
  return contradicts || (deep.cause == Cause::unknown && deep.holders.empty()) ? recent : deep;
}

bool is_held_by_user(const Growth& growth, const Observation& observed, const Capture& capture) {
  return has(std::array{Cause::container, Cause::graph, Cause::view, Cause::bounded_cache, Cause::threads,
                        Cause::tasks},
             evidence_from(CensusChoice::any, growth, false, observed, capture).cause);
}

std::optional<WaitingGarbage> waiting_garbage(const Observation& observed, const Capture& capture) {
  std::optional<WaitingGarbage> most;
  for (const auto& [pid, taken] : capture.censuses) {
    for (const Layer layer : layers_with_garbage) {
      const Series* series = observed.find(layer);
      if (series == nullptr || !has_room_for_garbage(series->samples)) continue;
      Growth growth{layer, 0, {0, series->samples.back().x}, observed.axis};
      for (const TakenCensus* census : censuses_for(CensusChoice::deep, taken, growth, *series, observed)) {
        const RetentionNode& garbage = census->top->child("(garbage)");
        const double bytes = garbage.weight(measures_of(layer));
        if (bytes < (most ? most->holder.amount : limits::least_garbage)) continue;
        // Back to where the layer was that much lower. Garbage that start-up left has no such place.
        const double x = growth.place_of(census->moment);
        const double level = value_at(series->samples, x) - limits::dominant_share * bytes;
        const auto lower = std::find_if(series->samples.rbegin(), series->samples.rend(),
                                        [&](Point point) { return point.x < x && point.y <= level; });
        if (lower == series->samples.rend() || lower->x <= series->samples.front().x) continue;
        const Stretch rise{lower->x, x};
        most = {{layer, pace_over(series->samples, rise), rise, observed.axis},
                {.path = garbage.name,
                 .share = 1,
                 .process = label_of(pid, observed, capture),
                 .amount = bytes,
                 .tensors = tensors_in(garbage),
                 .cause = Cause::garbage}};
      }
    }
  }
  return most;
}

bool may_still_make_garbage(const Observation& observed) {
  return std::ranges::any_of(layers_with_garbage, [&](Layer layer) {
    const Series* series = observed.find(layer);
    return series != nullptr && has_room_for_garbage(inside(series->samples, last_half_of(series->samples)));
  });
}

}  // namespace memslope
