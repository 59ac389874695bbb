#include "os/pid_namespace.h"

#include "base/text.h"
#include "os/procfs.h"

namespace memslope {
namespace {

Path pid_namespace_in(const Path& folder) {
  std::error_code error;
  return read_symlink(folder / "ns/pid", error);
}

// The line lists the process's pids from the outermost namespace to its own.
pid_t own_pid_of(pid_t process) {
  const std::string status = try_read(proc_folder(process) / "status").value_or("");
  for (const auto line : split(status, '\n')) {
    if (line.starts_with("NSpid:")) return std::stoi(std::string(line.substr(line.rfind('\t'))));
  }
  return 0;
}

}  // namespace

void PidNamespace::set_to_that_of(pid_t process) {
  name_ = pid_namespace_in(proc_folder(process));
  if (name_ == pid_namespace_in("/proc/self")) name_.clear();
}

pid_t PidNamespace::inner(pid_t process) const {
  constexpr std::size_t most_known = 4096;  // Pids are used again in the end.
  if (name_.empty()) return process;
  const std::scoped_lock lock(mutex_);
  if (known_.size() > most_known) known_.clear();
  const auto [entry, is_new] = known_.try_emplace(process);
  if (is_new && pid_namespace_in(proc_folder(process)) == name_) entry->second = own_pid_of(process);
  return entry->second;
}

pid_t PidNamespace::outer(pid_t inner_pid, pid_t ancestor) const {
  if (name_.empty() || inner_pid == 0) return inner_pid;
  for (const pid_t process : descendants_of(ancestor)) {
    if (inner(process) == inner_pid) return process;
  }
  return 0;
}

}  // namespace memslope
