// Counts the malloc family in usable bytes. It adds no header, so the allocator behaves as it would alone.
#include "probe/heap.h"

#include <cerrno>
#include <cstdlib>

namespace memslope::probe {
namespace {

constinit bool resolving = false;
constinit bool short_path_open = false;

constinit std::atomic<std::size_t> own_used = 0;

void* own_block(std::size_t size) {
  if (size > own_memory.size()) return nullptr;
  const std::size_t start = own_used.fetch_add(size / 16 * 16 + 16);
  return start + size < own_memory.size() ? own_memory.data() + start : nullptr;
}

// A probe that was loaded late does not see every call of free, which would fail on such a block.
void* block_off_heap(std::size_t size) {
  return this_thread.off_heap && !loaded_late ? own_block(size) : nullptr;
}

bool ready() {
  if (next.malloc == nullptr) resolve_allocator();
  return next.malloc != nullptr;
}

// The long paths are out of line, so that the short ones save no registers.
template <typename Allocate>
[[gnu::noinline]] void* allocate_slowly(std::size_t size, Allocate allocate) {
  if (!ready()) return own_block(size);
  void* const block = counted(allocate);
  if (block == nullptr && size >= large_block && !this_thread.busy) {
    const Busy busy;
    note_refusal(process_state->refusal, size, Memory::heap);
  }
  if (short_path_open && !this_thread.off_heap) this_thread.short_path = own_counters();
  return block;
}

template <typename Allocate>
[[gnu::always_inline]] inline void* allocate_with(std::size_t size, Allocate allocate) {
  ThreadCounters* const counts = short_path();
  return counts != nullptr && size < large_block ? add_quickly(*counts, allocate())
                                                 : allocate_slowly(size, allocate);
}

[[gnu::noinline]] void* malloc_slowly(std::size_t size) {
  if (void* const block = block_off_heap(size)) return block;
  return allocate_slowly(size, [=] { return next.malloc(size); });
}

template <typename Function>
void find(Function*& function, const char* name) {
  function = find_next<Function>(name);
}

}  // namespace

constinit Allocator next{};
MEMSLOPE_TABLE alignas(16) constinit std::array<char, 65536> own_memory{};

std::size_t counted_size(void* block) {
  if (block == nullptr) return 0;
  return next.is_glibc && !has_own_mapping(block) ? size_in_glibc(block) : next.usable_size(block);
}

void* add(void* block) {
  const std::size_t size = counted_size(block);
  count(&ThreadCounters::heap, static_cast<std::int64_t>(size));
  count(&ThreadCounters::traffic, static_cast<std::int64_t>(size));
  if (size >= large_block) process_state->large_blocks.add(whole_pages(address_of(block), size));
  return offer_for_sampling(block, size, Memory::heap);
}

void subtract(void* block) {
  withdraw_from_sampling(block);
  const std::size_t size = counted_size(block);
  count(&ThreadCounters::heap, -static_cast<std::int64_t>(size));
  if (size < large_block) return;
  const Range pages = whole_pages(address_of(block), size);
  process_state->large_blocks.remove(pages);
  // An untouched block from before the attachment was taken for a reserve.
  if (loaded_late && next.is_glibc && has_own_mapping(block)) remove_mapping(pages);
}

[[gnu::noinline]] void free_slowly(void* block) {
  if (block != nullptr && !is_own(block) && ready()) uncounted(block, [=] { next.free(block); });
}

void open_short_path() { short_path_open = !has_own_new() && next.is_glibc && identity.counts_heap; }

bool is_allocator_calling() { return this_thread.busy && !next.is_glibc; }

void resolve_allocator() {
  if (resolving || next.malloc != nullptr) return;
  resolving = true;
  Allocator found{};
  find(found.malloc, "malloc");
  find(found.free, "free");
  find(found.calloc, "calloc");
  find(found.realloc, "realloc");
  find(found.memalign, "memalign");
  find(found.posix_memalign, "posix_memalign");
  find(found.aligned_alloc, "aligned_alloc");
  find(found.usable_size, "malloc_usable_size");
  // glibc's would misread the blocks of an allocator that brings none.
  if (!in_one_library(reinterpret_cast<void*>(found.usable_size), reinterpret_cast<void*>(found.malloc))) {
    found.usable_size = [](void*) noexcept -> std::size_t { return 0; };
  }
  found.is_glibc = is_in_glibc(reinterpret_cast<void*>(found.malloc));
  ignore_mappings_from(reinterpret_cast<void*>(found.malloc));
  if (void* const behind_forwarder = next_definition("mi_malloc")) ignore_mappings_from(behind_forwarder);
  // Before any other library can: a child runs fork handlers in order, and what OpenMP's allocates would
  // otherwise be counted as the parent's.
  follow_forks();
  follow_threads();
  next = found;
}

void trust_usable_size() { find(next.usable_size, "malloc_usable_size"); }

}  // namespace memslope::probe

using namespace memslope::probe;

extern "C" {

MEMSLOPE_EXPORT void* malloc(std::size_t size) noexcept {
  ThreadCounters* const counts = short_path();
  return counts != nullptr && size < large_block ? add_quickly(*counts, next.malloc(size))
                                                 : malloc_slowly(size);
}

MEMSLOPE_EXPORT void* calloc(std::size_t items, std::size_t size) noexcept {
  if (void* const block = block_off_heap(items * size)) return block;
  return allocate_with(items * size, [=] { return next.calloc(items, size); });
}

MEMSLOPE_EXPORT void free(void* block) noexcept {
  ThreadCounters* const counts = short_path();
  counts != nullptr ? free_quickly(*counts, block) : free_slowly(block);
}

MEMSLOPE_EXPORT void* realloc(void* block, std::size_t size) noexcept {
  if (is_own(block) || !ready()) {
    void* const moved = malloc(size);
    const std::size_t available = address_of(own_memory.data() + own_memory.size()) - address_of(block);
    if (moved != nullptr && block != nullptr) std::memmove(moved, block, std::min(size, available));
    return moved;
  }
  return recounted(block, size == 0, [=] { return next.realloc(block, size); });
}

MEMSLOPE_EXPORT void* reallocarray(void* block, std::size_t items, std::size_t size) noexcept {
  std::size_t total = 0;
  if (!__builtin_mul_overflow(items, size, &total)) return realloc(block, total);
  errno = ENOMEM;
  return nullptr;
}

MEMSLOPE_EXPORT int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  int error = ENOMEM;
  this_thread.last_aligned_block = allocate_with(size, [=, &error] {
    error = next.posix_memalign(result, alignment, size);
    return error == 0 ? *result : nullptr;
  });
  return error;
}

MEMSLOPE_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return allocate_with(size, [=] { return next.aligned_alloc(alignment, size); });
}

MEMSLOPE_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return allocate_with(size, [=] { return next.memalign(alignment, size); });
}

MEMSLOPE_EXPORT void* valloc(std::size_t size) noexcept {
  return memalign(static_cast<std::size_t>(getpagesize()), size);
}

MEMSLOPE_EXPORT void* pvalloc(std::size_t size) noexcept {
  const auto page = static_cast<std::size_t>(getpagesize());
  return memalign(page, size > SIZE_MAX - page ? size : (size + page - 1) / page * page);
}

MEMSLOPE_EXPORT void free_sized(void* block, std::size_t /*size*/) noexcept { free(block); }

MEMSLOPE_EXPORT void free_aligned_sized(void* block, std::size_t /*alignment*/,
                                        std::size_t /*size*/) noexcept {
  free(block);
}

}  // extern "C"
