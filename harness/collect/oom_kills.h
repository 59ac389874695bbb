// Notices when the kernel kills a process of the job for lack of memory.
#pragma once

#include <sys/types.h>

#include "os/cgroup.h"
#include "record/peak.h"

namespace memslope {

class OomKills {
 public:
  // Takes the living processes at the last poll and at this one, largest first.
  std::optional<Shortage> look(const std::vector<pid_t>& before, const std::vector<pid_t>& living);

 private:
  std::string cgroups_;
  OomCounter counter_;
  std::optional<double> kills_;
  double next_choice_ = 0;
  double last_kill_ = -unlimited;
};

}  // namespace memslope
