// Finds the allocator that a user asked for, and checks that a program really used it.
#pragma once

#include <optional>

#include "base/files.h"
#include "capture/capture.h"

namespace memslope {

struct Allocator {
  std::string name;   // This is as the user gave it. If it is empty, the program keeps its own allocator.
  Path library;       // It is preloaded, unless this is empty.
  Path glibc_folder;  // It holds another loader and C library, unless this is empty.
  std::optional<Obstacle> missing;
};

// Finds an allocator by its name, or by the path of a shared library. Throws InputError for anything else.
Allocator find_allocator(const std::string& name);

// Finds each named allocator once, in the order given.
std::vector<Allocator> find_allocators(const Strings& names);

// Returns the reason why a run's figures may not be those of the wanted allocator, or nothing if they are.
std::optional<Obstacle> mismatch(const Allocator& wanted, const std::optional<Identity>& found);

}  // namespace memslope
