// The allocators that memslope knows by name, in the order of its tables.
#pragma once

#include <array>

#include "base/text.h"

namespace memslope {

struct KnownAllocator {
  std::string_view name;
  std::string_view family;       // what serves malloc
  std::string_view own_file;     // in lib/memslope: a library to preload, or the folder of another glibc
  std::string_view system_file;  // the library as distributions name it
};

inline constexpr std::string_view glibc_family = "glibc";

inline constexpr std::array<KnownAllocator, 6> known_allocators = {{
    {"glibc", glibc_family, "", ""},
    {"glibc-2.34", glibc_family, "glibc-2.34", ""},
    {"glibc-2.39", glibc_family, "glibc-2.39", ""},
    {"jemalloc", "jemalloc", "libjemalloc.so", "libjemalloc.so.2"},
    {"mimalloc", "mimalloc", "libmimalloc-forwarder.so", "libmimalloc.so.2"},
    {"tcmalloc", "tcmalloc", "libtcmalloc.so", "libtcmalloc_minimal.so.4"},
}};

// The name of the allocator inside a libtorch that has one.
inline constexpr std::string_view builtin_allocator = "builtin";

// One of each family.
inline Strings default_allocators() {
  Strings names;
  for (const KnownAllocator& known : known_allocators) add_once(names, std::string(known.family));
  return names;
}

// A library's path is a family of its own.
inline std::string allocator_family(const std::string& name) {
  const auto* known = std::ranges::find(known_allocators, name, &KnownAllocator::name);
  return known != known_allocators.end() ? std::string(known->family) : name;
}

}  // namespace memslope
