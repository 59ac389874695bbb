#pragma once

#include <sys/types.h>

namespace memslope::signal_forwarder {

// memslope has received a signal.
struct Notice {
  int signal = 0;
  pid_t recipient = 0;  // that is to get it once; zero for none
};

}  // namespace memslope::signal_forwarder
