// Seeded runs of whole jobs with a known answer, as the supervisor would have tracked them.
#pragma once

#include <functional>
#include <random>

#include "capture/capture.h"

namespace memslope {

struct JobShape {
  std::string name;
  bool grows = false;
  std::function<Capture(std::mt19937_64& random)> draw;
};

std::vector<JobShape> job_shapes();

// Shares of the runs, by the verdict that `watch` gives.
struct JobRates {
  double growing = 0;
  double inconclusive = 0;
};
JobRates rates_for(const JobShape& shape, std::size_t runs);

}  // namespace memslope
