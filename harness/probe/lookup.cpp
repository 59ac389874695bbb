#include "probe/lookup.h"

#include <link.h>

#include <cstdio>

#include "probe/unseen.h"

namespace memslope::probe {
namespace {

struct Unnoticed {
  KeptErrno kept;
  OffHeap off_heap;
  ~Unnoticed() { dlerror(); }
};

// A library that has the function stays open, since the result is kept.
void* find_in(const char* library, const char* name) {
  void* const handle =
      library != nullptr && *library != '\0' ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  void* const found = dlsym(handle, name);
  if (found != nullptr && !in_one_library(found, process_state)) return found;
  dlclose(handle);
  return nullptr;
}

// One at a time: dlopen from within dl_iterate_phdr takes the loader's locks in the wrong order.
bool name_library_at(std::size_t position, FileName& name) {
  struct Search {
    std::size_t to_skip;
    FileName& name;
  } search{position, name};
  const auto visit = [](dl_phdr_info* library, std::size_t, void* opaque) {
    auto& [to_skip, found] = *static_cast<Search*>(opaque);
    if (to_skip-- > 0) return 0;
    std::snprintf(found.data(), found.size(), "%s", library->dlpi_name);
    return 1;
  };
  return dl_iterate_phdr(visit, &search) != 0;
}

}  // namespace

void* find_global(const char* name) {
  const Unnoticed unnoticed;
  return dlsym(RTLD_NEXT, name);
}

void* find_for_caller(const char* name, const void* caller) {
  const Unnoticed unnoticed;
  Dl_info library{};
  dladdr(caller, &library);
  return find_in(library.dli_fname, name);
}

void* find_anywhere(const char* name) {
  void* found = find_global(name);
  const Unnoticed unnoticed;
  FileName library{};
  for (std::size_t position = 0; found == nullptr && name_library_at(position, library); ++position)
    found = find_in(library.data(), name);
  return found;
}

void* find_in_c10(const char* name) {
  if (void* const global = find_global(name)) return global;
  const Unnoticed unnoticed;
  void* const found = find_in("libc10.so", name);
  return found != nullptr ? found : find_anywhere(name);
}

}  // namespace memslope::probe
