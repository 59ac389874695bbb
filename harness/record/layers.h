#pragma once

#include <array>
#include <string_view>

#include "base/units.h"

namespace memslope {

enum class LayerKind {
  live,   // memory that the program holds; its growth makes a cell grow
  held,   // memory held on the program's behalf
  total,  // a sum of layers
  aside,  // shown, never judged
};

struct Layer {
  std::string_view name;
  LayerKind kind;
  Unit unit;
  double least_rise;  // over the last half of a run, to count as growth
  std::string_view meaning;
};

// Resident memory moves by pages. Counted memory is exact, but for the few bytes by which glibc's usable
// size of one request varies.
inline constexpr double resident_rise = mebibyte;
inline constexpr double usable_size_jitter = 256;

inline constexpr std::array layers = {
    Layer{"tensors", LayerKind::live, Unit::bytes, 0, "CPU tensor storage"},
    Layer{"heap", LayerKind::live, Unit::bytes, usable_size_jitter, "other malloc memory in use"},
    Layer{"mapped", LayerKind::live, Unit::bytes, resident_rise,
          "private memory mapped without malloc, such as stacks and Python's small objects"},
    Layer{"shared_memory", LayerKind::live, Unit::bytes, resident_rise, "shared mappings, counted once"},
    Layer{"copy_on_write", LayerKind::held, Unit::bytes, resident_rise,
          "inherited pages that forked children have copied"},
    Layer{"allocator", LayerKind::held, Unit::bytes, resident_rise,
          "freed memory that the allocator keeps resident"},
    Layer{"device_tensors", LayerKind::live, Unit::bytes, 0, "allocated device memory"},
    Layer{"device_cache", LayerKind::held, Unit::bytes, resident_rise,
          "device memory reserved but not allocated"},
    Layer{"pinned", LayerKind::live, Unit::bytes, 0, "pinned host memory"},
    Layer{"descriptors", LayerKind::live, Unit::count, 1.5, "open file descriptors"},
    Layer{"threads", LayerKind::live, Unit::count, 1.5, "threads"},
    Layer{"footprint", LayerKind::total, Unit::bytes, resident_rise,
          "resident anonymous and shared memory of all processes, each page counted once"},
    Layer{"device", LayerKind::total, Unit::bytes, resident_rise, "reserved device memory"},
    Layer{"live", LayerKind::aside, Unit::bytes, resident_rise, "the sum of the live host layers"},
    Layer{"files", LayerKind::aside, Unit::bytes, resident_rise, "file-backed pages, libraries among them"},
    Layer{"untouched", LayerKind::aside, Unit::bytes, resident_rise,
          "allocated memory that is not resident yet"},
    Layer{"unprobed", LayerKind::aside, Unit::bytes, resident_rise,
          "private memory of processes without the probe"},
};

// The parts of one process's resident set, beside which a process has its own `footprint`.
inline constexpr std::array<std::string_view, 4> process_series = {"rss", "rss_private", "rss_shared",
                                                                   "rss_files"};

// Any other series is resident memory that is only shown.
constexpr Layer layer_named(std::string_view name) {
  for (const Layer& layer : layers) {
    if (layer.name == name) return layer;
  }
  return {"", LayerKind::aside, Unit::bytes, resident_rise, ""};
}

}  // namespace memslope
