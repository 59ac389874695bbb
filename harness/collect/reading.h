// Reads the kernel's and the probe's figures for the processes of a tree.
#pragma once

#include "collect/probe_figures.h"
#include "launch/shared_state_file.h"

namespace memslope {

// Reads every member in full, and returns the largest process first.
std::vector<ProcessReading> read_tree(const std::vector<pid_t>& members, const SharedStateFile& shared);

// Reads a tree again without the kernel's page walk. Returns nothing if a process shared private pages at its
// last reading, or has since gained or lost shared pages, of which its share is unknown.
std::optional<std::vector<ProcessReading>> read_again(const std::vector<ProcessReading>& last,
                                                      const SharedStateFile& shared);

// Names the forked copy in which a census is taken. The copy is not part of the tree, but shares pages with
// the original process.
struct CensusCopy {
  static constexpr pid_t not_yet = 0;
  static constexpr pid_t being_made = -1;

  pid_t original;
  pid_t copy;

  bool operator==(const CensusCopy&) const = default;
};

// Holds the figures that take only a few microseconds a process to read.
struct QuickPoll {
  double least_footprint = 0;
  double most_footprint = 0;
  std::vector<pid_t> living;  // largest first
  // This counts the largest process's Python modules, plus its mebibytes of libraries.
  double code_loaded = 0;
};
QuickPoll quick_poll(const std::vector<pid_t>& members, const SharedStateFile& shared);

}  // namespace memslope
