// Does what every run needs: it polls the processes, checks the limits, and records how the run ended.
#pragma once

#include "base/clock.h"
#include "collect/reading.h"
#include "launch/launch.h"
#include "os/process_tree.h"

namespace memslope {

inline constexpr double poll_seconds = 0.02;

class Supervisor {
 public:
  Supervisor(const Plan& plan, const SharedStateFile& shared, ProcessTree& tree)
      : plan_(plan), shared_(shared), tree_(tree) {}

  [[nodiscard]] double start() const { return start_; }
  [[nodiscard]] double elapsed() const { return Track::rounded(now() - start_); }

  [[nodiscard]] bool is_poll_due() const { return now() >= next_poll_; }
  [[nodiscard]] const QuickPoll& polled() const { return polled_; }

  // Polls the members. `began` is when the caller began to list them, and the time since then decides when
  // the next poll is due.
  void poll(const std::vector<pid_t>& members, double began);

  // Returns the ending for the limit of time or memory that the run has passed, or nothing if it is within
  // both.
  [[nodiscard]] std::optional<Ending> passed_limit() const;

  // Updates the facts in the capture that do not come from a reading.
  void update(Capture& capture) const;

  // Adds how the command ended. Call it once the tree has been reaped.
  void finish(Capture& capture) const;

 private:
  [[nodiscard]] double own_memory() const;
  [[nodiscard]] double memory_of_others() const;

  const Plan& plan_;
  const SharedStateFile& shared_;
  ProcessTree& tree_;
  double start_ = now();
  double others_at_start_ = memory_of_others();
  double next_poll_ = 0;
  QuickPoll polled_;
};

Capture capture_of_failed_start(const Plan& plan, const StartError& error);

}  // namespace memslope
