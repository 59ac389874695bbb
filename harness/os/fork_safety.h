// A device reads registered memory by its physical pages. After a fork, an old kernel gives a process that
// writes to such a page a new one, and the device goes on with the old.
#pragma once

#include "base/files.h"

namespace memslope {

// Linux copies pinned pages at the fork from 5.9 on, and huge ones from 5.12. gVisor calls itself Linux 4.4.
bool fork_may_move_pinned_pages();

// By its folder in /proc: whether it has pinned pages, or a driver that pins them without saying so.
bool may_have_pinned_pages(const Path& process);

}  // namespace memslope
