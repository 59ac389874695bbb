// The kernel's figures for one process. Whatever a kernel does not offer is absent, never zero.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace memslope {

// A number that may be unknown.
using Amount = std::optional<double>;

// From a "Name: number" line of status, smaps_rollup or meminfo, with kB as bytes.
Amount number_in(std::string_view text, std::string_view name);

// Of the whole machine or sandbox, with shared memory and each page counted once.
double anonymous_memory();

Path proc_folder(pid_t process);

// Whether a process or thread shows any: one that has ended does not.
bool has_memory(const Path& folder);

// A process's folder, or a living thread's if the main thread has exited and so shows no memory.
Path living_folder(pid_t process);

std::vector<pid_t> threads_of(pid_t process);

// Of all its threads, to the nanosecond.
Amount cpu_seconds_of(pid_t process);

struct KernelFigures {
  std::string name;
  double rss = 0;
  Amount rss_anon;
  Amount rss_shmem;
  Amount rss_file;
  Amount parent;
  Amount threads;
  Amount address_space;
  Amount stack;
  Amount libraries;
  Amount page_tables;
  // The rest come only with smaps_rollup.
  Amount pss_anon;
  Amount pss_shmem;
  Amount pss_file;
  Amount anonymous;
  Amount private_dirty;
  Amount descriptors;
};

// Nothing if the process has ended. Reading smaps_rollup takes about 6 ms a GiB, so it is optional.
std::optional<KernelFigures> read_kernel_figures(const Path& folder, bool with_rollup);

// Cheap figures that show whether a process has gained or lost anything. Zeros if it has ended.
struct Activity {
  double faulted_bytes = 0;  // a page for each fault, which also shows copies on write
  double resident_bytes = 0;
  double threads = 0;
  double descriptors = 0;
};
Activity read_activity(const Path& folder);

// Whether RssAnon is right to the page. Many kernels update it in batches.
bool counts_pages_exactly();

// Children before grandchildren. Processes that have ended but are not yet reaped are among them.
std::vector<pid_t> descendants_of(pid_t process);

}  // namespace memslope
