#pragma once

#include "suite/case.h"
#include "suite/remedies.h"

namespace memslope {

// A corpus case with the same cause as a watched program, and in the same layer.
struct Resemblance {
  CaseNote note;
  Layer layer = Layer::footprint;
  std::vector<Cure> cures;
};

bool may_have_leads(const Finding& finding);

// For the largest findings, the nearest in slope first. The cures are those that held in `measured`.
std::vector<Resemblance> resemblances_to(const std::vector<Finding>& findings, const std::vector<Case>& cases,
                                         const Record& measured);

}  // namespace memslope
