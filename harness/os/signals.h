#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>

#include "os/helper_process.h"

namespace memslope {

// While it lives, requests to stop are noted instead of ending this process. One at a time.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  // Passes signals on, but for those that the process got too. The forwarder, which tells, must outlive this.
  void forward_to(pid_t process, const HelperProcess& forwarder);

  // Lately: a program that carries on for long after a signal was not stopped by it.
  [[nodiscard]] static bool received();
  [[nodiscard]] static bool received_since(double time);

 private:
  void handle(int number);

  std::map<int, struct sigaction> previous_;
};

// A caller that ignores SIGCHLD passes that on, and the kernel would then discard every exit status. Returns
// whether it was ignored when this process started.
bool take_child_signals();

}  // namespace memslope
