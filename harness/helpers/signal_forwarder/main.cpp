// Forwards the signals that memslope receives to the watched program, unless the program received them too.
//
// A process cannot tell whether a signal was sent to it alone, or to its whole group, as Jupyter and
// schedulers do. This helper is in the same group, and starts with all signals blocked. If this helper also
// got the signal, the whole group did, so it is not forwarded to a program in that group.
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "helpers/signal_forwarder/notice.h"

namespace {

bool has_come_here_too(int signal) {
  constexpr timespec patience{0, 20'000'000};
  sigset_t awaited{};
  sigaddset(&awaited, signal);
  return sigtimedwait(&awaited, nullptr, &patience) == signal;
}

}  // namespace

int main() {
  for (memslope::signal_forwarder::Notice notice;
       TEMP_FAILURE_RETRY(read(STDIN_FILENO, &notice, sizeof(notice))) > 0;) {
    const bool went_to_group = has_come_here_too(notice.signal);
    if (notice.recipient != 0 && (!went_to_group || getpgid(notice.recipient) != getpgrp()))
      kill(notice.recipient, notice.signal);
  }
}
