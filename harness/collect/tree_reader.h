// Reads a process tree as cheaply as it can. Most of a reading's cost is the kernel's walk over every page. A
// loop that reuses its memory changes few pages, so one walk can serve many readings.
#pragma once

#include <functional>

#include "collect/reading.h"

namespace memslope {

class TreeReader {
 public:
  using CopiesNow = std::function<std::vector<CensusCopy>()>;

  // With `trusts_counter`, the kernel's RssAnon counter replaces most walks if the processes share no
  // anonymous page.
  explicit TreeReader(const SharedStateFile& shared, bool trusts_counter = false)
      : shared_(shared), trusts_counter_(trusts_counter) {}

  // Updates only the probes' counters. Returns false if the last walk is out of date, for example because
  // some process has since gained or lost more than `tolerance` bytes.
  bool refresh(const std::vector<pid_t>& members, double tolerance);

  // Reads the tree anew. Returns false if a census copy started or ended meanwhile, which leaves the
  // processes' shares of pages unknown.
  bool walk(
      const std::vector<pid_t>& members,
      const CopiesNow& copies_now = [] { return std::vector<CensusCopy>(); });

  // Replaces the stepping process's counters with those that it noted at `step`, for when it did not wait
  // there. Returns false if the note or the process is gone.
  bool use_counters_at(std::uint64_t step);

  // Returns by how many bytes memory would change during a walk, if the program kept running at its recent
  // pace.
  [[nodiscard]] double drift_in_a_walk() const { return faulted_per_second_ * walk_seconds_; }

  // Returns whether processes with over a tenth of the tree's memory have ended since the last walk began.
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
  void restore_lost_shares();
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
