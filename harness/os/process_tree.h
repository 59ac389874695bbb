#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

namespace memslope {

// Lists, reaps and kills the processes that are being measured.
class ProcessTree {
 public:
  // Makes the tree of a command that is about to be started. This process adopts the command's orphans, so
  // that none escapes measurement.
  ProcessTree();

  // Makes the tree of a process that someone else started. Such a tree is never sent a signal.
  explicit ProcessTree(pid_t running) : root_(running), ours_(false) {}

  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree();

  void set_root(pid_t root) { root_ = root; }
  [[nodiscard]] pid_t root() const { return root_; }
  [[nodiscard]] std::vector<pid_t> members() const;

  // Returns the processes that were our descendants before the command started, which are our helpers.
  [[nodiscard]] const std::vector<pid_t>& strangers() const { return strangers_; }

  bool root_has_ended();

  // Returns nothing until a command that we started has ended.
  [[nodiscard]] std::optional<int> wait_status() const { return wait_status_; }
  [[nodiscard]] double page_faults() const { return page_faults_; }

  // Reaps those of `processes` that are our children and have ended.
  void reap(const std::vector<pid_t>& processes);

  // Kills every member, and waits until all are gone or 30 s have passed. With a grace period, the members
  // first get SIGTERM and that much time to exit. `chosen` may leave some of them out.
  void kill_all(double grace_seconds, const std::function<std::vector<pid_t>()>& chosen = {});

 private:
  pid_t root_ = 0;
  bool ours_ = true;
  std::vector<pid_t> strangers_;
  std::optional<int> wait_status_;
  double page_faults_ = 0;
};

}  // namespace memslope
