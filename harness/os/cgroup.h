#pragma once

#include "base/files.h"

namespace memslope {

// The machine's memory or this process's cgroup limit, whichever is less, from the files under `root`.
double memory_limit(const Path& root = "/");

// How much that process may yet take before it meets a limit. Page cache can be reclaimed, and so counts as
// free.
double free_memory(const Path& root = "/", const std::string& process = "self");

// What a fork of a process, by its folder in /proc, may come to take of that.
double most_bytes_for_a_copy(const Path& process, const Path& root = "/");

// Whether the kernel kills all of this process's cgroup when one process of it runs out of memory.
bool is_killed_as_a_whole(const Path& root = "/");

}  // namespace memslope
