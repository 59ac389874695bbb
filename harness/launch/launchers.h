// Finds which node of a job this is, from what torchrun, MPI, Slurm or Kubernetes gave it.
#pragma once

#include "base/text.h"
#include "record/node.h"

namespace memslope {

// Returns nothing if the job has only this node, or no launcher says otherwise. The result has no name, start
// or ranks yet.
std::optional<Node> node_from(const Strings& command, const Facts& variables);

}  // namespace memslope
