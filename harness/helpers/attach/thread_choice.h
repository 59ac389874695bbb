// Finds a thread that can be stopped without its program noticing. Stopping one ends some system calls early,
// and starts the timeouts of others again.
#pragma once

#include <array>
#include <map>

#include "helpers/attach/target.h"

namespace memslope::attach {

struct SystemCall {
  long number = -1;
  std::array<std::uint64_t, 6> arguments{};
};

enum class Wait {
  unsafe,  // It may have done part of its work, or hold a lock of malloc.
  resumable,
  timed,  // It can only be started again, with its whole timeout.
};
Wait kind_of_wait(const SystemCall& call, pid_t process);

// Returns our own descriptor for one of the process's, or none.
Descriptor borrow_descriptor(pid_t process, int number);

class ThreadChoice {
 public:
  explicit ThreadChoice(pid_t process) : process_(process) {}

  // Returns a thread that is worth stopping now, or zero. Call it often: it goes by what has changed.
  pid_t next();

 private:
  struct Seen {
    double time = 0;
    double waits = 0;
    double user_ticks = 0;
  };

  bool is_worth_stopping(pid_t thread);

  pid_t process_;
  std::map<pid_t, Seen> seen_;
  std::map<pid_t, int> tries_;
};

// Returns whether the thread may be in a signal handler, and so in the midst of anything.
bool may_handle_signal(std::string_view status);

}  // namespace memslope::attach
