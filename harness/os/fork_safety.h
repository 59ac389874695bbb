// Tells whether it is safe to fork a process that shares memory with a device. A device reads registered
// memory by its physical pages. After a fork, an old kernel gives a process that writes to such a page a new
// page, while the device goes on using the old one.
#pragma once

#include "base/files.h"

namespace memslope {

// Returns whether the kernel is old enough to have this problem. Linux copies pinned pages at the fork from
// 5.9 on, and huge ones from 5.12. gVisor calls itself Linux 4.4.
bool fork_may_move_pinned_pages();

// Returns whether a process has pinned pages, or uses a driver that pins pages without reporting them.
// `process` is its folder in /proc.
bool may_have_pinned_pages(const Path& process);

}  // namespace memslope
