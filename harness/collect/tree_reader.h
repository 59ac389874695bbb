// Most of a reading's cost is the kernel's walk over every page. A loop that reuses its memory changes few
// pages, so one walk can serve many readings.
#pragma once

#include <functional>

#include "collect/reading.h"

namespace memslope {

class TreeReader {
 public:
  using CopiesNow = std::function<std::vector<CensusCopy>()>;

  // `trusts_counter` lets the kernel's counter stand for most walks over a lone process.
  explicit TreeReader(const SharedStateFile& shared, bool trusts_counter = false)
      : shared_(shared), trusts_counter_(trusts_counter) {}

  // Brings only the probes' counters up to date. False if the last walk no longer serves: some process has
  // since gained or lost more than `tolerance` bytes.
  bool refresh(const std::vector<pid_t>& members, double tolerance);

  // False if a census's copy came or went meanwhile, and left the processes' shares of pages unknown.
  bool walk(
      const std::vector<pid_t>& members,
      const CopiesNow& copies_now = [] { return std::vector<CensusCopy>(); });

  // Gives the stepping process the counters that it noted at a step, since it did not wait there.
  bool use_counters_at(std::uint64_t step);

  // By how many bytes memory would change during a walk, if the program ran on as it has.
  [[nodiscard]] double drift_in_a_walk() const { return faulted_per_second_ * walk_seconds_; }

  // Whether processes with a tenth of the tree's memory have ended since the last walk began.
  [[nodiscard]] bool has_lost_processes() const;

  [[nodiscard]] const std::vector<ProcessReading>& tree() const { return tree_; }
  [[nodiscard]] double walk_seconds() const { return walk_seconds_; }
  [[nodiscard]] double walk_cpu_seconds() const { return walk_cpu_seconds_; }

 private:
  struct State {
    pid_t pid;
    Activity activity;
    std::vector<probe::Range> ranges;
  };
  [[nodiscard]] std::vector<State> states_of(const std::vector<pid_t>& members) const;
  bool read_by_counter(const std::vector<State>& earlier);
  bool read_whole(const std::vector<pid_t>& members, const CopiesNow& copies_now);
  bool read_beside(const std::vector<CensusCopy>& copies, const std::vector<pid_t>& members);
  void update(ProcessReading& process, const std::optional<probe::Counters>& counters) const;

  const SharedStateFile& shared_;
  bool trusts_counter_;
  double last_whole_walk_ = 0;
  std::vector<ProcessReading> tree_;
  std::vector<State> before_walk_;
  bool is_sound_ = true;
  double walk_seconds_ = 0;
  double walk_cpu_seconds_ = 0;
  double walk_began_ = 0;
  double faulted_per_second_ = 0;
};

}  // namespace memslope
