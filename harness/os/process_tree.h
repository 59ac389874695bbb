#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

namespace memslope {

// The processes under measurement.
class ProcessTree {
 public:
  // For a command about to be started. This process adopts its orphans, so that none can slip away.
  ProcessTree();

  // For a process that someone else started. It is never signalled.
  explicit ProcessTree(pid_t running) : root_(running), ours_(false) {}

  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree();

  void set_root(pid_t root) { root_ = root; }
  [[nodiscard]] pid_t root() const { return root_; }
  [[nodiscard]] std::vector<pid_t> members() const;

  bool root_has_ended();

  // Known once a command that we started has ended.
  [[nodiscard]] std::optional<int> wait_status() const { return wait_status_; }
  [[nodiscard]] double page_faults() const { return page_faults_; }

  // Collects those of `processes` that have ended as our children.
  void reap(const std::vector<pid_t>& processes);

  // Returns when every member is gone. With a grace period they are asked first.
  void kill_all(double grace_seconds);

 private:
  pid_t root_ = 0;
  bool ours_ = true;
  std::vector<pid_t> strangers_;  // descendants from before the command
  std::optional<int> wait_status_;
  double page_faults_ = 0;
};

}  // namespace memslope
