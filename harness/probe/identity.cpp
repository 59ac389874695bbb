// Finds out which allocator really serves this process.
#include <gnu/libc-version.h>
#include <malloc.h>
#include <sys/auxv.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "probe/heap.h"

namespace memslope::probe {
namespace {

// dladdr is the last resort, because it also searches all of the library's symbols.
const link_map* library_of(const void* function) {
  FoundObject found{};
  if (find_object != nullptr && find_object(address_of(function), &found) == 0) return found.map;
  Dl_info unused{};
  dladdr1(function, &unused, reinterpret_cast<void**>(&found.map), RTLD_DL_LINKMAP);
  return found.map;
}

bool grows_glibc_heap(void* (*allocate)(std::size_t), void (*release)(void*)) {
  // By handle, since other allocators define a mallinfo too.
  void* const libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  auto* const statistics = reinterpret_cast<struct mallinfo (*)()>(dlsym(libc, "mallinfo"));
  const struct mallinfo before = statistics();
  void* const block = allocate(8192);  // too large for the thread cache, which counts as in use
  const struct mallinfo after = statistics();
  release(block);
  return after.uordblks != before.uordblks || after.hblkhd != before.hblkhd;
}

// The handle also searches the library's dependencies, which is where a forwarder keeps the allocator.
void name_by_symbols(void* library) {
  using Control = int(const char*, void*, std::size_t*, void*, std::size_t);
  if (auto* const control = reinterpret_cast<Control*>(dlsym(library, "mallctl"))) {
    const char* version = nullptr;
    std::size_t size = sizeof(version);
    control("version", static_cast<void*>(&version), &size, nullptr, 0);
    set_text(identity.allocator, "jemalloc");
    set_text(identity.allocator_version, version);
    identity.allocator_version[std::strcspn(identity.allocator_version.data(), "-")] = '\0';
  } else if (auto* const number = reinterpret_cast<int (*)()>(dlsym(library, "mi_version"))) {
    const int version = number();
    const int base = version >= 10000 ? 100 : 10;  // 3.4.1 is 30401; older releases wrote 2.1.7 as 217
    set_text(identity.allocator, "mimalloc");
    std::snprintf(identity.allocator_version.data(), identity.allocator_version.size(), "%d.%d.%d",
                  version / base / base, version / base % base, version % base);
  } else if (auto* const text =
                 reinterpret_cast<const char* (*)(int*, int*, const char**)>(dlsym(library, "tc_version"))) {
    const char* const version = text(nullptr, nullptr, nullptr);  // "gperftools 2.18"
    set_text(identity.allocator, "tcmalloc");
    set_text(identity.allocator_version, version + std::strcspn(version, "0123456789"));
  }
}

}  // namespace

void name_library(const void* function, FileName& name) {
  const link_map* const library = library_of(function);
  const char* const path = library != nullptr ? library->l_name : nullptr;
  set_text(name, path != nullptr && *path == '\0' ? program_invocation_name : path);
}

bool in_one_library(const void* function, const void* other) {
  return library_of(function) == library_of(other);
}

bool is_in_program(const void* function) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return in_one_library(function, reinterpret_cast<void*>(getauxval(AT_PHDR)));
}

bool is_in_glibc(const void* function) {
  return in_one_library(function, reinterpret_cast<void*>(&gnu_get_libc_version));
}

void identify_allocator() {
  void* const allocate = next_definition("malloc");
  name_library(allocate, identity.malloc_library);
  name_library(next_definition("posix_memalign"), identity.aligned_malloc_library);
  set_text(identity.glibc_version, gnu_get_libc_version());

  if (is_in_glibc(allocate)) {
    set_text(identity.allocator, "glibc");
    identity.allocator_version = identity.glibc_version;
    identity.backed_by_glibc = true;
  } else {
    identity.backed_by_glibc = grows_glibc_heap(malloc, free);
    void* const library = dlopen(identity.malloc_library.data(), RTLD_LAZY | RTLD_NOLOAD);
    if (library != nullptr && !identity.backed_by_glibc) name_by_symbols(library);
  }
  if (identity.backed_by_glibc) trust_usable_size();

  // An executable with a malloc of its own takes precedence over any preloaded library.
  const OffHeap off_heap;
  char* volatile const copy = strdup("counted?");
  identity.counts_heap = loaded_late ? !is_in_program(allocate) : is_own(copy);
  free(copy);

  dlerror();  // the program must not see the failed look-ups
}

}  // namespace memslope::probe
