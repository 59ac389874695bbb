#pragma once

#include <system_error>

#include "launch/plan.h"

namespace memslope {

struct StartError : std::system_error {
  using std::system_error::system_error;
};

// A workload that leaks on purpose is the first to go when memory runs out, and never outlives its
// supervisor.
void make_expendable();

// A user's program gets the handling of SIGCHLD that memslope was started with.
void restore_child_signal();

// Starts the plan's command with the probe and the allocator preloaded. Its files must outlive the command.
class Launcher {
 public:
  Launcher(const Plan& plan, const Path& shared);

  // `prepare` runs in the new process. A negative descriptor leaves that stream as it is. Throws StartError
  // if the command cannot be run.
  pid_t start(void (*prepare)(), int output, int errors);

 private:
  std::string preloadable(const Path& library);

  Strings command_;
  Strings variables_;
  std::vector<Descriptor> folders_;
};

}  // namespace memslope
