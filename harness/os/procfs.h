// Reads the kernel's figures for a process from /proc. A figure that the kernel does not offer is absent,
// never zero.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"

namespace memslope {

// An Amount is a number that may be unknown.
using Amount = std::optional<double>;

// Returns the number on a "Name: number" line of status, smaps_rollup or meminfo. It converts kB to bytes.
Amount number_in(std::string_view text, std::string_view name);

// Returns the anonymous and shared memory of the whole machine or sandbox, with each page counted once.
double anonymous_memory();

// Returns the fields of `stat` that follow the name. The state is at index 1.
Strings stat_fields(const Path& folder);

Path proc_folder(pid_t process);

// Returns whether a process or thread shows any memory. One that has ended shows none.
bool has_memory(const Path& folder);

// Returns whether a process has ended and given up its pages. It shows no memory some milliseconds before
// that, while it still lowers other processes' shares of those pages.
bool has_exited(pid_t process);

// Returns a process's folder in /proc. If the main thread has exited, and so shows no memory, it returns the
// folder of a living thread instead.
Path living_folder(pid_t process);

std::vector<pid_t> threads_of(pid_t process);

// Returns the seconds since the process started, or an infinity if it has ended.
double age_of(pid_t process);

// Returns the CPU time of all the process's threads, to the nanosecond.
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
  // The remaining fields are read only together with smaps_rollup.
  Amount pss_anon;
  Amount pss_shmem;
  Amount pss_file;
  Amount anonymous;
  Amount private_dirty;
  Amount descriptors;
};

// Returns nothing if the process has ended. Reading smaps_rollup takes about 6 ms a GiB, so it is optional.
std::optional<KernelFigures> read_kernel_figures(const Path& folder, bool with_rollup);

// These figures are cheap to read, and show whether a process has gained or lost anything. They are zero if
// the process has ended.
struct Activity {
  double faulted_bytes = 0;  // Each fault counts as one page, so copies on write show too.
  double resident_bytes = 0;
  double threads = 0;
  double descriptors = 0;
  bool has_called_exec = false;  // If so, it has no page of its parent's.
};
Activity read_activity(const Path& folder);

// Returns whether the kernel keeps RssAnon exact to the page. Many kernels update it in batches.
bool counts_pages_exactly();

// Returns children before grandchildren, and includes processes that have ended but are not yet reaped.
// A process that is left out takes its own descendants with it.
std::vector<pid_t> descendants_of(pid_t process, const std::function<bool(pid_t)>& is_left_out = {});

}  // namespace memslope
