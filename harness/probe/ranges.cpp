#include "probe/ranges.h"

#include <sched.h>

#include <csignal>
#include <utility>

#include "probe/unseen.h"

namespace memslope::probe {
namespace {

constinit std::atomic<std::uint32_t> turn;  // odd while the lock is held
constinit std::atomic<bool> given_up;

struct Saved {
  Saved* outer;  // a signal handler may fork during a fork
  bool whole;
  RangeSet mappings;
  BlockSet large_blocks;
};
constinit thread_local Saved* saved __attribute__((tls_model("initial-exec"))) = nullptr;

// Patience is counted in naps during one holder's turn, so neither contention nor a stopped process uses it
// up.
bool acquire() {
  constexpr int yields = 64;
  constexpr int naps = 10'000;
  constexpr timespec nap{0, 200'000};
  std::uint32_t awaited = 0;
  for (int waits = 0; !given_up; ++waits) {
    std::uint32_t current = turn;
    if (current % 2 == 0 && turn.compare_exchange_strong(current, current + 1)) return true;
    if (std::exchange(awaited, current) != current) waits = 0;
    if (waits > yields + naps) give_up_ranges();
    const KeptErrno kept;
    waits < yields ? sched_yield()
                   : syscall(SYS_nanosleep, &nap, nullptr);  // nanosleep() could cancel the thread
  }
  return false;
}

constexpr std::uint64_t bit_of(unsigned signal) { return std::uint64_t{1} << (signal - 1); }

// A thread that unblocks takes what is pending for its process. The main thread, which the kernel has woken
// for it, would then sleep on, and Python handles signals only there.
void leave_to_main_thread(std::uint64_t signals) {
  constexpr timespec nap{0, 100'000};
  for (int naps = 0; naps < 200; ++naps) {
    std::uint64_t pending = 0;
    syscall(SYS_rt_sigpending, &pending, sizeof(pending));
    if ((pending & signals) == 0 || syscall(SYS_gettid) == getpid()) return;
    syscall(SYS_nanosleep, &nap, nullptr);
  }
}

}  // namespace

// By system call, to block cancellation too. The kernel would end a process whose own fault is blocked.
BlockedSignals::BlockedSignals() {
  constexpr std::uint64_t signals = ~(bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGSYS) | bit_of(SIGTRAP));
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &signals, &was_, sizeof(was_));
}

BlockedSignals::~BlockedSignals() {
  leave_to_main_thread((bit_of(SIGINT) | bit_of(SIGTERM)) & ~was_);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &was_, nullptr, sizeof(was_));
}

RangeLock::RangeLock() {
  notice_fork();
  held_ = acquire();
  if (held_) process_state->mapping_changes.drain_into(process_state->mappings);
}

RangeLock::~RangeLock() {
  if (held_) ++turn;
}

void give_up_ranges() {
  given_up = true;
  process_state->knows_ranges = false;
}

void take_up_ranges() {
  given_up = false;
  process_state->knows_ranges = true;
}

// The queue is not used before the ProcessState has moved into the shared file, which only the lock guards.
void change_mappings(RangeChange change) {
  notice_fork();
  if (process_state->knows_ranges && process_state->mapping_changes.push(change)) return;
  if (const RangeLock lock; lock) process_state->mappings.change(change);
}

bool is_noted_mapping(const void* address) {
  const RangeLock lock;
  return lock && process_state->mappings.contains(address_of(address));
}

// The lock is not held across the fork, which waits for locks of the allocator that a stopped thread may
// hold.
void save_ranges() {
  const KeptErrno kept;
  if (loaded_late && !process_state->knows_ranges) return;
  const RangeLock lock;
  auto* const copy = static_cast<Saved*>(zeroed_pages(sizeof(Saved), MAP_NORESERVE));
  if (copy == nullptr) return;
  madvise(copy, sizeof(Saved), MADV_NOHUGEPAGE);
  copy->outer = std::exchange(saved, copy);
  copy->whole = static_cast<bool>(lock);
  if (!lock) return;
  process_state->mappings.copy_to(copy->mappings);
  process_state->large_blocks.copy_to(copy->large_blocks);
}

void drop_saved_ranges() {
  if (saved != nullptr) unmap_unseen(std::exchange(saved, saved->outer), sizeof(Saved));
}

bool inherit_saved_ranges() {
  turn = 0;  // its holder may not have come along
  given_up = saved == nullptr || !saved->whole;
  if (given_up) return false;
  saved->mappings.copy_to(process_state->mappings);
  saved->large_blocks.copy_to(process_state->large_blocks);
  return true;
}

}  // namespace memslope::probe
