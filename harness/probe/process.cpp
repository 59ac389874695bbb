// Gives each process of the tree its slot, at start and after a fork.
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

constinit FileName board_path{};  // a copy: programs clear their environment

void* map_shared(int file, off_t offset, std::size_t size, void* where = nullptr) {
  void* const start = map_unseen(where, size, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | (where != nullptr ? MAP_FIXED : 0), file, offset);
  return start != MAP_FAILED ? start : nullptr;
}

// The checks guard against a path whose supervisor is gone, and whose process id is in use again.
int open_board() {
  std::array<char, 64> target{};
  if (readlink(board_path.data(), target.data(), target.size() - 1) < 0 ||
      std::strstr(target.data(), "memfd:memslope") == nullptr)
    return -1;
  const int file = open(board_path.data(), O_RDWR | O_CLOEXEC);
  if (file < 0) return -1;
  Layout layout{};
  if (read(file, &layout, sizeof(layout)) == sizeof(layout) && layout.signature == Layout::expected_signature)
    return file;
  close(file);
  return -1;
}

// After an exec the process keeps its slot; otherwise it takes the first without a living owner.
std::optional<std::size_t> claim_slot() {
  const auto owners = std::span(board->slot_owners).first(board->layout.slot_count);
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

Slot* map_empty_slot(int file, Slot* where = nullptr) {
  const auto index = claim_slot();
  if (!index) return nullptr;
  const off_t offset = slot_offset(board->layout, *index);
  const std::size_t size = board->layout.slot_bytes;
  void* const memory = map_shared(file, offset, size, where);
  if (memory != nullptr &&
      fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, static_cast<off_t>(size)) != 0)
    std::memset(memory, 0, size);
  return static_cast<Slot*>(memory);
}

bool slots_hold_ranges() { return board->layout.slot_bytes == sizeof(Slot); }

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
  const std::size_t capacity = slot->large_blocks.capacity();
  if (capacity == 0) return 0;
  auto* const room = static_cast<Range*>(zeroed_pages(capacity * sizeof(Range)));
  if (room == nullptr) return std::nullopt;
  const Bytes bytes = untouched_bytes(process, slot->large_blocks.ranges({room, capacity}));
  unmap_unseen(room, capacity * sizeof(Range));
  return bytes;
}

void note_inheritance(bool with_ranges) {
  const ProcessFile process(AT_FDCWD, "/proc/self");
  if (with_ranges) {
    const auto mapped = resident_bytes(process.get(), slot->mappings.ranges());
    const auto untouched = untouched_in_large_blocks(process.get());
    slot->mapped_at_fork = mapped.value_or(0);
    slot->untouched_at_fork = untouched.value_or(0);
    slot->knows_ranges = mapped && untouched && !slot->large_blocks.overflowed();
  }
  slot->anonymous_at_fork = anonymous_bytes(process.get());
}

void after_fork_in_child() {
  // A kernel before 4.14 does not clear the mark.
  if (!fork_mark.slot_is_ours || this_process != getpid()) attach_forked_child();
  drop_saved_ranges();
}

// In one move, since threads may be running already.
void move_into(Slot* shared) {
  const RangeLock lock;
  std::memcpy(static_cast<void*>(shared), static_cast<void*>(slot), offsetof(Slot, lanes));
  const auto lanes = std::span(slot->lanes).first(slot->last_lane_used + 1);
  std::memcpy(static_cast<void*>(shared->lanes.data()), static_cast<void*>(lanes.data()), lanes.size_bytes());
  if (lock && slots_hold_ranges()) {
    slot->mappings.copy_to(shared->mappings);
    slot->large_blocks.copy_to(shared->large_blocks);
    shared->knows_ranges = true;
  }
  const std::size_t size = board->layout.slot_bytes;
  if (syscall(SYS_mremap, shared, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, slot) == -1)
    shared->identity = {};
  note_lanes_taken();
}

// Other libraries' constructors run first and already allocate, which is why the slot starts out private.
__attribute__((constructor)) void attach() {
  const KeptErrno kept;
  resolve_allocator();
  notice_fork();
  identify_allocator();
  open_short_path();
  add_static_data();
  struct stat executable{};
  if (stat("/proc/self/exe", &executable) == 0) identity.executable = executable.st_ino;
  identity.slot_address = address_of(slot);
  slot->identity = identity;

  if (const char* path = std::getenv(board_variable))
    std::snprintf(board_path.data(), board_path.size(), "%s", path);
  if (const int file = open_board(); file >= 0) {
    board = static_cast<Board*>(map_shared(file, 0, sizeof(Board)));
    if (Slot* const shared = board != nullptr ? map_empty_slot(file) : nullptr) move_into(shared);
    close(file);
  }
  slot->knows_ranges ? start_sampling() : give_up_ranges();
}

}  // namespace

constinit thread_local ThreadState this_thread{};
constinit Slot slot_memory{};
constinit Identity identity{};
constinit ForkMark fork_mark{};
constinit Board* board = nullptr;
constinit pid_t this_process = 0;

void follow_forks() {
  const KeptErrno kept;
  this_process = getpid();
  fork_mark.slot_is_ours = true;
  madvise(&fork_mark, sizeof(fork_mark), MADV_WIPEONFORK);
  pthread_atfork(save_ranges, drop_saved_ranges, after_fork_in_child);
}

// The new slot takes the old one's address, so an update that the fork interrupted ends in the right one.
void attach_forked_child() {
  if (this_process == 0) return;  // the probe has not started yet
  const KeptErrno kept;
  const BlockedSignals blocked;
  if (fork_mark.slot_is_ours && this_process == getpid()) return;  // a signal handler came first
  fork_mark.slot_is_ours = true;
  this_process = getpid();

  const int file = board != nullptr ? open_board() : -1;
  const bool attached = file >= 0 && map_empty_slot(file, slot) != nullptr;
  if (file >= 0) close(file);
  if (!attached) zeroed_pages(sizeof(Slot), MAP_FIXED, slot);

  free_other_lanes();
  note_lanes_taken();
  const bool has_ranges = inherit_saved_ranges();
  if (attached) note_inheritance(has_ranges);
  if (board != nullptr && !slot->knows_ranges) give_up_ranges();
  slot->identity = identity;
  restart_sampling_in_child(attached);
}

}  // namespace memslope::probe
