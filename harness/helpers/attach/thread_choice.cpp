#include "helpers/attach/thread_choice.h"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <sstream>

#include "base/clock.h"
#include "base/text.h"
#include "os/procfs.h"

namespace memslope::attach {
namespace {

Wait kind_of_read(int number, pid_t process) {
  const Descriptor file = borrow_descriptor(process, number);
  // A network file system may end a read early, or with an error.
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))
    return Wait::unsafe;
  timeval timeout{};
  socklen_t size = sizeof(timeout);
  getsockopt(file.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, &size);
  return timeout.tv_sec == 0 && timeout.tv_usec == 0 ? Wait::resumable : Wait::timed;
}

std::uint64_t signals_in(std::string_view status, std::string_view field) {
  const auto at = status.find(field);
  return at != std::string_view::npos ? std::strtoull(&status[at + field.size()], nullptr, 16) : 0;
}

double user_ticks_in(const Path& folder) {
  constexpr std::size_t field = 12;
  const Strings fields = stat_fields(folder);
  return fields.size() > field ? std::stod(fields[field]) : 0;
}

}  // namespace

Descriptor borrow_descriptor(pid_t process, int number) {
  constexpr long pidfd_open = 434;
  constexpr long pidfd_getfd = 438;
  const Descriptor handle(static_cast<int>(syscall(pidfd_open, process, 0)));
  return Descriptor(handle ? static_cast<int>(syscall(pidfd_getfd, handle.get(), number, 0)) : -1);
}

Wait kind_of_wait(const SystemCall& call, pid_t process) {
  const auto& arguments = call.arguments;
  switch (call.number) {
    case SYS_futex: {
      constexpr int contended_mutex = 2;
      const auto operation = static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
      const bool waits_for_mutex =
          operation == FUTEX_WAIT && static_cast<int>(arguments[2]) == contended_mutex;
      return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && !waits_for_mutex ? Wait::resumable
                                                                                             : Wait::unsafe;
    }
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_restart_syscall:
      return Wait::resumable;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return static_cast<int>(arguments[3]) < 0 ? Wait::resumable : Wait::timed;
    case SYS_rt_sigtimedwait:
      return arguments[2] == 0 ? Wait::resumable : Wait::timed;
    case SYS_recvfrom:
      if ((arguments[3] & MSG_WAITALL) != 0) return Wait::unsafe;
      [[fallthrough]];
    case SYS_read:
    case SYS_accept:
    case SYS_accept4:
      return kind_of_read(static_cast<int>(arguments[0]), process);
    default:
      return Wait::unsafe;
  }
}

bool may_handle_signal(std::string_view status) {
  return (signals_in(status, "SigBlk:") & signals_in(status, "SigCgt:")) != 0;
}

// The main thread comes last, since a signal that comes while it is stopped would go to another, and Python
// handles signals only there.
pid_t ThreadChoice::next() {
  std::vector<pid_t> threads = threads_of(process_);
  std::ranges::stable_sort(threads, {},
                           [&](pid_t thread) { return std::pair(tries_[thread], thread == process_); });
  const auto found = std::ranges::find_if(threads, [&](pid_t thread) { return is_worth_stopping(thread); });
  if (found == threads.end()) return 0;
  ++tries_[*found];
  return *found;
}

// A running thread counts only while it computes: one that often waits may be in the midst of a write. A
// timed wait counts only if it has just begun.
bool ThreadChoice::is_worth_stopping(pid_t thread) {
  constexpr double just_now = 0.01;
  const Path folder = proc_folder(process_) / "task" / std::to_string(thread);
  const std::string status = try_read(folder / "status").value_or("");
  if (may_handle_signal(status)) return false;
  const Seen current{now(), number_in(status, "voluntary_ctxt_switches").value_or(0), user_ticks_in(folder)};
  const Seen last = std::exchange(seen_[thread], current);
  std::istringstream words(try_read(folder / "syscall").value_or(""));
  if (words.str().starts_with("running"))
    return last.time > 0 && current.user_ticks > last.user_ticks && current.waits == last.waits;
  SystemCall call;
  if (!(words >> call.number) || status.find("\nState:\tS") == std::string::npos) return false;
  for (std::uint64_t& argument : call.arguments) words >> std::hex >> argument;
  const Wait wait = kind_of_wait(call, process_);
  return wait == Wait::resumable ||
         (wait == Wait::timed && current.waits > last.waits && now() < last.time + just_now);
}

}  // namespace memslope::attach
