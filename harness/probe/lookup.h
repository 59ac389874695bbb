// Finds the definitions that the probe hides.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include "probe/state.h"

#pragma GCC visibility push(hidden)
namespace memslope::probe {

// glibc's struct dl_find_object, which older headers lack.
struct FoundObject {
  std::uint64_t flags;
  const ElfW(Ehdr) * start;
  void* end;
  link_map* map;
  std::array<std::uint64_t, 12> rest;
};

// Finds the library at an address without a lock. It is null before glibc 2.35.
[[gnu::weak, gnu::visibility("default")]] int find_object(std::uintptr_t,
                                                          FoundObject*) asm("_dl_find_object");

// Returns what the program would call without the probe.
void* next_definition(const char* name);

template <typename Function>
Function* find_next(const char* name) {
  return reinterpret_cast<Function*>(next_definition(name));
}

// The same in a library that Python may have loaded locally, where RTLD_NEXT does not look.
template <typename Function>
Function* find_next(const char* name, const char* library) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? reinterpret_cast<Function*>(dlsym(handle, name)) : find_next<Function>(name);
}

// These leave the heap alone, and no message for the program's dlerror.
void* find_global(const char* name);
void* find_for_caller(const char* name, const void* caller);  // in its library or that one's dependencies
void* find_anywhere(const char* name);  // the global one, or else any library's, whatever its file is called
void* find_in_c10(const char* name);    // the same, but sooner

// Looks once. Where a signal handler may need it, ask from a constructor too: dlsym takes the loader's lock.
template <typename Function, void* (*find)(const char*) = find_global>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Function* get() {
    if (!looked_.load(std::memory_order_acquire)) [[unlikely]] {
      found_ = find(name_);
      looked_ = found_ != nullptr || find == find_global;  // a local library may yet be loaded
    }
    return reinterpret_cast<Function*>(found_.load(std::memory_order_relaxed));
  }

 private:
  const char* name_;
  std::atomic<void*> found_ = nullptr;
  std::atomic<bool> looked_ = false;
};

}  // namespace memslope::probe
#pragma GCC visibility pop
