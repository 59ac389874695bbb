// Gives each process of the tree its own ProcessState in the shared file, at start and after a fork.
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "probe/heap.h"
#include "probe/ranges.h"
#include "probe/residency.h"
#include "probe/unseen.h"

namespace memslope::probe {
namespace {

constinit FileName shared_state_path{};  // a copy: programs clear their environment

void* map_shared(int file, off_t offset, std::size_t size, void* where = nullptr) {
  void* const start = map_unseen(where, size, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | (where != nullptr ? MAP_FIXED : 0), file, offset);
  return start != MAP_FAILED ? start : nullptr;
}

// The checks guard against a path whose supervisor is gone, and whose process id is in use again.
int open_shared_state() {
  std::array<char, 64> target{};
  if (readlink(shared_state_path.data(), target.data(), target.size() - 1) < 0 ||
      std::strstr(target.data(), "memfd:memslope") == nullptr)
    return -1;
  const int file = open(shared_state_path.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return -1;
  Layout layout{};
  if (read(file, &layout, sizeof(layout)) == sizeof(layout) && layout.signature == Layout::expected_signature)
    return file;
  close(file);
  return -1;
}

// Returns the index of this process's ProcessState. After an exec the process keeps the one that it had.
// Otherwise it claims the first one that has no living owner.
std::optional<std::size_t> claim_state() {
  const auto owners = std::span(shared_state->state_owners).first(shared_state->layout.process_count);
  auto claimed = std::find(owners.begin(), owners.end(), this_process);
  if (claimed == owners.end()) {
    claimed = std::ranges::find_if(owners, [](std::atomic<pid_t>& entry) {
      pid_t owner = entry;
      const bool vacant = owner == 0 || (kill(owner, 0) != 0 && errno == ESRCH);
      return vacant && entry.compare_exchange_strong(owner, this_process);
    });
  }
  return claimed != owners.end() ? std::optional<std::size_t>(claimed - owners.begin()) : std::nullopt;
}

ProcessState* map_empty_state(int file, ProcessState* where = nullptr) {
  const auto index = claim_state();
  if (!index) return nullptr;
  const off_t offset = state_offset(shared_state->layout, *index);
  const std::size_t size = shared_state->layout.state_bytes;
  void* const memory = map_shared(file, offset, size, where);
  if (memory != nullptr &&
      fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, static_cast<off_t>(size)) != 0)
    std::memset(memory, 0, size);
  return static_cast<ProcessState*>(memory);
}

bool states_hold_ranges() { return shared_state->layout.state_bytes == sizeof(ProcessState); }

std::int64_t anonymous_bytes(int process) {
  std::array<char, 128> text{};
  const ProcessFile file(process, "statm");
  if (read(file.get(), text.data(), text.size() - 1) <= 0) return 0;
  char* rest = text.data();
  std::array<long, 3> pages{};  // all, resident, shared
  for (long& figure : pages) figure = std::strtol(rest, &rest, 10);
  return (pages[1] - pages[2]) * getpagesize();
}

Bytes untouched_in_large_blocks(int process) {
  const std::size_t capacity = process_state->large_blocks.capacity();
  if (capacity == 0) return 0;
  auto* const room = static_cast<Range*>(zeroed_pages(capacity * sizeof(Range)));
  if (room == nullptr) return std::nullopt;
  const Bytes bytes = untouched_bytes(process, process_state->large_blocks.ranges({room, capacity}));
  unmap_unseen(room, capacity * sizeof(Range));
  return bytes;
}

void note_inheritance(bool with_ranges) {
  const ProcessFile process(AT_FDCWD, "/proc/self");
  if (with_ranges) {
    const auto ranges = process_state->mappings.ranges();
    const Bytes mapped = ranges.empty() ? 0 : resident_bytes(process.get(), ranges);
    const auto untouched = untouched_in_large_blocks(process.get());
    process_state->mapped_at_fork = mapped.value_or(0);
    process_state->untouched_at_fork = untouched.value_or(0);
    process_state->knows_ranges = mapped && untouched && !process_state->large_blocks.overflowed();
  }
  process_state->anonymous_at_fork = anonymous_bytes(process.get());
}

void after_fork_in_child() {
  // A kernel before 4.14 does not clear the mark.
  if (!fork_mark.state_is_ours || this_process != getpid()) attach_forked_child();
  drop_saved_ranges();
}

// In one move, since threads may be running already.
void move_into(ProcessState* shared) {
  const RangeLock lock;
  std::memcpy(static_cast<void*>(shared), static_cast<void*>(process_state),
              offsetof(ProcessState, thread_counters));
  const auto thread_counters =
      std::span(process_state->thread_counters).first(process_state->last_counters_used + 1);
  std::memcpy(static_cast<void*>(shared->thread_counters.data()), static_cast<void*>(thread_counters.data()),
              thread_counters.size_bytes());
  if (lock && states_hold_ranges()) {
    process_state->mappings.copy_to(shared->mappings);
    process_state->large_blocks.copy_to(shared->large_blocks);
    shared->knows_ranges = true;
  }
  const std::size_t size = shared_state->layout.state_bytes;
  if (syscall(SYS_mremap, shared, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, process_state) == -1)
    shared->identity = {};
  note_counters_taken();
}

// Moves the process's counts into the shared file. The ProcessState starts out in private memory, because
// other libraries' constructors run before this one and already allocate.
__attribute__((constructor)) void attach() {
  const KeptErrno kept;
  resolve_allocator();
  notice_fork();
  identify_allocator();
  open_short_path();
  if (!loaded_late) add_static_data();
  struct stat executable{};
  if (stat("/proc/self/exe", &executable) == 0) identity.executable = executable.st_ino;
  identity.state_address = address_of(process_state);
  process_state->identity = identity;
  if (loaded_late) return;

  set_text(shared_state_path, std::getenv(shared_state_variable));
  if (const int file = open_shared_state(); file >= 0) {
    shared_state = static_cast<SharedState*>(map_shared(file, 0, sizeof(SharedState)));
    if (ProcessState* const shared = shared_state != nullptr ? map_empty_state(file) : nullptr)
      move_into(shared);
    close(file);
  }
  process_state->knows_ranges ? start_sampling() : give_up_ranges();
}

}  // namespace

constinit thread_local ThreadState this_thread{};
MEMSLOPE_TABLE constinit ProcessState state_memory{};
constinit Identity identity{};
MEMSLOPE_TABLE constinit ForkMark fork_mark{};
constinit SharedState* shared_state = nullptr;
constinit pid_t this_process = 0;

// For a probe that was loaded late. No hook is installed yet, so the ProcessState simply starts empty.
bool share_state(int file) {
  std::snprintf(shared_state_path.data(), shared_state_path.size(), "/proc/self/fd/%d", file);
  const int checked = open_shared_state();
  if (checked >= 0) close(checked);
  void* const shared = checked >= 0 ? map_shared(file, 0, sizeof(SharedState), shared_state) : nullptr;
  if (shared != nullptr) shared_state = static_cast<SharedState*>(shared);
  if (shared == nullptr || !states_hold_ranges() || map_empty_state(file, process_state) == nullptr) {
    unshare_state();
    return false;
  }
  note_counters_taken();
  take_up_ranges();
  add_earlier_reserves();
  process_state->earlier_bytes = anonymous_bytes(ProcessFile(AT_FDCWD, "/proc/self").get());
  identity.state_descriptor = file;
  process_state->identity = identity;
  return true;
}

// The SharedState stays mapped, for the threads that are still inside a hook.
void unshare_state() {
  shared_state_path = {};
  process_state->identity.executable = 0;
  zeroed_pages(sizeof(ProcessState), MAP_FIXED, process_state);
}

void follow_forks() {
  const KeptErrno kept;
  this_process = getpid();
  fork_mark.state_is_ours = true;
  madvise(&fork_mark, sizeof(fork_mark), MADV_WIPEONFORK);
  pthread_atfork(save_ranges, drop_saved_ranges, after_fork_in_child);
}

// Gives a forked child its own ProcessState. It is mapped at the address of the parent's, so that an update
// that the fork interrupted finishes in the child's ProcessState.
void attach_forked_child() {
  if (this_process == 0) return;  // the probe has not started yet
  const KeptErrno kept;
  const BlockedSignals blocked;
  if (fork_mark.state_is_ours && this_process == getpid()) return;  // a signal handler came first
  fork_mark.state_is_ours = true;
  this_process = getpid();

  const int file = shared_state != nullptr ? open_shared_state() : -1;
  const bool attached = file >= 0 && map_empty_state(file, process_state) != nullptr;
  if (file >= 0) close(file);
  if (!attached) zeroed_pages(sizeof(ProcessState), MAP_FIXED, process_state);

  free_other_counters();
  note_counters_taken();
  const bool has_ranges = inherit_saved_ranges();
  if (attached) note_inheritance(has_ranges);
  if (shared_state != nullptr && !process_state->knows_ranges) give_up_ranges();
  process_state->identity = identity;
  restart_sampling_in_child(attached);
  restart_attachment_in_child();
}

}  // namespace memslope::probe
