// Computes the memory layers of a whole tree from each process's raw figures. It does only arithmetic.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "os/procfs.h"
#include "record/layer.h"

namespace memslope {

struct GpuFigures {
  int index = 0;               // This is the process's own number for the device.
  std::uint64_t identity = 0;  // This is the same in every process, or zero if it is unknown.
  double allocated = 0;
  double reserved = 0;
  Amount capacity;
  double other = 0;
};

// Holds what the probe counted in one process.
struct ProbeFigures {
  Amount tensors;
  Amount heap;
  Amount mapped;
  Amount untouched;
  Amount device_allocated;
  Amount device_reserved;
  Amount device_other;
  Amount pinned;
  double anonymous_at_fork = 0;
  double own_bytes = 0;
  double traffic = 0;  // bytes ever allocated
  std::vector<GpuFigures> gpus;
  Amount native_heap;
  bool lost_devices = false;
  bool uses_other_gpu = false;  // The process uses a GPU that is not NVIDIA's.
  double earlier = 0;           // It held this much before the probe attached.
};

struct ProcessReading {
  pid_t pid = 0;
  KernelFigures kernel;
  std::optional<ProbeFigures> probe;
  // We may not read the process's pages, so its RSS stands in for its proportional share.
  bool estimated = false;
};

// Returns the tree's layers. A layer is left out if a figure that it needs is missing from any process.
Amounts layers_of(std::span<const ProcessReading> tree);

// Returns only the layers that need nothing but the probes' counters.
Amounts counted_layers_of(std::span<const ProcessReading> tree);

// These return the figures that are tracked for a single process. The second needs only the probe's counters.
Amounts series_of(const ProcessReading& process);
Amounts counted_series_of(const ProcessReading& process);

}  // namespace memslope
