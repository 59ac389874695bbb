#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/files.h"
#include "measure/attribution.h"
#include "probe/board.h"

namespace memslope {

// The supervisor's side of probe/board.h. The file has no name, so nothing is left behind after a SIGKILL.
class SharedBoard {
 public:
  SharedBoard();
  SharedBoard(const SharedBoard&) = delete;
  SharedBoard& operator=(const SharedBoard&) = delete;
  ~SharedBoard();

  [[nodiscard]] Path path() const { return file_.path(); }
  [[nodiscard]] probe::Sampling& sampling() const { return board_->sampling; }
  [[nodiscard]] probe::Steps& steps() const { return board_->steps; }
  [[nodiscard]] probe::StepGate& gate() const { return steps().gate; }
  [[nodiscard]] probe::Outputs& outputs() const { return board_->outputs; }

  // Null if the probe never attached in that process. A slot outlasts its process until another needs it.
  [[nodiscard]] probe::Slot* slot_of(pid_t process) const;

  // Whether some of them began as a copy of another, and so share its pages.
  [[nodiscard]] bool has_forked(const std::vector<pid_t>& processes) const;

  // Under a limit on file size, slots end before their ranges, census and sites.
  [[nodiscard]] bool has_whole_slots() const { return layout_.slot_bytes == sizeof(probe::Slot); }

  // The process that marked a step, and its counters there. Nothing once later steps have taken the place.
  [[nodiscard]] std::optional<std::pair<pid_t, probe::Counters>> noted_at(std::uint64_t step) const;

  [[nodiscard]] probe::CreatedFiles& created_files() const { return board_->created_files; }

  // Of the latest steps, oldest first.
  [[nodiscard]] std::vector<double> step_seconds() const;
  [[nodiscard]] double shortest_recent_step() const;

 private:
  Descriptor file_;
  probe::Board* board_ = nullptr;
  probe::Layout layout_;

  // Mapped when first asked for: all of them would not fit under a limit on address space.
  mutable std::mutex mutex_;
  mutable std::map<std::size_t, void*> slots_;
};

// Every range whose residency read_probe_figures asks for.
std::vector<probe::Range> ranges_in(const probe::Slot& slot);

// Leaves the residency as it is.
void take_counters(ProbeFigures& figures, const probe::Counters& counters, const probe::Slot& slot);

// The part of a process's Pss_Shmem that is its own slot.
double share_of_slot(const probe::Slot& slot, const Path& folder);

// The counters and the residency of a running process; nothing if it has since run a program without the
// probe. `folder` is the one under /proc of any of its living threads.
std::optional<ProbeFigures> read_probe_figures(const probe::Slot& slot, const Path& folder);

}  // namespace memslope
