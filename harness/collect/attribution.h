// From each process's raw figures to the layers of the whole tree. Pure arithmetic.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "os/procfs.h"
#include "record/layer.h"

namespace memslope {

struct GpuFigures {
  int index = 0;               // as the process numbers its devices
  std::uint64_t identity = 0;  // the same in every process; zero if unknown
  double allocated = 0;
  double reserved = 0;
  Amount capacity;
  double other = 0;
};

// What the probe counted in one process.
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
  bool lost_devices = false;
  bool uses_other_gpu = false;  // than NVIDIA's
};

struct ProcessReading {
  pid_t pid = 0;
  KernelFigures kernel;
  std::optional<ProbeFigures> probe;
  bool estimated = false;  // its pages may not be read, so its RSS stands for its share of them
};

// A layer is left out if a figure that it needs is missing from any process.
Amounts layers_of(std::span<const ProcessReading> tree);

// Those of them that need only the probes' counters.
Amounts counted_layers_of(std::span<const ProcessReading> tree);

// One process's own series.
Amounts series_of(const ProcessReading& process);
Amounts counted_series_of(const ProcessReading& process);

}  // namespace memslope
