// What every run needs: polls of its processes, its limits, and the facts of how it ended.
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

  // `began` is when the caller began to list the members. The time since then decides when the next is due.
  void poll(const std::vector<pid_t>& members, double began);

  // The limit of time or memory that the last poll found to be passed, if there is one.
  [[nodiscard]] std::optional<Ending> passed_limit() const;

  // Brings the facts that no reading gives up to date.
  void update(Capture& capture) const;

  // Adds how the command ended, once the tree has been reaped.
  void finish(Capture& capture) const;

 private:
  const Plan& plan_;
  const SharedStateFile& shared_;
  ProcessTree& tree_;
  double start_ = now();
  double anonymous_at_start_ = anonymous_memory();
  double next_poll_ = 0;
  QuickPoll polled_;
};

Capture capture_of_failed_start(const Plan& plan, const StartError& error);

}  // namespace memslope
