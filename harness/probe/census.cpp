// Makes the copy of a Python process in which a census is taken. The program notices only a pause: no fork
// handler runs, and the copy is not a child that the program's waits can see.
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

#include <csignal>
#include <cstdio>

#include "probe/python.h"
#include "probe/ranges.h"
#include "probe/unseen.h"

namespace memslope::probe {
namespace {

using State = CensusMailbox::State;

// Until it is confined, the copy would wait for ever for a lock that another thread held.
constexpr unsigned longest_start_seconds = 3;

constinit ucontext_t copy_begins{};
constinit volatile bool is_copy = false;
constinit volatile long first_parent = 0;
constinit CensusMailbox::Order order{};

// Without a supervisor above it, an orphan would go to the first process of a container, which may be the
// program. So a probe that was loaded late keeps its copies as children that send no signal, and reaps them.
constinit std::array<std::atomic<pid_t>, 32> children{};

void close_from(int first) {
  constexpr long close_range = 436;
  if (syscall(close_range, first, ~0U, 0) == 0) return;
  for (int file = first, end = std::min(getdtablesize(), 1 << 20); file < end; ++file) close(file);
}

// Its supervisor's files may be out of reach by name, so the copy keeps the descriptors that it inherited.
void keep_only_held_files() {
  const auto [library, results] = held_census_files();
  if (dup2(library, 4) < 0 || dup2(results, 5) < 0) _exit(1);
  close_from(6);
  for (int file = 0; file < 4; ++file) close(file);
  order.library = {"/proc/self/./././fd/4"};
  order.result = {"/proc/self/fd/5"};
}

// From here on it can reach none of the program's files, terminal or signal handlers.
void cut_ties() {
  shared_state = nullptr;
  attach_forked_child();
  loaded_late ? keep_only_held_files() : close_from(0);
  const int score = open("/proc/self/oom_score_adj", O_WRONLY);
  dprintf(score, "1000");
  close(score);
  for (int standard = 0; standard < 3; ++standard) open("/dev/null", O_RDWR);
  setpgid(0, 0);  // not a session of its own, for which the scheduler would ignore its priority
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  for (int signal = 1; signal < SIGRTMIN; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (loaded_late) return;
  while (syscall(SYS_getppid) == first_parent) sched_yield();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

[[noreturn]] void take_census() {
  cut_ties();
  alarm(longest_start_seconds);
  void* const library = dlopen(order.library.data(), RTLD_LAZY | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, "memslope_take_census") : nullptr;
  const int result = open(order.result.data(), O_WRONLY);
  if (entry != nullptr && lseek(result, order.result_offset, SEEK_SET) >= 0)
    reinterpret_cast<void (*)(bool, int)>(entry)(order.deep, result);
  _exit(0);
}

// It ends at once, which leaves the copy to the supervisor.
int go_between(void* /*unused*/) {
  first_parent = syscall(SYS_getpid);
  if (syscall(SYS_clone, CLONE_PARENT_SETTID | SIGCHLD, nullptr, &process_state->census.copy, 0, 0) != 0)
    return 0;
  is_copy = true;
  return setcontext(&copy_begins);
}

void fork_orphan(CensusMailbox& mailbox) {
  MEMSLOPE_TABLE alignas(16) static constinit std::array<char, 16384> stack{};
  getcontext(&copy_begins);
  if (is_copy) take_census();
  // With no exit signal, the program's own waits do not see it.
  const int child = clone(go_between, stack.end(), CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_PARENT_SETTID,
                          nullptr, &mailbox.go_between);
  if (child > 0) syscall(SYS_wait4, child, nullptr, __WCLONE, nullptr);
}

void fork_child(CensusMailbox& mailbox) {
  reap_census_copies();
  auto* const vacant = std::find(children.begin(), children.end(), 0);
  if (vacant == children.end()) return;
  const long child = syscall(SYS_clone, CLONE_PARENT_SETTID, nullptr, &mailbox.copy, 0, 0);
  if (child == 0) take_census();
  *vacant = static_cast<pid_t>(std::max(child, 0L));
}

}  // namespace

void reap_census_copies() {
  for (std::atomic<pid_t>& entry : children) {
    if (pid_t child = entry;
        child != 0 && syscall(SYS_wait4, child, nullptr, __WCLONE | WNOHANG, nullptr) != 0)
      entry.compare_exchange_strong(child, 0);
  }
}

void end_census_copies() {
  reap_census_copies();
  for (const pid_t child : children) {
    if (child != 0) kill(child, SIGKILL);
  }
  for (std::atomic<pid_t>& entry : children) {
    if (const pid_t child = entry.exchange(0)) syscall(SYS_wait4, child, nullptr, __WCLONE, nullptr);
  }
}

void fork_for_census() {
  notice_fork();
  CensusMailbox& mailbox = process_state->census;
  State state = mailbox.state;
  if (is_changing_hooks()) return;  // The copy would inherit the loader's lock.
  if (mailbox.order.avoids_registered_memory && process_state->registers_memory)
    return;  // it did so after the request
  if (!CensusMailbox::is_request(state) || !mailbox.state.compare_exchange_strong(state, State::forking))
    return;
  const KeptErrno kept;
  const BlockedSignals blocked;
  order = mailbox.order;
  mailbox.time = now();
  mailbox.steps = shared_state->steps.gate.marks();
  loaded_late ? fork_child(mailbox) : fork_orphan(mailbox);
  mailbox.state = State::answered;
}

}  // namespace memslope::probe
