// Translates our pids into those that the processes of a container have for themselves.
#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>

#include "base/files.h"

namespace memslope {

class PidNamespace {
 public:
  // Takes the namespace of that process in place of our own.
  void set_to_that_of(pid_t process);

  // Returns zero for a process of another namespace.
  [[nodiscard]] pid_t inner(pid_t process) const;

  // Returns our pid for a descendant of `ancestor`, or zero.
  [[nodiscard]] pid_t outer(pid_t inner_pid, pid_t ancestor) const;

 private:
  Path name_;  // It is empty for our own.
  mutable std::mutex mutex_;
  mutable std::map<pid_t, pid_t> known_;
};

}  // namespace memslope
