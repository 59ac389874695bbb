// Raises SIGPIPE for a command whose output has lost its reader. Under --step a command writes to terminals,
// which raise no SIGPIPE. Without the signal, a program that ignores failed writes, as a shell's loop does,
// would run for ever.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "base/files.h"

namespace memslope {

class BrokenPipe {
 public:
  // Stops the output of a terminal that nobody reads, and sends SIGPIPE to each thread that then blocks
  // writing to it. Returns true when it is time for writes to fail instead: a writer has survived the signal,
  // or ten seconds have passed.
  bool pass_on(const Descriptor& terminal, const std::vector<pid_t>& members);

 private:
  std::optional<double> deadline_;
  std::set<pid_t> signalled_;
};

}  // namespace memslope
