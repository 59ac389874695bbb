#include "diagnose/cause/filling.h"

#include <cmath>
#include <ranges>

#include "diagnose/cause/holders.h"

namespace memslope {
namespace {

// Returns by how much it fell, if it did so steadily. A new block only makes it leap up.
double steady_fall(const Track& untouched, Stretch seconds) {
  double fall = 0;
  std::size_t falling_parts = 0;
  constexpr double parts = limits::straight_parts;
  for (int part = 0; part < parts; ++part) {
    const double gain = untouched.gain_over({std::lerp(seconds.from, seconds.to, part / parts),
                                             std::lerp(seconds.from, seconds.to, (part + 1) / parts)});
    fall -= std::min(gain, 0.0);
    falling_parts += gain < 0 ? 1 : 0;
  }
  return falling_parts >= limits::steady_parts ? fall : 0;
}

double bytes_of_stack(std::uint32_t stack, const SiteHistory& history) {
  double bytes = 0;
  for (const SiteFloor& floor : history.floors) {
    const auto found = std::ranges::find(floor.held, stack, &SiteFloor::Held::stack);
    if (found != floor.held.end()) bytes = std::max<double>(bytes, found->bytes);
  }
  return bytes;
}

// A census weighs an array at its size, so the variables are those of the blocks' size, if no others are too.
std::vector<Holder> holders_of_size(const std::vector<double>& sizes, const std::vector<TakenCensus>& taken) {
  double total = 0;
  for (const double size : sizes) total += size;
  const Measures measures = {Measure::large, Measure::tensors, Measure::foreign};
  for (const TakenCensus& census : taken | std::views::reverse) {
    std::vector<Holder> holders =
        largest_variables(*census.top, measures, std::ranges::min(sizes) / limits::peak_margin);
    std::erase_if(holders, [&](const Holder& holder) { return holder.amount > total * limits::peak_margin; });
    double held = 0;
    for (const Holder& holder : holders) held += holder.amount;
    if (held > total / limits::peak_margin && held < total * limits::peak_margin) return holders;
  }
  return {};
}

}  // namespace

void explain_filling(Finding& finding, const Growth& growth, const Capture& capture, const FrameNamer& name) {
  const StackNamer namer(capture, name);
  const auto seconds_at = [&](double x) {
    return growth.axis == Axis::second ? x : capture.activity.steps.first_at(x).value_or(capture.seconds);
  };
  const Stretch seconds{seconds_at(growth.stretch.from), seconds_at(growth.stretch.to)};
  std::map<Cause, double> shares;
  std::map<Frame, Site> sites;
  std::vector<Holder> holders;
  for (const auto& [process, history] : capture.sites) {
    std::vector<double> sizes;
    for (const auto& [number, untouched] : history.untouched) {
      const SampledStack& stack = history.stacks[number];
      const double share = steady_fall(untouched, seconds) / (growth.slope * growth.stretch.length());
      const bool is_mapping = stack.memory == probe::Memory::mapped;
      if (share < limits::least_named_share || stack.frames.empty() ||
          is_mapping != (growth.layer == Layer::mapped))
        continue;
      const bool is_pool = namer.is_arrows_pool(stack);
      shares[is_pool ? Cause::library_pool : Cause::filling] += share;
      if (is_pool) continue;
      Site& site = sites[namer.own_frame(stack)];
      if (site.share == 0) namer.describe(site, {{&stack, share}}, false);
      site.share += share;
      site.amount += sizes.emplace_back(bytes_of_stack(number, history));
    }
    if (holders.empty() && !sizes.empty() && capture.censuses.contains(process))
      holders = holders_of_size(sizes, capture.censuses.at(process));
  }
  if (shares[Cause::library_pool] >= limits::explained_share) {
    finding.cause = Cause::library_pool;
    finding.sites.clear();
  }
  if (shares[Cause::filling] < std::max(limits::explained_share, shares[Cause::library_pool])) return;
  finding.cause = Cause::filling;
  finding.sites.clear();
  for (auto& [own, site] : sites) {
    site.own = own;
    site.share /= std::max(shares[Cause::filling], 1.0);
    site.slope = site.share * growth.slope;
    finding.sites.push_back(std::move(site));
  }
  std::ranges::stable_sort(finding.sites, std::greater(), &Site::share);
  for (Holder& holder : holders) {
    holder.cause = Cause::filling;
    holder.share = 1 / static_cast<double>(holders.size());
  }
  finding.holders = std::move(holders);
}

}  // namespace memslope
