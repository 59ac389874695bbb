// jemalloc and tcmalloc define these without calling malloc, so most C++ allocations would go uncounted.
#include <cstdlib>
#include <new>

#include "probe/heap.h"

using namespace memslope::probe;

namespace {

void* allocate_aligned(std::size_t size, std::align_val_t alignment) {
  void* block = nullptr;
  const std::size_t bytes = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
  return posix_memalign(&block, bytes, size) == 0 ? block : nullptr;
}

constinit bool program_has_own_new = false;

}  // namespace

bool memslope::probe::has_own_new() {
  if (loaded_late) return false;  // Then these operators are not hooked.
  program_has_own_new = std::ranges::any_of(
      std::array{"_Znwm", "_ZnwmSt11align_val_t", "_ZdlPv"},
      [](const char* symbol) { return !in_one_library(dlsym(RTLD_DEFAULT, symbol), &program_has_own_new); });
  return program_has_own_new;
}

#pragma GCC visibility push(default)
using Align = std::align_val_t;
using Quiet = const std::nothrow_t&;
using Size = std::size_t;

void* operator new(Size size) {
  ThreadCounters* const counts = short_path();
  void* const block =
      counts != nullptr && size < large_block ? add_quickly(*counts, next.malloc(size)) : malloc(size);
  return block != nullptr ? block : ask_runtime("_Znwm", size);
}
void* operator new(Size size, Align align) {
  void* const block = allocate_aligned(size, align);
  return block != nullptr ? block : ask_runtime("_ZnwmSt11align_val_t", size, align);
}
void operator delete(void* block) noexcept {
  ThreadCounters* const counts = short_path();
  counts != nullptr ? free_quickly(*counts, block) : free(block);
}
void operator delete(void* block, Align) noexcept { free(block); }

// A program may replace only the four above, so the other forms go through them, as the standard's do.
void* operator new(Size size, Quiet quiet) noexcept {
  return program_has_own_new ? ask_runtime("_ZnwmRKSt9nothrow_t", size, &quiet) : malloc(size);
}
void* operator new(Size size, Align align, Quiet quiet) noexcept {
  return program_has_own_new ? ask_runtime("_ZnwmSt11align_val_tRKSt9nothrow_t", size, align, &quiet)
                             : allocate_aligned(size, align);
}
void* operator new[](Size size) { return operator new(size); }
void* operator new[](Size size, Align align) { return operator new(size, align); }
void* operator new[](Size size, Quiet quiet) noexcept { return operator new(size, quiet); }
void* operator new[](Size size, Align align, Quiet quiet) noexcept {
  return operator new(size, align, quiet);
}

void operator delete(void* block, Size) noexcept {
  ThreadCounters* const counts = short_path();
  counts != nullptr ? free_quickly(*counts, block) : operator delete(block);
}
void operator delete(void* block, Quiet) noexcept { operator delete(block); }
void operator delete(void* block, Size, Align align) noexcept { operator delete(block, align); }
void operator delete(void* block, Align align, Quiet) noexcept { operator delete(block, align); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, Size) noexcept { operator delete[](block); }
void operator delete[](void* block, Quiet) noexcept { operator delete[](block); }
void operator delete[](void* block, Align align) noexcept { operator delete(block, align); }
void operator delete[](void* block, Size, Align align) noexcept { operator delete[](block, align); }
void operator delete[](void* block, Align align, Quiet) noexcept { operator delete[](block, align); }
#pragma GCC visibility pop
