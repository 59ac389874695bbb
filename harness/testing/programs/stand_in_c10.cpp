// libc10's functions that the probe hides, so that the probe can be tested without libtorch.
#include "stand_in_c10.h"

#include <cstdlib>

namespace c10 {

// With BUILTIN_ALLOCATOR set, tensors bypass posix_memalign, as in a libtorch built with USE_MIMALLOC.
void* alloc_cpu(std::size_t size) {
  if (std::getenv("BUILTIN_ALLOCATOR") != nullptr) return std::malloc(size);
  void* data = nullptr;
  return posix_memalign(&data, 64, size) == 0 ? data : nullptr;
}

void free_cpu(void* data) { std::free(data); }

int reports_received = 0;

void reportMemoryUsageToProfiler(void* /*block*/, std::int64_t /*change*/, std::size_t /*allocated*/,
                                 std::size_t /*reserved*/, Device /*device*/) {
  ++reports_received;
}

}  // namespace c10
