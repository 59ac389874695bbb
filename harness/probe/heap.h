// How a block is counted, for every function that hands one out or takes one back.
#pragma once

#include <malloc.h>

#include <cstdlib>

#include "probe/lookup.h"
#include "probe/sampling.h"

#pragma GCC visibility push(hidden)
namespace memslope::probe {

struct Allocator {
  decltype(&::malloc) malloc;
  decltype(&::free) free;
  decltype(&::calloc) calloc;
  decltype(&::realloc) realloc;
  decltype(&::memalign) memalign;
  decltype(&::posix_memalign) posix_memalign;
  decltype(&::aligned_alloc) aligned_alloc;
  decltype(&::malloc_usable_size) usable_size;
  bool is_glibc;
};
extern constinit Allocator next;

// Serves the loader, which allocates during the probe's look-ups. Never reused, so always zero.
extern constinit std::array<char, 65536> own_memory;

inline bool is_own(const void* block) {
  return address_of(block) - address_of(own_memory.data()) < own_memory.size();
}

void trust_usable_size();
bool is_allocator_calling();
bool has_own_new();

std::size_t counted_size(void* block);
void* add(void* block);
void subtract(void* block);
void free_slowly(void* block);

template <typename Allocate>
void* counted(Allocate allocate) {
  if (this_thread.busy) return allocate();
  const Busy busy;
  return add(allocate());
}

template <typename Release>
void uncounted(void* block, Release release) {
  if (!this_thread.busy) subtract(block);
  const Busy busy;
  release();
}

// Where `resize` returns null the block is still there, unless the call `frees` it.
template <typename Resize>
void* recounted(void* block, bool frees, Resize resize) {
  if (this_thread.busy) return resize();
  const Busy busy;
  subtract(block);
  void* const moved = resize();
  add(moved != nullptr || frees ? moved : block);
  return moved;
}

// The short path is for small blocks of glibc's allocator, which never calls back into the probe, in a
// program that replaces neither malloc nor new.
void open_short_path();

inline ThreadCounters* short_path() {
  return __builtin_expect(fork_mark.state_is_ours, true) ? this_thread.short_path : nullptr;
}

// glibc's malloc_usable_size also reads the next block's header, which was a quarter of the probe's cost.
inline std::size_t header_of(const void* block) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the header lies outside the block
  return *reinterpret_cast<const std::size_t*>(address_of(block) - sizeof(std::size_t));
}

inline constexpr std::size_t own_mapping_flag = 2;
inline bool has_own_mapping(const void* block) { return (header_of(block) & own_mapping_flag) != 0; }
inline bool is_small(const void* block) {
  return (header_of(block) & (own_mapping_flag | ~(large_block - 1))) == 0;
}

inline std::size_t size_in_glibc(const void* block) {
  constexpr std::size_t flags = 7;
  return (header_of(block) & ~flags) - sizeof(std::size_t);
}

[[gnu::always_inline]] inline void* add_quickly(ThreadCounters& counts, void* block) {
  if (block == nullptr || !is_small(block)) [[unlikely]]
    return add(block);
  const auto size = static_cast<std::int64_t>(size_in_glibc(block));
  count_alone(counts.heap, size);
  count_alone(counts.traffic, size);
  return offer_for_sampling(block, static_cast<std::size_t>(size), Memory::heap);
}

[[gnu::always_inline]] inline void free_quickly(ThreadCounters& counts, void* block) {
  if (block == nullptr) return;
  if (is_own(block) || !is_small(block) || may_be_sampled(block)) [[unlikely]]
    return free_slowly(block);
  count_alone(counts.heap, -static_cast<std::int64_t>(size_in_glibc(block)));
  next.free(block);
}

// Only a C++ runtime can call the new-handler, throw and catch.
template <typename... Arguments>
[[gnu::noinline]] void* ask_runtime(const char* symbol, Arguments... arguments) {
  auto* const runtime = find_next<void*(Arguments...)>(symbol, "libstdc++.so.6");
  if (runtime == nullptr) std::abort();
  return runtime(arguments...);
}

}  // namespace memslope::probe
#pragma GCC visibility pop
