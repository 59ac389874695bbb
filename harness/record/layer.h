// The quantities that are measured. docs/method.md says what each holds.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <string>
#include <vector>

#include "base/units.h"

namespace memslope {

enum class Layer {
  tensors,
  heap,
  mapped,
  shared_memory,
  copy_on_write,
  allocator,
  device_tensors,
  device_cache,
  device_other,
  pinned,
  descriptors,
  threads,
  processes,
  shared_files,
  footprint,
  device,
  live,
  files,
  untouched,
  unprobed,
  earlier,
  rss,
  rss_private,
  rss_shared,
  rss_files,
  malloc,       // one process's tensors and heap
  native_heap,  // the heap without Python's small objects; a capture has it, and no record
  log,          // whatever a fitted log holds
};

enum class Scope { tree, root, child };

struct SeriesKey {
  Layer layer = Layer::footprint;
  Scope scope = Scope::tree;

  auto operator<=>(const SeriesKey&) const = default;
};

// "heap", or "child rss". The second throws InputError.
std::string name_of(SeriesKey key);
SeriesKey series_named(const std::string& name);

// A layer that could not be measured is absent.
using Amounts = std::map<Layer, double>;

enum class LayerKind {
  live,   // memory that the program holds; its growth makes a run grow
  held,   // memory held on the program's behalf
  total,  // a sum of layers
  aside,  // shown, never judged
};

struct LayerTraits {
  LayerKind kind = LayerKind::aside;
  Unit unit = Unit::bytes;
  double least_rise = 0;  // over the last half of a run, to count as growth
};

// Resident memory moves by pages. Counted memory is exact, but for the few bytes by which glibc's usable
// size of one request varies.
inline constexpr double resident_rise = mebibyte;
inline constexpr double usable_size_jitter = 256;

constexpr LayerTraits traits_of(Layer layer) {
  switch (layer) {
    using enum Layer;
    case tensors:
    case device_tensors:
    case device_other:
    case pinned:
      return {LayerKind::live, Unit::bytes, 0};
    case heap:
      return {LayerKind::live, Unit::bytes, usable_size_jitter};
    case mapped:
    case shared_memory:
    case shared_files:
      return {LayerKind::live, Unit::bytes, resident_rise};
    case descriptors:
    case threads:
    case processes:
      return {LayerKind::live, Unit::count, 1.5};
    case copy_on_write:
    case allocator:
    case device_cache:
      return {LayerKind::held, Unit::bytes, resident_rise};
    case footprint:
    case device:
      return {LayerKind::total, Unit::bytes, resident_rise};
    case malloc:
    case native_heap:
      return {LayerKind::aside, Unit::bytes, usable_size_jitter};
    case live:
    case files:
    case untouched:
    case unprobed:
    case earlier:
    case rss:
    case rss_private:
    case rss_shared:
    case rss_files:
    case log:
      break;
  }
  return {LayerKind::aside, Unit::bytes, resident_rise};
}

// What the footprint is split into.
inline constexpr std::array host_layers = {Layer::tensors,       Layer::heap,          Layer::mapped,
                                           Layer::shared_memory, Layer::copy_on_write, Layer::allocator};
// What the probe's counters give without the kernel's help.
inline constexpr std::array counted_layers = {Layer::tensors,        Layer::heap,         Layer::malloc,
                                              Layer::device_tensors, Layer::device_cache, Layer::device,
                                              Layer::device_other,   Layer::pinned};
inline constexpr std::array device_layers = {Layer::device_tensors, Layer::device_cache, Layer::device_other,
                                             Layer::device};
inline constexpr std::array rss_layers = {Layer::rss, Layer::rss_private, Layer::rss_shared,
                                          Layer::rss_files};

// Those that a case has on any recent kernel.
std::vector<Layer> tree_layers();

}  // namespace memslope
