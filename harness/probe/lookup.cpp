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

// A program that takes a function's address has a stub for it, which dlsym gives. That calls through the
// program's GOT, and so would come back to the hook.
bool is_stub(const void* function) {
  Dl_info library{};
  void* symbol = nullptr;
  return is_in_program(function) && dladdr1(function, &library, &symbol, RTLD_DL_SYMENT) != 0 &&
         (symbol == nullptr || static_cast<const ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF);
}

}  // namespace

// From a library that was loaded late, RTLD_NEXT would search only its own dependencies.
void* next_definition(const char* name) {
  if (!loaded_late) return dlsym(RTLD_NEXT, name);
  void* const global = dlsym(dlopen(nullptr, RTLD_LAZY), name);
  if (!is_stub(global)) return global;
  FileName library{};
  FileName definer{};
  for (std::size_t position = 0; name_library_at(position, library); ++position) {
    void* const found = find_in(library.data(), name);
    name_library(found, definer);
    if (found != nullptr && std::strcmp(definer.data(), library.data()) == 0) return found;
  }
  return nullptr;
}

void* find_global(const char* name) {
  const Unnoticed unnoticed;
  return next_definition(name);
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
