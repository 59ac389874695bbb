#include "diagnose/growth/activity.h"

#include <cmath>
#include <numeric>

#include "trend/change_points.h"

namespace memslope {
namespace {

constexpr double shortest_slice = 0.05;
constexpr double most_slices = 600;

// Any of these makes a slice busy. A server that waits for requests stays well below each.
constexpr double least_cpu_share = 0.05;
constexpr double least_bytes_per_second = 16 * kibibyte;
constexpr double least_gain = kibibyte;

constexpr double least_busy_share = 0.25;
// A loop that sleeps between steps, and needs no more memory, still wakes about as often as it did.
constexpr double least_waking_ratio = 0.5;

constexpr double loading_reach = 0.25;  // seconds to each side
constexpr double least_code = 5;        // loaded within that reach

struct Signs {
  bool busy = false;
  double gain = 0;
};

std::vector<Signs> signs_in(const std::vector<Slice>& slices, const Capture& capture) {
  const ActivityCounters& activity = capture.activity;
  const Points counted = floors(counted_memory(capture.by_time.tree), slices.size());
  std::vector<Signs> signs;
  for (const Slice& slice : slices) {
    const Stretch seconds = slice.seconds;
    const double gain = gain_over(counted.empty() ? footprint_in(capture.by_time.tree) : counted, seconds);
    signs.push_back(
        {activity.cpu_seconds.gain_over(seconds) > least_cpu_share * seconds.length() ||
             activity.bytes_allocated.gain_over(seconds) > least_bytes_per_second * seconds.length() ||
             activity.steps.gain_over(seconds) > 0 || gain > least_gain,
         gain});
  }
  return signs;
}

// Where the share of busy slices changes.
std::vector<std::size_t> ends_of_segments(const std::vector<Signs>& signs) {
  std::vector<double> busy_before = {0};
  for (const Signs slice : signs) busy_before.push_back(busy_before.back() + (slice.busy ? 1 : 0));
  const auto bernoulli_cost = [&](std::size_t first, std::size_t end) {
    const auto all = static_cast<double>(end - first);
    const auto term = [=](double some) { return some > 0 ? some * std::log(all / some) : 0; };
    const double busy = busy_before[end] - busy_before[first];
    return term(busy) + term(all - busy);
  };
  return optimal_partition(signs.size(), bernoulli_cost, std::log(static_cast<double>(signs.size()) + 1));
}

bool gains_memory(PointSpan footprint, Stretch seconds) {
  const double middle = std::midpoint(seconds.from, seconds.to);
  const double quarter = seconds.length() / 4;
  return std::min(gain_over(footprint, {middle - quarter, middle}),
                  gain_over(footprint, {middle, middle + quarter})) > resident_rise / 4;
}

void mark_idle(std::vector<Slice>& slices, const Capture& capture) {
  const std::vector<Signs> signs = signs_in(slices, capture);
  double wakings_at_work = unlimited;
  std::size_t first = 0;
  for (const std::size_t end : ends_of_segments(signs)) {
    const Stretch seconds{slices[first].seconds.from, slices[end - 1].seconds.to};
    double busy = 0;
    double gain = 0;
    for (std::size_t index = first; index < end; ++index) {
      busy += signs[index].busy ? 1 : 0;
      gain += signs[index].gain;
    }
    const double wakings = capture.activity.wakings.gain_over(seconds) / seconds.length();
    const bool is_dense = busy >= least_busy_share * static_cast<double>(end - first);
    const bool is_sparse = !is_dense && busy > 2 && gain > least_gain * busy;
    const bool is_quiet_work = wakings >= least_waking_ratio * wakings_at_work ||
                               gains_memory(footprint_in(capture.by_time.tree), seconds);
    if (is_dense || is_sparse) wakings_at_work = wakings;
    for (; first < end; ++first) {
      slices[first].busy = signs[first].busy;
      if (!is_dense && !is_sparse && !is_quiet_work) slices[first].kind = Phase::Kind::idle;
      if (is_sparse) slices[first].counts = signs[first].busy;
    }
  }
}

void mark_loading(std::vector<Slice>& slices, const ActivityCounters& activity) {
  const Track& code = activity.code_loaded;
  for (Slice& slice : slices) {
    const auto [from, to] = slice.seconds;
    if (activity.steps.gain_over(slice.seconds) == 0 &&
        code.gain_over({from - loading_reach, to + loading_reach}) >= least_code &&
        code.gain_over({from - loading_reach, to}) > 0 && code.gain_over({from, to + loading_reach}) > 0)
      slice.kind = Phase::Kind::loading;
  }
}

}  // namespace

std::vector<Slice> slices_of(const Capture& capture) {
  const double count = std::clamp(std::floor(capture.seconds / shortest_slice), 1.0, most_slices);
  const auto edge = [&](std::size_t index) { return capture.seconds * static_cast<double>(index) / count; };
  std::vector<Slice> slices(static_cast<std::size_t>(count));
  for (std::size_t index = 0; index < slices.size(); ++index)
    slices[index].seconds = {edge(index), edge(index + 1)};
  mark_idle(slices, capture);
  mark_loading(slices, capture.activity);
  return slices;
}

std::vector<Phase> joined(const std::vector<Slice>& slices) {
  std::vector<Phase> phases;
  for (const Slice& slice : slices) {
    if (phases.empty() || phases.back().kind != slice.kind) phases.push_back({slice.kind, slice.seconds});
    phases.back().seconds.to = slice.seconds.to;
  }
  return phases;
}

void relabel(std::vector<Slice>& slices, Stretch seconds, Phase::Kind kind) {
  for (Slice& slice : slices) {
    if (slice.seconds.from >= seconds.from && slice.seconds.to <= seconds.to) slice.kind = kind;
  }
}

Points counted_memory(const LayerTracks& tracks) {
  const PointSpan heap = points_of(tracks, Layer::heap);
  Points total(heap.begin(), heap.end());
  for (const Layer layer : {Layer::tensors, Layer::device_tensors}) {
    const PointSpan more = points_of(tracks, layer);
    for (Point& point : total) point.y += value_at(more, point.x);
  }
  return total;
}

}  // namespace memslope
