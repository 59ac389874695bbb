#pragma once

#include "collect/probe_figures.h"
#include "launch/shared_state_file.h"

namespace memslope {

// Largest process first.
std::vector<ProcessReading> read_tree(const std::vector<pid_t>& members, const SharedStateFile& shared);

// Without the kernel's walk, for a process that shared no private page at its last reading. Nothing if it has
// since gained or lost shared pages, of which its share is unknown.
std::optional<ProcessReading> read_again(const ProcessReading& last, const SharedStateFile& shared);

// The copy in which a census is taken. It is no part of the tree, but shares its original's pages.
struct CensusCopy {
  static constexpr pid_t not_yet = 0;
  static constexpr pid_t being_made = -1;

  pid_t original;
  pid_t copy;

  bool operator==(const CensusCopy&) const = default;
};

// What can be had at a few microseconds a process.
struct QuickPoll {
  double least_footprint = 0;
  double most_footprint = 0;
  std::vector<pid_t> living;  // largest first
  double code_loaded = 0;     // by the largest: Python modules, and mebibytes of libraries
};
QuickPoll quick_poll(const std::vector<pid_t>& members, const SharedStateFile& shared);

}  // namespace memslope
