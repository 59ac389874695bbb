// Starts the command that is to be measured.
#pragma once

#include <system_error>

#include "launch/plan.h"

namespace memslope {

struct StartError : std::system_error {
  using std::system_error::system_error;
};

// Makes the calling process the first to be killed when memory runs out, and kills it when its supervisor
// ends. This is for workloads that leak on purpose.
void make_expendable();

// Restores the handling of SIGCHLD that memslope was started with, so that a user's program inherits it.
void restore_child_signal();

// Starts the plan's command with the probe and the allocator preloaded. A Launcher must outlive the command,
// because LD_PRELOAD may name files by the Launcher's descriptors.
class Launcher {
 public:
  // Without a `shared` file, nothing is preloaded.
  Launcher(const Plan& plan, const Path& shared);

  // `prepare` runs in the new process. A negative descriptor leaves that stream as it is. Throws StartError
  // if the command cannot be run.
  pid_t start(void (*prepare)(), int output, int errors);

 private:
  std::string preloadable(const Path& library);
  void add_preloads(const Plan& plan, Facts& variables);

  Strings command_;
  Path folder_;
  Strings variables_;
  std::vector<Descriptor> folders_;
};

}  // namespace memslope
