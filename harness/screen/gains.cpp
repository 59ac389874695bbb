#include "screen/gains.h"

#include <algorithm>

namespace memslope {
namespace {

// A gain of at most `noise` in a quarter counts as none.
std::vector<double> gains_by_quarter(PointSpan points, double noise = 0) {
  const double quarter = length_of(points) / 4;
  std::vector<double> gains;
  for (const double start : {1, 2, 3}) {
    const double from = points.front().x + start * quarter;
    const double gain = gain_over(points, {from, from + quarter});
    gains.push_back(gain > noise ? gain / quarter : 0);
  }
  return gains;
}

}  // namespace

Amounts steady_gains(const LayerTracks& tracks) {
  Amounts steady;
  for (const auto& [layer, track] : tracks) {
    const std::vector<double> gains = gains_by_quarter(track.points());
    if (traits_of(layer).kind == LayerKind::live && std::ranges::min(gains) > 0)
      steady[layer] = median(gains);
  }
  return steady;
}

bool stays_within(const LayerTracks& tracks, double max_slope) {
  constexpr double fewest_steps = 8;
  return !tracks.empty() && std::ranges::all_of(tracks, [&](const auto& entry) {
    const LayerTraits traits = traits_of(entry.first);
    const PointSpan points = entry.second.points();
    if (length_of(points) < fewest_steps) return false;
    if (traits.unit == Unit::count) return std::ranges::min(gains_by_quarter(points)) == 0;
    // The least rise is that of half a run.
    return std::ranges::max(gains_by_quarter(points, traits.least_rise / 2)) <= max_slope;
  });
}

}  // namespace memslope
