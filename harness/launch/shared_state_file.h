#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "base/files.h"
#include "probe/shared_state.h"

namespace memslope {

// The supervisor's side of probe/shared_state.h. The file has no name, so nothing is left behind after a
// SIGKILL.
class SharedStateFile {
 public:
  SharedStateFile();
  SharedStateFile(const SharedStateFile&) = delete;
  SharedStateFile& operator=(const SharedStateFile&) = delete;
  ~SharedStateFile();

  [[nodiscard]] Path path() const { return file_.path(); }
  [[nodiscard]] probe::Sampling& sampling() const { return shared_->sampling; }
  [[nodiscard]] probe::Steps& steps() const { return shared_->steps; }
  [[nodiscard]] probe::StepGate& gate() const { return steps().gate; }
  [[nodiscard]] probe::Outputs& outputs() const { return shared_->outputs; }

  // Null if the probe never attached in that process. A ProcessState outlasts its process until another needs
  // it.
  [[nodiscard]] probe::ProcessState* state_of(pid_t process) const;

  // Whether some of them began as a copy of another, and so share its pages.
  [[nodiscard]] bool has_forked(const std::vector<pid_t>& processes) const;

  // Under a limit on file size, ProcessStates end before their ranges, census and sites.
  [[nodiscard]] bool has_whole_states() const { return layout_.state_bytes == sizeof(probe::ProcessState); }

  // The process that marked a step, and its counters there. Nothing once later steps have taken the place.
  [[nodiscard]] std::optional<std::pair<pid_t, probe::Counters>> noted_at(std::uint64_t step) const;

  [[nodiscard]] probe::CreatedFiles& created_files() const { return shared_->created_files; }

  // Of the latest steps, oldest first.
  [[nodiscard]] std::vector<double> step_seconds() const;
  [[nodiscard]] double shortest_recent_step() const;

 private:
  Descriptor file_;
  probe::SharedState* shared_ = nullptr;
  probe::Layout layout_;

  // Mapped when first asked for: all of them would not fit under a limit on address space.
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, void*> states_;
};

}  // namespace memslope
