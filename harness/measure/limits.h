#pragma once

#include "measure/measure.h"
#include "measure/output.h"
#include "measure/reading.h"

namespace memslope {

// What ends a run before its command does.
struct Limits {
  const Plan& plan;
  const SharedBoard& board;
  const CapturedOutput* captured = nullptr;
  double anonymous_at_start = anonymous_memory();

  [[nodiscard]] std::optional<Ending> passed(double seconds, const Glance& glance) const;
};

}  // namespace memslope
