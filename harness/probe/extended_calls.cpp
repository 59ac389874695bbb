// jemalloc's and tcmalloc's own calls, whose blocks mix freely with malloc's. A program that looks for one of
// them finds it here even without that allocator, so each also works on top of plain malloc.
#include <cerrno>

#include "probe/heap.h"

using namespace memslope::probe;

namespace {

using Size = std::size_t;

// An allocator that is loaded behind another has a heap of its own, which is not counted.
template <typename Function>
class Extension {
 public:
  constexpr explicit Extension(const char* name) : next_(name) {}

  explicit operator bool() { return next_.get() != nullptr; }

  template <typename... Arguments>
  auto operator()(Arguments... arguments) {
    return next_.get()(arguments...);
  }

  template <typename... Arguments>
  void* allocate(Arguments... arguments) {
    const auto call = [&] { return (*this)(arguments...); };
    return is_counted() ? counted(call) : call();
  }

  template <typename... Arguments>
  void release(void* block, Arguments... arguments) {
    if (!*this || is_own(block)) return free(block);
    const auto call = [&] { (*this)(block, arguments...); };
    is_counted() ? uncounted(block, call) : call();
  }

  template <typename Call>
  void* resize(void* block, bool frees, Call call) {
    return is_counted() ? recounted(block, frees, call) : call();
  }

 private:
  enum class Heap { unknown, counted, separate };

  bool is_counted() {
    if (heap_ == Heap::unknown) {
      resolve_allocator();
      if (next.usable_size == nullptr) return false;
      const bool same =
          in_one_library(reinterpret_cast<void*>(next_.get()), reinterpret_cast<void*>(next.usable_size));
      heap_ = same ? Heap::counted : Heap::separate;
    }
    return heap_ == Heap::counted;
  }

  Next<Function> next_;
  std::atomic<Heap> heap_ = Heap::unknown;
};

// jemalloc's flags.
Size alignment_in(int flags) { return Size{1} << (static_cast<unsigned>(flags) & 0x3fU); }
bool wants_zeros(int flags) { return (static_cast<unsigned>(flags) & 0x40U) != 0; }

void* allocate_by_flags(Size size, int flags) {
  void* const block = memalign(alignment_in(flags), size);
  if (block != nullptr && wants_zeros(flags)) std::memset(block, 0, malloc_usable_size(block));
  return block;
}

void* reallocate_by_flags(void* block, Size size, int flags) {
  if (flags == 0) return realloc(block, size);
  void* const moved = allocate_by_flags(size, flags);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, std::min(size, malloc_usable_size(block)));
  free(block);
  return moved;
}

}  // namespace

#define MEMSLOPE_REAL(name) static constinit Extension<decltype(name)> real(#name)

#pragma GCC visibility push(default)
extern "C" {

void* mallocx(Size size, int flags) {
  MEMSLOPE_REAL(mallocx);
  return real ? real.allocate(size, flags) : allocate_by_flags(size, flags);
}

void* rallocx(void* block, Size size, int flags) {
  MEMSLOPE_REAL(rallocx);
  if (!real) return reallocate_by_flags(block, size, flags);
  return real.resize(block, false, [=] { return real(block, size, flags); });
}

Size xallocx(void* block, Size size, Size extra, int flags) {
  MEMSLOPE_REAL(xallocx);
  if (!real) return malloc_usable_size(block);
  real.resize(block, false, [&] {
    size = real(block, size, extra, flags);
    return block;
  });
  return size;
}

void dallocx(void* block, int flags) {
  MEMSLOPE_REAL(dallocx);
  real.release(block, flags);
}

void sdallocx(void* block, Size size, int flags) {
  MEMSLOPE_REAL(sdallocx);
  real.release(block, size, flags);
}

// These three count nothing. A program that has found the others expects them too.
Size sallocx(void* block, int flags) {
  MEMSLOPE_REAL(sallocx);
  return real ? real(block, flags) : malloc_usable_size(block);
}

Size nallocx(Size size, int flags) {
  MEMSLOPE_REAL(nallocx);
  return real ? real(size, flags) : size;
}

Size tc_malloc_size(void* block) {
  MEMSLOPE_REAL(tc_malloc_size);
  return real ? real(block) : malloc_usable_size(block);
}

void* tc_malloc(Size size) {
  MEMSLOPE_REAL(tc_malloc);
  return real ? real.allocate(size) : malloc(size);
}

void* tc_calloc(Size items, Size size) {
  MEMSLOPE_REAL(tc_calloc);
  return real ? real.allocate(items, size) : calloc(items, size);
}

void* tc_memalign(Size alignment, Size size) {
  MEMSLOPE_REAL(tc_memalign);
  return real ? real.allocate(alignment, size) : memalign(alignment, size);
}

void* tc_realloc(void* block, Size size) {
  MEMSLOPE_REAL(tc_realloc);
  if (!real) return realloc(block, size);
  return real.resize(block, size == 0, [=] { return real(block, size); });
}

void tc_free(void* block) {
  MEMSLOPE_REAL(tc_free);
  real.release(block);
}

int tc_posix_memalign(void** result, Size alignment, Size size) {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
  void* const block = tc_memalign(alignment, size);
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

void* tc_valloc(Size size) { return tc_memalign(static_cast<Size>(getpagesize()), size); }

void* tc_pvalloc(Size size) {
  const auto page = static_cast<Size>(getpagesize());
  return tc_valloc(size > SIZE_MAX - page ? size : std::max(page, (size + page - 1) / page * page));
}

void* tc_new(Size size) {
  void* const block = tc_malloc(size);
  return block != nullptr ? block : ask_runtime("_Znwm", size);
}

void* tc_new_aligned(Size size, Size alignment) {
  void* const block = tc_memalign(alignment, size);
  return block != nullptr ? block : ask_runtime("_ZnwmSt11align_val_t", size, alignment);
}

void* tc_new_aligned_nothrow(Size size, Size alignment) { return tc_memalign(alignment, size); }

// C's calling convention lets these ignore their further arguments.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define MEMSLOPE_ALIAS(name, original) decltype(original) name __attribute__((alias(#original)))
MEMSLOPE_ALIAS(tc_malloc_skip_new_handler, tc_malloc);
MEMSLOPE_ALIAS(tc_new_nothrow, tc_malloc);
MEMSLOPE_ALIAS(tc_newarray_nothrow, tc_malloc);
MEMSLOPE_ALIAS(tc_newarray, tc_new);
MEMSLOPE_ALIAS(tc_newarray_aligned, tc_new_aligned);
MEMSLOPE_ALIAS(tc_newarray_aligned_nothrow, tc_new_aligned_nothrow);
MEMSLOPE_ALIAS(tc_cfree, tc_free);
MEMSLOPE_ALIAS(tc_free_sized, tc_free);
MEMSLOPE_ALIAS(tc_delete, tc_free);
MEMSLOPE_ALIAS(tc_delete_sized, tc_free);
MEMSLOPE_ALIAS(tc_delete_nothrow, tc_free);
MEMSLOPE_ALIAS(tc_delete_aligned, tc_free);
MEMSLOPE_ALIAS(tc_delete_sized_aligned, tc_free);
MEMSLOPE_ALIAS(tc_delete_aligned_nothrow, tc_free);
MEMSLOPE_ALIAS(tc_deletearray, tc_free);
MEMSLOPE_ALIAS(tc_deletearray_sized, tc_free);
MEMSLOPE_ALIAS(tc_deletearray_nothrow, tc_free);
MEMSLOPE_ALIAS(tc_deletearray_aligned, tc_free);
MEMSLOPE_ALIAS(tc_deletearray_sized_aligned, tc_free);
MEMSLOPE_ALIAS(tc_deletearray_aligned_nothrow, tc_free);

}  // extern "C"
#pragma GCC visibility pop
