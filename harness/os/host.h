// Gathers the facts that a record gives about the machine and the software that it was made with.
#pragma once

#include "base/files.h"
#include "capture/capture.h"

namespace memslope {

std::string host_name();
int usable_cores();

// Returns facts about the machine, and the commit that memslope was built from.
Facts machine_facts();

// Adds the glibc and the libtorch that a process really loaded.
void add_loaded(Facts& facts, const Identity& identity);

// Returns the address of the repository that memslope was built from, or "" if the build knew none.
std::string repository_address();

// Adds which installer provided the torch whose lib/ is in `folder`: "pip", "conda" or "other".
void add_torch_source(Facts& facts, const Path& folder);

}  // namespace memslope
