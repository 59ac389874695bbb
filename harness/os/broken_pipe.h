// Under --step a command writes to terminals, and a terminal raises no SIGPIPE. Without it a program that
// ignores failed writes, as a shell's loop does, would outlive its reader for ever.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "base/files.h"

namespace memslope {

class BrokenPipe {
 public:
  // Stops a terminal that nobody reads, and signals each thread that then waits to write to it. Returns true
  // when it is time for writes to fail instead: a writer has survived the signal, or ten seconds have passed.
  bool pass_on(const Descriptor& terminal, const std::vector<pid_t>& members);

 private:
  std::optional<double> deadline_;
  std::set<pid_t> signalled_;
};

}  // namespace memslope
