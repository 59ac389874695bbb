#pragma once

#include "suite/case.h"
#include "suite/remedies.h"

namespace memslope {

// A corpus case with the same mechanism as a watched program.
struct Resemblance {
  CaseNote note;
  Layer layer = Layer::footprint;
  std::vector<Cure> cures;
};

// The cures are those that held in `measured`. Nothing if there is no such case.
std::optional<Resemblance> resemblance_to(const std::string& case_id, Layer layer,
                                          const std::vector<Case>& cases, const Record& measured);

}  // namespace memslope
