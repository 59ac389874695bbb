#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>

namespace memslope::probe {

// Counts steps, and holds the stepping thread still while the supervisor takes a reading.
class StepGate {
 public:
  // Steps count from the first process that asks, and from the next when that one has ended.
  bool belongs_to(pid_t process) {
    pid_t owner = owner_.load(std::memory_order_relaxed);
    return owner == process ||
           ((owner == 0 || has_ended(owner)) && owner_.compare_exchange_strong(owner, process));
  }

  // `note` is given the step's number first, to keep the counters as they are there. `is_abandoned` can
  // tell of a supervisor that was killed and that its parent, the program, has not collected.
  template <typename Note>
  void mark(Note note, bool (*is_abandoned)() = nullptr) {
    const std::uint64_t step = marks_++;
    note(step);
    std::uint64_t due = due_.load();
    if (step < due || !due_.compare_exchange_strong(due, never)) return;
    const bool passes = lets_pass_;
    held_step_ = step;
    held_ = 1;
    wake();
    if (passes) return;
    // Bounded, so that a stopped supervisor costs the program one pause and no more.
    for (int tenths = 0; held_ == 1 && !closed_ && tenths < 100; ++tenths) {
      sleep_while(1, 0.1);
      if (held_ == 1 && (has_ended(supervisor_) || (is_abandoned != nullptr && is_abandoned()))) break;
    }
  }

  // Steps that nothing waits at.
  void count(std::uint64_t steps) { marks_ += steps; }

  [[nodiscard]] pid_t owner() const { return owner_; }
  [[nodiscard]] bool lets_pass() const { return lets_pass_; }
  [[nodiscard]] std::uint64_t marks() const { return marks_; }

  // The rest is the supervisor's side.
  void supervise() { supervisor_ = getpid(); }

  // For an owner that has ended, and that its parent has not collected.
  void disown(pid_t process) { owner_.compare_exchange_strong(process, 0); }

  std::optional<std::uint64_t> wait_for_step(double seconds) {
    sleep_while(0, seconds);
    return held_ == 1 ? std::optional(held_step_.load()) : std::nullopt;
  }

  void release(std::uint64_t next_due, bool let_pass = false) {
    lets_pass_ = let_pass;
    held_ = 0;
    due_ = next_due;
    wake();
  }

  void hold_next_step() {
    std::uint64_t due = due_.load();
    if (due != never) due_.compare_exchange_strong(due, 0);
  }

  // No step is held from here on.
  void close() {
    closed_ = true;
    release(never);
  }

 private:
  static constexpr std::uint64_t never = UINT64_MAX;

  static bool has_ended(pid_t process) { return kill(process, 0) != 0 && errno == ESRCH; }

  void wake() { syscall(SYS_futex, &held_, FUTEX_WAKE, INT32_MAX); }

  void sleep_while(std::uint32_t value, double under_a_second) {
    const timespec timeout{0, static_cast<long>(under_a_second * 1e9)};
    syscall(SYS_futex, &held_, FUTEX_WAIT, value, &timeout);
  }

  std::atomic<pid_t> owner_;
  std::atomic<pid_t> supervisor_;
  std::atomic<bool> closed_;
  std::atomic<bool> lets_pass_;
  std::atomic<std::uint32_t> held_;
  std::atomic<std::uint64_t> marks_;
  std::atomic<std::uint64_t> due_;
  std::atomic<std::uint64_t> held_step_;
};

}  // namespace memslope::probe
