// Counts CPU tensor storage by its requested size; usable size would differ between allocators.
#include "probe/address_table.h"
#include "probe/heap.h"

namespace memslope::probe {
namespace {

constinit AddressTable sizes;
constinit std::atomic<void* (*)(std::size_t)> next_alloc;
constinit std::atomic<void (*)(void*)> next_free;
constinit std::atomic<bool> tensors_use_malloc;

constexpr const char* alloc_symbol = "_ZN3c109alloc_cpuEm";

[[gnu::noinline]] void resolve_c10() {
  resolve_allocator();
  next_free = reinterpret_cast<void (*)(void*)>(find_in_c10("_ZN3c108free_cpuEPv"));
  void* const allocate = find_in_c10(alloc_symbol);
  notice_fork();
  name_library(allocate, identity.c10_library);
  process_state->identity.c10_library = identity.c10_library;
  ignore_mappings_from(allocate);  // it may have an allocator built in
  next_alloc = reinterpret_cast<void* (*)(std::size_t)>(allocate);
}

// At once where libc10 is already there: a later look-up would free the program's pending dlerror message.
__attribute__((constructor)) void resolve_linked_c10() {
  if (find_global(alloc_symbol) != nullptr) resolve_c10();
}

// malloc counts a tensor's block as heap, so each change here takes it out again.
[[gnu::always_inline]] inline void move_to_tensors(void* data, std::size_t size, std::int64_t sign) {
  count(&ThreadCounters::tensors, sign * static_cast<std::int64_t>(size));
  if (!tensors_use_malloc) return;
  const std::size_t usable = next.is_glibc && is_small(data) ? size_in_glibc(data) : counted_size(data);
  count(&ThreadCounters::heap, -sign * static_cast<std::int64_t>(usable));
}

// A failure is an exception, which leaves the heap unsampled until the thread's next tensor.
void* allocate_unsampled(std::size_t size) {
  Countdown& heap = this_thread.countdowns[static_cast<std::size_t>(Memory::heap)];
  const std::int64_t left = heap.bytes;
  this_thread.unsampled = bit_for(Memory::heap);
  void* const data = next_alloc.load()(size);
  this_thread.unsampled = 0;
  heap.bytes = left;
  return data;
}

void note(std::atomic<bool>& flag) {
  if (!flag.load(std::memory_order_relaxed)) flag = true;
}

// A tensor from before the attachment has no entry. Without this a full buffer that turns over would seem to
// gain tensors.
std::size_t size_of_earlier(void* data) {
  return loaded_late && tensors_use_malloc && !process_state->lost_tensors ? counted_size(data) : 0;
}

}  // namespace

void forget_tensors() { sizes.clear(); }

}  // namespace memslope::probe

namespace c10 {

using namespace memslope::probe;

MEMSLOPE_EXPORT void* alloc_cpu(std::size_t size) {
  if (next_alloc == nullptr) resolve_c10();
  this_thread.last_aligned_block = nullptr;
  void* const data = allocate_unsampled(size);
  if (data == nullptr) return data;
  notice_fork();
  if (data == this_thread.last_aligned_block) {
    note(process_state->tensor_from_malloc);
    note(tensors_use_malloc);
  } else {
    note(process_state->tensor_from_elsewhere);
    count(&ThreadCounters::traffic, static_cast<std::int64_t>(size));
  }
  if (sizes.insert(address_of(data), size, process_state->probe_bytes)) {
    move_to_tensors(data, size, 1);
  } else {
    process_state->lost_tensors = true;
  }
  return offer_for_sampling(data, size, Memory::tensors);
}

MEMSLOPE_EXPORT void free_cpu(void* data) {
  if (next_alloc == nullptr) resolve_c10();
  const std::size_t known = sizes.take(address_of(data));
  if (const std::size_t size = known != 0 ? known : size_of_earlier(data)) move_to_tensors(data, size, -1);
  withdraw_from_sampling(data);
  next_free.load()(data);
}

}  // namespace c10
