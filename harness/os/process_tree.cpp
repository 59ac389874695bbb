#include "os/process_tree.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/clock.h"
#include "base/text.h"
#include "os/procfs.h"

namespace memslope {
namespace {

// `with memslope.watch()` starts a memslope as the program's child, which is no part of the job.
bool watches_a_block(pid_t process) {
  return try_read(proc_folder(process) / "comm") == "memslope\n" &&
         try_read(proc_folder(process) / "cmdline").value_or("").find("--from-inside") != std::string::npos;
}

}  // namespace

ProcessTree::ProcessTree() : strangers_(descendants_of(getpid())) { prctl(PR_SET_CHILD_SUBREAPER, 1); }

ProcessTree::~ProcessTree() {
  if (ours_) prctl(PR_SET_CHILD_SUBREAPER, 0);
}

std::vector<pid_t> ProcessTree::members() const {
  std::vector<pid_t> found = descendants_of(ours_ ? getpid() : root_, [&](pid_t process) {
    return process != root_ && (has(strangers_, process) || process == getpid() || watches_a_block(process));
  });
  if (!ours_) found.insert(found.begin(), root_);
  return found;
}

bool ProcessTree::root_has_ended() {
  if (!ours_) return !read_kernel_figures(living_folder(root_), false);
  reap({root_});
  return wait_status_.has_value();
}

void ProcessTree::reap(const std::vector<pid_t>& processes) {
  if (!ours_) return;
  for (const pid_t process : processes) {
    int status = 0;
    rusage usage{};
    if (wait4(process, &status, WNOHANG, &usage) != process) continue;
    page_faults_ += static_cast<double>(usage.ru_minflt + usage.ru_majflt);
    if (process == root_) wait_status_ = status;
  }
}

void ProcessTree::kill_all(double grace_seconds, const std::function<std::vector<pid_t>()>& chosen) {
  if (!ours_) return;
  const auto members = [&] { return chosen ? chosen() : this->members(); };
  const double grace_ends = now() + grace_seconds;
  // A process that is stuck in a driver cannot be killed, and must not hold up the run.
  const double give_up = grace_ends + 30;
  if (grace_seconds > 0) {
    for (const pid_t process : members()) kill(process, SIGTERM);
  }
  for (auto left = members(); !left.empty() && now() < give_up; left = members()) {
    for (const pid_t process : left) {
      if (now() >= grace_ends) kill(process, SIGKILL);
    }
    usleep(2000);
    reap(left);
  }
}

}  // namespace memslope
