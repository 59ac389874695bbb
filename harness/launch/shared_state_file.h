#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/files.h"
#include "os/pid_namespace.h"
#include "probe/shared_state.h"

namespace memslope {

// Creates and maps the file that probe/shared_state.h describes, for the supervisor. The file has no name, so
// nothing is left behind after a SIGKILL.
class SharedStateFile {
 public:
  SharedStateFile();
  SharedStateFile(const SharedStateFile&) = delete;
  SharedStateFile& operator=(const SharedStateFile&) = delete;
  ~SharedStateFile();

  [[nodiscard]] Path path() const { return file_.path(); }
  // The probes write pids as their own namespace has them.
  [[nodiscard]] PidNamespace& pids() { return pids_; }
  [[nodiscard]] const PidNamespace& pids() const { return pids_; }

  [[nodiscard]] probe::Sampling& sampling() const { return shared_->sampling; }
  [[nodiscard]] probe::Steps& steps() const { return shared_->steps; }
  [[nodiscard]] probe::StepGate& gate() const { return steps().gate; }
  [[nodiscard]] probe::Outputs& outputs() const { return shared_->outputs; }

  // Returns null if the probe never attached in that process. A ProcessState stays readable after its process
  // has ended, until another process claims it.
  [[nodiscard]] probe::ProcessState* state_of(pid_t process) const;

  // Returns whether any of the processes was forked from another, and so shares pages with its parent.
  [[nodiscard]] bool has_forked(const std::vector<pid_t>& processes) const;

  // Returns the most memory that the processes' states may take. In gVisor they take all of it.
  [[nodiscard]] double most_bytes() const;

  // Returns false if a limit on file size has cut each ProcessState short, so that it lacks the ranges, the
  // census mailbox and the site log.
  [[nodiscard]] bool has_whole_states() const { return layout_.state_bytes == sizeof(probe::ProcessState); }

  // Returns the process that marked a step, and its counters at that step. Returns nothing once a later step
  // has overwritten the note.
  [[nodiscard]] std::optional<std::pair<pid_t, probe::Counters>> noted_at(std::uint64_t step) const;

  [[nodiscard]] probe::CreatedFiles& created_files() const { return shared_->created_files; }

  // Returns the durations of the latest steps, oldest first.
  [[nodiscard]] std::vector<double> step_seconds() const;
  [[nodiscard]] double shortest_recent_step() const;

 private:
  Descriptor file_;
  probe::SharedState* shared_ = nullptr;
  probe::Layout layout_;
  PidNamespace pids_;

  // Each ProcessState is mapped on first use, because all of them would not fit under a limit on address
  // space.
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, void*> states_;
};

}  // namespace memslope
