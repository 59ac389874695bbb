#pragma once

#include <sys/types.h>

namespace memslope::signal_forwarder {

// A Notice tells the forwarder that memslope has received a signal.
struct Notice {
  int signal = 0;
  pid_t recipient = 0;  // This process must get the signal exactly once. Zero means that no process does.
};

}  // namespace memslope::signal_forwarder
