// Handles the signals that memslope receives while it runs a command.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>

#include "os/helper_process.h"

namespace memslope {

// While this object exists, a signal to stop is recorded instead of ending this process. Only one such object
// may exist at a time.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  // Forwards signals to `process`, except those that it received too. `forwarder` is the helper that tells
  // the two cases apart, and it must outlive this object.
  void forward_to(pid_t process, const HelperProcess& forwarder);

  // Returns whether a signal to stop came in the last two minutes. Older signals do not count, because a
  // program that carries on for long after a signal was not stopped by it.
  [[nodiscard]] static bool received();
  [[nodiscard]] static bool received_since(double time);

 private:
  void handle(int number);

  std::map<int, struct sigaction> previous_;
};

// Resets SIGCHLD to its default handling, and returns whether it was ignored when this process started. An
// ignored SIGCHLD is inherited from the caller, and would make the kernel discard every exit status.
bool take_child_signals();

}  // namespace memslope
