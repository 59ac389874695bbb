// Lends each thread its own ThreadCounters, and counts the thread's stack as mapped memory. Stacks are
// counted here because glibc maps them by a call that cannot be interposed.
#include <pthread.h>

#include <utility>

#include "probe/lookup.h"

namespace memslope::probe {
namespace {

// Passed through a static pool: a free() in the new thread would give it a malloc arena that it may not need.
struct Launch {
  std::atomic<bool> taken;
  void* (*routine)(void*);
  void* argument;
  std::size_t stack_size;
};

MEMSLOPE_TABLE constinit std::array<Launch, 1024> launches{};
constinit pthread_key_t exit_key;
constinit std::array<std::atomic<bool>, std::tuple_size_v<decltype(ProcessState::thread_counters)>>
    counters_taken{};
constinit thread_local Range stack __attribute__((tls_model("initial-exec"))){};

constinit Next<int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*)> next("pthread_create");

__attribute__((constructor)) void find_original() { next.get(); }

void note_counters_used(std::size_t index) {
  std::size_t last = process_state->last_counters_used;
  while (last < index && !process_state->last_counters_used.compare_exchange_weak(last, index)) {
  }
}

std::size_t index_of(const ThreadCounters* counts) {
  return static_cast<std::size_t>(counts - common_counters);
}

void end_thread(void* /*unused*/) {
  this_thread.short_path = nullptr;
  // Other destructors may still allocate.
  if (const ThreadCounters* const counts = std::exchange(this_thread.counts, common_counters))
    counters_taken[index_of(counts)] = false;

  // glibc releases all but the top of a finished thread's stack, and keeps that until the thread is joined.
  constexpr std::uintptr_t kept = std::uintptr_t{64} * 1024;
  if (stack.size() > kept) remove_mapping({stack.begin, stack.end - kept});
}

void* start_thread(void* opaque) {
  auto& launch = *static_cast<Launch*>(opaque);
  auto* const routine = launch.routine;
  void* const argument = launch.argument;
  // A thread's descriptor lies in the top page of its stack.
  const std::uintptr_t top = whole_pages(pthread_self(), 0).begin;
  stack = whole_pages(top - launch.stack_size, launch.stack_size);
  launch.taken = false;
  add_mapping(stack);
  pthread_setspecific(exit_key, &stack);
  return routine(argument);
}

// Zero for a stack that the caller brought, which is counted where it came from.
std::size_t stack_size_for(const pthread_attr_t* attributes) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  if (attributes == nullptr) attributes = &defaults;
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(attributes, &bottom, &size);
  const bool brought = address_of(bottom) + size != 0;
  pthread_attr_getstacksize(attributes, &size);
  pthread_attr_destroy(&defaults);
  return brought ? 0 : size;
}

}  // namespace

void follow_threads() { pthread_key_create(&exit_key, end_thread); }

void claim_counters() {
  auto* const vacant = std::find_if(counters_taken.begin() + 1, counters_taken.end(),
                                    [](auto& taken) { return !taken && !taken.exchange(true); });
  const auto index = static_cast<std::size_t>(vacant - counters_taken.begin()) % counters_taken.size();
  note_counters_used(index);
  this_thread.counts = &process_state->thread_counters[index];
  pthread_setspecific(exit_key, &stack);
}

void note_counters_taken() {
  for (std::size_t index = 0; index < counters_taken.size(); ++index) {
    if (counters_taken[index]) note_counters_used(index);
  }
}

void free_other_counters() {
  for (auto& taken : counters_taken) taken = false;
  if (this_thread.counts != nullptr) counters_taken[index_of(this_thread.counts)] = true;
}

}  // namespace memslope::probe

using namespace memslope::probe;

extern "C" MEMSLOPE_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                              void* (*routine)(void*), void* argument) noexcept {
  resolve_allocator();
  notice_fork();
  auto* const create = next.get();
  const std::size_t stack_size = stack_size_for(attributes);
  if (stack_size == 0) return create(thread, attributes, routine, argument);
  auto* const launch =
      std::ranges::find_if(launches, [](Launch& free) { return !free.taken.exchange(true); });
  if (launch == launches.end()) return create(thread, attributes, routine, argument);

  launch->routine = routine;
  launch->argument = argument;
  launch->stack_size = stack_size;
  const int error = create(thread, attributes, start_thread, launch);
  if (error != 0) launch->taken = false;
  return error;
}
