// Follows the phases that a program names itself.
#pragma once

#include "launch/shared_state_file.h"
#include "record/observation.h"

namespace memslope {

class PhaseReader {
 public:
  // Reads each process's phases. Call it often, because a new process may claim the ProcessState of one that
  // has ended.
  void read(const SharedStateFile& shared, const std::vector<pid_t>& living);

  // Returns the phases, summed over all processes.
  [[nodiscard]] std::vector<NamedPhase> phases() const;

 private:
  // Each process's phases are keyed by their index in the probe's table.
  std::map<pid_t, std::map<std::size_t, NamedPhase>> of_living_;
  std::vector<NamedPhase> of_ended_;
};

}  // namespace memslope
