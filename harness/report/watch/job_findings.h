// Groups the nodes of a job that have the same finding.
#pragma once

#include "record/record.h"
#include "report/render/document.h"

namespace memslope {

// One node's finding, or the peak at which its memory ran out.
struct Occurrence {
  const Result* run = nullptr;
  std::optional<Finding> growth;  // It is absent for a peak.
  std::size_t place = 0;          // among the node's findings
  std::vector<int> ranks;         // It is empty if the record does not tell which.

  [[nodiscard]] const std::vector<Site>& sites() const {
    return growth ? growth->sites : run->observed.peak->sites;
  }
  [[nodiscard]] const std::vector<Holder>& holders() const {
    return growth ? growth->holders : run->observed.peak->holders;
  }
};

// They have the same layer, cause, main lines and main variables. The worst comes first.
using SameFinding = std::vector<Occurrence>;

// Returns the worst run of each node, in the record's order.
std::vector<const Result*> worst_run_of_each_node(const Record& job);

// Memory that ran out comes first, then growth that reaches its limit soonest, and then the fastest growth.
std::vector<SameFinding> findings_of_job(const std::vector<const Result*>& runs);

}  // namespace memslope
