// Keeps the live bytes of one process's sampled stacks through a run of any length, in bounded memory.
#pragma once

#include <string>
#include <vector>

#include "capture/track.h"
#include "probe/site_log.h"
#include "record/finding.h"

namespace memslope {

struct Moment {
  double seconds = 0;
  double steps = 0;
};

// For a native frame, `file` is the library and `position` is an address within that library.
struct RawFrame {
  std::string file;
  std::uint64_t position = 0;
  std::string function;
  // These are the source frames of a native address, innermost first; inlining makes several. Resolving is
  // slow, so it is done only for the frames that a diagnosis has used.
  std::vector<Frame> resolved;

  [[nodiscard]] bool is_native() const { return function.empty(); }
};

struct SampledStack {
  probe::Memory memory = probe::Memory::heap;
  std::vector<std::uint32_t> frames;  // These are indices into Capture::frames, innermost first.
  std::size_t gpu = 0;                // This is copied from SiteHeader::gpu, and is not saved.
};

// Holds the fewest bytes that each stack held between two moments. Stacks that held nothing are left out.
struct SiteFloor {
  struct Held {
    std::uint32_t stack;
    float bytes;
  };

  Moment from;
  Moment to;
  std::vector<Held> held;  // These are sorted by stack.

  void lower_to(const SiteFloor& later);
};

struct SiteHistory {
  static constexpr std::size_t capacity = 640;

  std::int64_t began = 0;  // This is copied from SiteLog::began.
  std::vector<SampledStack> stacks;
  std::vector<SiteFloor> floors;
  // By time, for the stacks that have had large blocks which were not resident.
  std::map<std::uint32_t, Track> untouched;

  void add(SiteFloor floor);
};

}  // namespace memslope
