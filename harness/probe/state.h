// What the probe's files share. The probe runs inside malloc: it must not allocate, and has no C++ runtime.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>

#include "probe/shared_state.h"

#define MEMSLOPE_EXPORT __attribute__((visibility("default")))

// Keeps a large variable away from the small ones. Those then share a few pages, each of which costs every
// new process a page fault.
#define MEMSLOPE_TABLE [[gnu::section(".bss.tables")]]

#pragma GCC visibility push(hidden)
namespace memslope::probe {

struct Countdown {
  std::int64_t bytes;  // until the next block that is considered for sampling
  double mean;         // that it was drawn with
};

struct ThreadState {
  ThreadCounters* counts;      // null until the first allocation
  ThreadCounters* short_path;  // the same, while heap.h's short path is open to this thread
  bool busy;                   // inside the allocator, whose own calls are not the program's
  bool off_heap;  // in the probe's look-ups: one more block on the program's heap can change how it fragments
  void* last_aligned_block;
  double last_step_end;
  std::array<Countdown, kinds_of_memory> countdowns;
  unsigned unsampled;  // kinds of memory, while one allocator asks another for what would count twice
  std::uint64_t random;
  std::uint16_t gpu;  // the place in ProcessState::gpus of the device that this thread last allocated on
};

// The initial-exec model never allocates.
extern constinit thread_local ThreadState this_thread __attribute__((tls_model("initial-exec")));

// The process's ProcessState in the shared file is mapped over this variable. The variable stays in private
// memory if the process cannot attach.
extern constinit ProcessState state_memory;
inline constexpr ProcessState* process_state = &state_memory;
inline constexpr ThreadCounters* common_counters =
    state_memory.thread_counters.data();  // for threads that have none of their own

extern constinit SharedState* shared_state;  // null without a supervisor
extern constinit pid_t this_process;
// This private copy is for a forked child, since another process may have claimed the parent's ProcessState.
extern constinit Identity identity;

// The kernel clears this page in a child, however it was forked.
struct alignas(largest_page) ForkMark {
  bool state_is_ours;
};
extern constinit ForkMark fork_mark;

// Sets a field of this thread's state until the end of the scope.
template <auto field, auto value>
class Set {
 public:
  Set() { this_thread.*field = value; }
  Set(const Set&) = delete;
  Set& operator=(const Set&) = delete;
  ~Set() { this_thread.*field = was_; }

 private:
  std::remove_reference_t<decltype(this_thread.*field)> was_ = this_thread.*field;
};
using Busy = Set<&ThreadState::busy, true>;
struct OffHeap : Set<&ThreadState::off_heap, true>, Set<&ThreadState::short_path, nullptr> {};

// attachment.cpp
extern constinit bool loaded_late;  // by a running process, and not through LD_PRELOAD
void check_attachment();            // It leaves if the supervisor has gone, and may be called inside malloc.
bool has_lost_supervisor();
bool is_changing_hooks();
void restart_attachment_in_child();
struct CensusFiles {
  int library;
  int results;
};
CensusFiles held_census_files();

// tensors.cpp and devices.cpp. The blocks of an earlier attachment may have been freed unseen.
void forget_tensors();
void forget_device_blocks();

// process.cpp
bool share_state(int file);
void unshare_state();
void follow_forks();
void attach_forked_child();

// Attaches this process if it is a newly forked child. Call it before writing to the ProcessState, because
// _Fork and the bare system call run no fork handlers.
inline void notice_fork() {
  if (!fork_mark.state_is_ours) [[unlikely]]
    attach_forked_child();
}

// threads.cpp
void follow_threads();
void claim_counters();
void note_counters_taken();
void free_other_counters();

inline ThreadCounters* own_counters() {
  return this_thread.counts != common_counters ? this_thread.counts : nullptr;
}

// One instruction, so that no signal handler comes between the load and the store, and not a locked one.
inline void count_alone(std::atomic<std::int64_t>& total, std::int64_t bytes) {
#ifdef __x86_64__
  asm("addq %1, %0" : "+m"(total) : "r"(bytes));
#else
  total.fetch_add(bytes, std::memory_order_relaxed);
#endif
}

inline void count(std::atomic<std::int64_t> ThreadCounters::* counter, std::int64_t bytes) {
  notice_fork();
  if (this_thread.counts == nullptr) [[unlikely]]
    claim_counters();
  if (ThreadCounters* const counts = own_counters()) [[likely]] {
    count_alone(counts->*counter, bytes);
  } else {
    (common_counters->*counter).fetch_add(bytes, std::memory_order_relaxed);
  }
}

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// This cuts the text to fit. It is not snprintf, whose code each new process would have to page in.
template <std::size_t size>
void set_text(std::array<char, size>& field, const char* text, std::size_t from = 0) {
  const std::size_t length = text != nullptr ? strnlen(text, size - from - 1) : 0;
  *std::copy_n(text, length, field.begin() + from) = '\0';
}

inline double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

// Smaller blocks are taken to be resident.
inline constexpr std::size_t large_block = std::size_t{256} * 1024;

// heap.cpp
void resolve_allocator();

// identity.cpp
bool in_one_library(const void* function, const void* other);
bool is_in_program(const void* function);
bool is_in_glibc(const void* function);
void identify_allocator();
void name_library(const void* function, FileName& name);

// mappings.cpp
void ignore_mappings_from(const void* function);
void add_static_data();
void add_earlier_reserves();
Range whole_pages(std::uintptr_t begin, std::size_t size);

// ranges.cpp
void change_mappings(RangeChange change);
inline void add_mapping(Range range) { change_mappings({range, true}); }
inline void remove_mapping(Range range) { change_mappings({range, false}); }
bool is_noted_mapping(const void* address);

}  // namespace memslope::probe
#pragma GCC visibility pop
