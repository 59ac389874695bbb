// Follows the phases that a program names itself.
#pragma once

#include "launch/shared_state_file.h"
#include "record/observation.h"

namespace memslope {

class PhaseReader {
 public:
  // Often, since another process may get the ProcessState of one that has ended.
  void read(const SharedStateFile& shared, const std::vector<pid_t>& living);

  // Summed over the processes.
  [[nodiscard]] std::vector<NamedPhase> phases() const;

 private:
  std::map<pid_t, std::map<std::size_t, NamedPhase>> of_living_;  // by their places in the probe's table
  std::vector<NamedPhase> of_ended_;
};

}  // namespace memslope
