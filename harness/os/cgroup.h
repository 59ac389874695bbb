// Reads the memory limits of the machine and of cgroups, and how much room is left under them.
#pragma once

#include "base/files.h"

namespace memslope {

// Returns the machine's memory or this process's cgroup limit, whichever is less. The files of /proc and /sys
// are looked for under `root`.
double memory_limit(const Path& root = "/");

// Returns how many more bytes `process` may take before it meets a limit. Page cache can be reclaimed, and so
// counts as free.
double free_memory(const Path& root = "/", const std::string& process = "self");

// Returns how much of the free memory a fork of a process may come to take. `process` is its folder in /proc.
double most_bytes_for_a_copy(const Path& process, const Path& root = "/");

// Returns whether the kernel kills every process in this process's cgroup when one runs out of memory.
bool is_killed_as_a_whole(const Path& root = "/");

}  // namespace memslope
