// The probe's only lock, which guards the mappings, and how a ProcessState's ranges reach a forked child.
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
// stop the holder, the others give up the ranges for good, and go on without the lock.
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

// The parent goes on changing its shared ProcessState, so the child needs a copy from before the fork.
void save_ranges();
void drop_saved_ranges();
bool inherit_saved_ranges();

}  // namespace memslope::probe
#pragma GCC visibility pop
