#include "os/broken_pipe.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "base/clock.h"
#include "os/procfs.h"

namespace memslope {
namespace {

// A terminal stays stopped for at most this long, because a writer may block in a way that cannot be seen.
constexpr double longest_stop_seconds = 10;

bool waits_to_write(const Path& thread, int terminal) {
  long call = -1;
  int file = -1;
  std::istringstream(try_read(thread / "syscall").value_or("")) >> call >> std::hex >> file;
  struct stat written{};
  struct stat stopped{};
  return (call == SYS_write || call == SYS_writev) &&
         stat((thread / "fd" / std::to_string(file)).c_str(), &written) == 0 &&
         fstat(terminal, &stopped) == 0 && written.st_dev == stopped.st_dev &&
         written.st_ino == stopped.st_ino;
}

}  // namespace

bool BrokenPipe::pass_on(const Descriptor& terminal, const std::vector<pid_t>& members) {
  tcflow(terminal.get(), TCOOFF);
  deadline_ = deadline_.value_or(now() + longest_stop_seconds);
  bool has_survived = false;
  for (const pid_t process : members) {
    for (const pid_t thread : threads_of(process)) {
      if (!waits_to_write(proc_folder(thread), terminal.get())) continue;
      const bool is_new = signalled_.insert(thread).second;
      if (is_new) syscall(SYS_tgkill, process, thread, SIGPIPE);
      has_survived |= !is_new;
    }
  }
  return has_survived || now() > *deadline_;
}

}  // namespace memslope
