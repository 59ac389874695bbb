// Starts and stops the counting in a process that loaded the probe while it was running. The probe itself
// stays loaded, since a thread may be inside it at any time.
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include <cstdio>
#include <utility>

#include "probe/got.h"
#include "probe/heap.h"
#include "probe/python.h"
#include "probe/ranges.h"
#include "probe/stack.h"

namespace memslope::probe {
namespace {

// A descriptor of ours among the program's, which may close it and use its number again.
class HeldFile {
 public:
  // High enough to leave a small program's numbers as they were, and within the kernel's first table.
  static constexpr int lowest_number = 56;

  void hold(int file) {
    number_ = fcntl(file, F_DUPFD_CLOEXEC, lowest_number);
    inode_ = inode_of(number_);
  }

  [[nodiscard]] bool is_same_as(int file) const { return inode_ != Inode() && inode_of(file) == inode_; }
  [[nodiscard]] int number() const { return is_same_as(number_) ? number_ : -1; }

  void let_go() {
    syscall(SYS_close, number());
    *this = {};
  }

 private:
  using Inode = std::pair<dev_t, ino_t>;

  static Inode inode_of(int file) {
    struct stat status{};
    return fstat(file, &status) == 0 ? Inode(status.st_dev, status.st_ino) : Inode();
  }

  int number_ = -1;
  Inode inode_;
};

constinit HeldFile state_file;
constinit HeldFile census_library;
constinit HeldFile census_results;
constinit std::atomic<bool> is_attached;
constinit std::atomic<bool> is_changing;
constinit std::atomic<double> next_check;
constinit std::atomic<int> forks_under_way;

// Lets one thread at a time attach or leave. The others go on.
class Turn {
 public:
  Turn() = default;
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (is_ours_) is_changing = false;
  }

  explicit operator bool() const { return is_ours_; }

 private:
  KeptErrno kept_;
  BlockedSignals blocked_;
  Set<&ThreadState::unsampled, ~0U> unsampled_;
  bool is_ours_ = !is_changing.exchange(true);
};

// A child must not inherit the lock that the loader holds while hooks are installed. So a fork and a turn
// wait for each other, though not for ever: either may need a lock that the other has.
constexpr int naps_for_a_fork = 30'000;

void hold_fork() {
  const KeptErrno kept;
  const auto may_fork = [] {
    ++forks_under_way;
    if (!is_changing) return true;
    --forks_under_way;
    return false;
  };
  if (!nap_until(naps_for_a_fork, may_fork)) ++forks_under_way;
}

// The supervisor locks the file for as long as it watches, and the kernel unlocks it if it is killed.
bool is_supervised(int file) {
  flock lock{.l_type = F_WRLCK};
  return fcntl(file, get_file_lock, &lock) == 0 && lock.l_type != F_UNLCK;
}

void leave() {
  if (!is_attached || !remove_hooks()) return;
  is_attached = false;
  stop_sampling();
  unwrap_python_allocator();
  end_census_copies();
  unshare_state();
  for (HeldFile* file : {&state_file, &census_library, &census_results}) file->let_go();
}

// Libraries may have come since the last call, and Python may have started.
void hook_what_is_new() {
  install_hooks();
  wrap_running_python();
}

const char* attach(int state, int unwinder, int census, int results, std::atomic<bool>* holds_forks) {
  if (!loaded_late) return "It was started by `memslope watch`, which is measuring it already.";
  const Turn turn;
  if (!turn) return "Another memslope was attaching or leaving at that moment.";
  if (has_lost_supervisor()) leave();
  if (!is_supervised(state)) return nullptr;
  if (is_attached && !state_file.is_same_as(state)) return "Another memslope is attached to it.";
  if (!is_attached) {
    state_file.hold(state);
    if (state_file.number() < 0) return "It has no file descriptor to spare.";
    forget_tensors();
    forget_device_blocks();
    if (!share_state(state_file.number())) {
      state_file.let_go();
      return "Another version of memslope has been attached to it, or it has no address space to spare.";
    }
    census_library.hold(census);
    census_results.hold(results);
    std::array<char, 64> path{};
    std::snprintf(path.data(), path.size(), "%s%d", late_unwinder_folder, unwinder);
    start_sampling(path.data());
    is_attached = true;
  }
  reap_census_copies();
  if (holds_forks != nullptr) {
    nap_until(naps_for_a_fork, [] { return forks_under_way <= 0; });
    *holds_forks = true;
  }
  hook_what_is_new();
  return nullptr;
}

void hook_new_libraries() {
  if (const Turn turn; turn && is_attached) hook_what_is_new();
}

}  // namespace

constinit bool loaded_late = false;

// This runs before the probe's other constructors, which look up the functions that it hides.
__attribute__((constructor(101))) static void notice_late_load() {
  FileName path{};
  name_library(process_state, path);
  loaded_late = std::string_view(path.data()).starts_with(late_probe_folder);
  if (loaded_late) pthread_atfork(hold_fork, [] { --forks_under_way; }, nullptr);
}

bool has_lost_supervisor() { return !is_supervised(state_file.number()); }

void check_attachment() {
  constexpr double seconds_between_checks = 0.1;
  if (!is_attached || shared_state == nullptr || now() < next_check) return;
  const Turn turn;
  // A child between vfork and exec has its parent's memory, and descriptors of its own.
  if (!turn || getpid() != this_process) return;
  next_check = now() + seconds_between_checks;
  reap_census_copies();
  if (has_lost_supervisor()) return leave();
  if (process_state->has_new_libraries && call_in_python(hook_new_libraries))
    process_state->has_new_libraries = false;
}

bool is_changing_hooks() { return is_changing; }

void restart_attachment_in_child() {
  is_changing = false;
  forks_under_way = 0;
  forget_other_threads_in_got();
}

CensusFiles held_census_files() { return {census_library.number(), census_results.number()}; }

}  // namespace memslope::probe

using namespace memslope::probe;

extern "C" {

// Attaches, or leaves if the supervisor has gone, or hooks the libraries that are new. It closes the
// descriptors. Returns null, or why it could not attach. `holds_forks` may be null. It is set once the caller
// need no longer keep other threads from forking.
MEMSLOPE_EXPORT const char* memslope_enter(int state, int unwinder, int census, int results,
                                           std::atomic<bool>* holds_forks) {
  notice_fork();
  const char* const refusal = attach(state, unwinder, census, results, holds_forks);
  for (const int file : {state, unwinder, census, results}) syscall(SYS_close, file);
  return refusal;
}

// Makes the copy for a census, if one is wanted. The caller holds the GIL.
MEMSLOPE_EXPORT void memslope_answer() {
  if (is_attached) fork_for_census();
}

// Leaves at once, if the supervisor has gone.
MEMSLOPE_EXPORT void memslope_detach() {
  notice_fork();
  if (const Turn turn; turn && has_lost_supervisor()) leave();
}

}  // extern "C"
