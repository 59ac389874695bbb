// Declares the probe's only lock, which guards the mappings, and the functions that pass a process's address
// ranges on to a forked child.
#pragma once

#include "probe/state.h"

#pragma GCC visibility push(hidden)
namespace memslope::probe {

class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  std::uint64_t was_ = 0;
};

// No signal reaches its holder, so no handler can run or stop a thread while it is held. Should a debugger
// stop the holder, the others give up the ranges for good, and go on without the lock. Taking it
// brings the mappings up to date.
class RangeLock {
 public:
  RangeLock();
  RangeLock(const RangeLock&) = delete;
  RangeLock& operator=(const RangeLock&) = delete;
  ~RangeLock();

  explicit operator bool() const { return held_; }

 private:
  BlockedSignals blocked_;
  bool held_;
};

void give_up_ranges();
void take_up_ranges();

// These give a forked child a copy of the ranges from before the fork. The child needs one because the parent
// goes on changing its own ProcessState, which is in shared memory.
void save_ranges();
void drop_saved_ranges();
bool inherit_saved_ranges();

}  // namespace memslope::probe
#pragma GCC visibility pop
