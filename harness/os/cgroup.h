// Reads the memory limits of the machine and of cgroups, and how much room is left under them.
#pragma once

#include "base/files.h"
#include "base/units.h"

namespace memslope {

// Returns the machine's memory or the process's cgroup limit, whichever is less. The files of /proc and /sys
// are looked for under `root`.
double memory_limit(const Path& root = "/", const std::string& process = "self");

// Returns how many more bytes `process` may take before it meets a limit. Page cache can be reclaimed, and so
// counts as free.
double free_memory(const Path& root = "/", const std::string& process = "self");

// Returns how much of the free memory a fork of a process may come to take. `process` is its folder in /proc.
double most_bytes_for_a_copy(const Path& process, const Path& root = "/");

// Counts the processes of one cgroup that the kernel has killed for lack of memory.
struct OomCounter {
  Path file;
  double limit = unlimited;  // of that cgroup and its ancestors, unless the machine has less

  [[nodiscard]] std::optional<double> kills() const;
};
OomCounter oom_counter_of(const std::string& process, const Path& root = "/");

// Returns whether the kernel kills every process in this process's cgroup when one runs out of memory.
bool is_killed_as_a_whole(const Path& root = "/");

}  // namespace memslope
