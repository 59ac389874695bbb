#pragma once

#include "measure/limits.h"
#include "measure/relayed_output.h"
#include "measure/tree.h"

namespace memslope {

// Takes readings of a running tree until it ends or passes a limit.
Capture supervise(const Plan& plan, ProcessTree& tree, const SharedBoard& board, const Limits& limits,
                  RelayedOutput* relayed = nullptr);

}  // namespace memslope
