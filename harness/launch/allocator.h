#pragma once

#include <optional>

#include "base/files.h"
#include "capture/capture.h"

namespace memslope {

struct Allocator {
  std::string name;   // as the user gave it; empty leaves the program its own
  Path library;       // preloaded, unless empty
  Path glibc_folder;  // another loader and C library, unless empty
  std::optional<Obstacle> missing;
};

// A name, or the path of a shared library. Throws InputError for anything else.
Allocator find_allocator(const std::string& name);

// Each once, in the order given.
std::vector<Allocator> find_allocators(const Strings& names);

// Why the figures would be another allocator's than the one asked for, if they would.
std::optional<Obstacle> mismatch(const Allocator& wanted, const std::optional<Identity>& found);

}  // namespace memslope
