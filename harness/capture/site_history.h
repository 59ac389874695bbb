// The live bytes of one process's sampled stacks through a run of any length, in bounded memory.
#pragma once

#include <string>
#include <vector>

#include "probe/site_log.h"
#include "record/finding.h"

namespace memslope {

struct Moment {
  double seconds = 0;
  double steps = 0;
};

// A native frame has its library, and an address within that.
struct RawFrame {
  std::string file;
  std::uint64_t position = 0;
  std::string function;
  // What a native address stands for: several frames where functions were inlined, innermost first. Finding
  // that is slow, so it is done only for the frames that a diagnosis has used.
  std::vector<Frame> resolved;

  [[nodiscard]] bool is_native() const { return function.empty(); }
};

struct SampledStack {
  probe::Memory memory = probe::Memory::heap;
  std::vector<std::uint32_t> frames;  // innermost first, by their place in Capture::frames
};

// The least that each stack held between two moments. Those with nothing are left out.
struct SiteFloor {
  struct Held {
    std::uint32_t stack;
    float bytes;
  };

  Moment from;
  Moment to;
  std::vector<Held> held;  // in the order of the stacks

  void lower_to(const SiteFloor& later);
};

struct SiteHistory {
  static constexpr std::size_t capacity = 640;

  std::int64_t began = 0;  // as in the probe's log
  std::vector<SampledStack> stacks;
  std::vector<SiteFloor> floors;

  void add(SiteFloor floor);
};

}  // namespace memslope
