// Makes the copy of a Python process in which a census is taken. The program notices only a pause: no fork
// handler runs, and the copy is not its child.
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

// From here on it can reach none of the program's files, terminal or signal handlers.
void cut_ties() {
  constexpr long close_range = 436;
  shared_state = nullptr;
  attach_forked_child();
  if (syscall(close_range, 0, ~0U, 0) != 0) {
    for (int file = 0, end = std::min(getdtablesize(), 1 << 20); file < end; ++file) close(file);
  }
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
  while (syscall(SYS_getppid) == first_parent) sched_yield();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

[[noreturn]] void take_census() {
  cut_ties();
  alarm(longest_start_seconds);
  void* const library = dlopen(order.library.data(), RTLD_LAZY | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, "memslope_take_census") : nullptr;
  if (entry != nullptr)
    reinterpret_cast<void (*)(bool, int)>(entry)(order.deep, open(order.result.data(), O_WRONLY));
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

}  // namespace

void fork_for_census() {
  alignas(16) static constinit std::array<char, 16384> stack{};
  notice_fork();
  CensusMailbox& mailbox = process_state->census;
  State state = mailbox.state;
  if (mailbox.order.avoids_registered_memory && process_state->registers_memory)
    return;  // it did so after the request
  if (!CensusMailbox::is_request(state) || !mailbox.state.compare_exchange_strong(state, State::forking))
    return;
  const KeptErrno kept;
  const BlockedSignals blocked;
  order = mailbox.order;
  mailbox.time = now();
  mailbox.steps = shared_state->steps.gate.marks();
  getcontext(&copy_begins);
  if (is_copy) take_census();
  // With no exit signal, the program's own waits do not see it.
  const int child = clone(go_between, stack.end(), CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_PARENT_SETTID,
                          nullptr, &mailbox.go_between);
  if (child > 0) syscall(SYS_wait4, child, nullptr, __WCLONE, nullptr);
  mailbox.state = State::answered;
}

}  // namespace memslope::probe
