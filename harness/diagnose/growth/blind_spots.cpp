#include "diagnose/growth/blind_spots.h"

#include <cmath>

#include "base/names.h"

namespace memslope {
namespace {

// Frees that the probe does not see make the heap seem to grow, with no page and no address to show for it.
bool is_heap_miscounted(const SeriesByLayer& series, const Track& address_space) {
  const Series* heap = find_series(series, Layer::heap);
  const Series* remainder = find_series(series, Layer::allocator);
  if (!grows(heap) || remainder == nullptr || remainder->samples.size() < 2) return false;
  // The last reading may have the count of the last step, and the pages of the teardown.
  const Point last = remainder->samples[remainder->samples.size() - 2];
  const Stretch late{last_half_of(heap->samples).from, last.x};
  const double half = gain_over(heap->samples, late) / 2;
  return late.length() > 0 && last.y < -std::max(resident_rise, half) &&
         gain_over(remainder->samples, late) < -half && address_space.gain_over(late) < half;
}

// An attached probe cannot size the mappings from before, nor tensors that are not malloc's. So those that
// replace them seem to be added.
bool is_replaced(Layer layer, const SeriesByLayer& series) {
  const Series* counted = find_series(series, layer);
  const Series* remainder = find_series(series, Layer::allocator);
  if (counted == nullptr || remainder == nullptr || counted->samples.empty()) return false;
  const Stretch whole{counted->samples.front().x, counted->samples.back().x};
  const double gain = gain_over(counted->samples, whole);
  return gain > resident_rise && gain_over(remainder->samples, whole) < -gain / 2;
}

// An allocator cannot add more to the footprint than it hands out. The margin is for its headers.
bool is_remainder_uncounted(const SeriesByLayer& series, double allocated) {
  return std::ranges::all_of(std::array{Layer::allocator, Layer::footprint}, [&](Layer layer) {
    const Series* some = find_series(series, layer);
    return some != nullptr && some->trend != Trend::flat &&
           some->samples.back().y - some->samples.front().y > std::max(limits::large_rise, 2 * allocated);
  });
}

void leave_out(Observation& observed, std::initializer_list<Layer> layers, Caveat why) {
  observed.caveats.push_back(why);
  for (const Layer layer : layers) {
    observed.series.erase(layer);
    if (!observed.peak) continue;
    observed.peak->held.erase(layer);
    observed.peak->rose.erase(layer);
  }
}

void drop_what_was_not_counted(Observation& observed, const Capture& capture, const Fitter& fitter,
                               Rules rules) {
  using enum Layer;
  if (rules.has(Rule::frees_unseen) && is_heap_miscounted(observed.series, fitter.tracks().address_space))
    leave_out(observed, {heap, live, allocator}, Caveat::heap_distrusted);
  for (const Layer layer : {mapped, tensors}) {
    const bool is_unsized =
        capture.run.attached &&
        (layer == mapped || (capture.identity && capture.identity->tensor_from_elsewhere));
    if (rules.has(Rule::frees_unseen) && is_unsized && is_replaced(layer, observed.series))
      leave_out(observed, {layer, live, allocator}, Caveat::earlier_memory_replaced);
  }
  const ActivityCounters& activity = capture.activity;
  const double began =
      fitter.axis() == Axis::step ? activity.steps.first_at(1).value_or(0) : fitter.span().from;
  if (rules.has(Rule::blocks_unseen) &&
      is_remainder_uncounted(observed.series, activity.bytes_allocated.gain_over({began, capture.seconds})))
    leave_out(observed, {allocator}, Caveat::allocated_unseen);
  const auto& identity = capture.identity;
  const LayerTracks& timed = capture.by_time.tree;
  const bool saw_tensors = (identity && (identity->tensor_from_malloc || identity->tensor_from_elsewhere)) ||
                           (timed.contains(tensors) && timed.at(tensors).highest() > 0);
  if (!saw_tensors && observed.find(tensors) != nullptr) leave_out(observed, {tensors}, Caveat::no_tensors);
}

// A layer that ended early would be judged on the part of the run that it saw.
void drop_what_ended_early(Observation& observed, const Capture& capture, const Tracks& tracks) {
  const auto& identity = capture.identity;
  const PointSpan main = footprint_in(tracks.tree);
  const Series* seen = observed.main_series();
  if (seen == nullptr || !seen->slope) return;
  const PointSpan late =
      inside(main, {std::lerp(seen->samples.front().x, seen->samples.back().x, 1 - limits::minor_share),
                    seen->samples.back().x});
  for (const Layer layer : every<Layer>()) {
    const PointSpan points = points_of(tracks.tree, layer);
    const bool is_due = tracks.tree.contains(layer) || layer == Layer::descriptors ||
                        (identity && identity->counts_heap && has(host_layers, layer));
    if (!is_due || (!points.empty() && (late.empty() || points.back().x >= late.front().x))) continue;
    observed.series.erase(layer);
    if (identity && traits_of(layer).kind != LayerKind::aside) observed.lost_layers.push_back(layer);
  }
}

}  // namespace

void drop_what_was_not_seen(Observation& observed, const Capture& capture, const Fitter& fitter,
                            Rules rules) {
  drop_what_was_not_counted(observed, capture, fitter, rules);
  drop_what_ended_early(observed, capture, fitter.tracks());
}

}  // namespace memslope
