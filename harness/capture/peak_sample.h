// The sampled stacks of the host, or of one GPU, at the highest moment.
#pragma once

#include <sys/types.h>

#include "capture/site_history.h"

namespace memslope {

struct HeldStack {
  pid_t process = 0;
  std::uint32_t number = 0;  // in that process's SiteHistory, which the capture may no longer have
  SampledStack stack;
  double bytes = 0;  // without those that had long been untouched
  double block_bytes = 0;
  bool refused = false;
};

struct PeakSample {
  std::optional<int> gpu;
  Moment moment;
  double in_use = 0;
  std::optional<Shortage> shortage;
  std::vector<HeldStack> stacks;
};

}  // namespace memslope
