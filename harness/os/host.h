// What a record says about where it was made.
#pragma once

#include "base/files.h"
#include "capture/capture.h"

namespace memslope {

std::string host_name();
int usable_cores();

// The machine, and the suite's commit.
Facts machine_facts();

// Adds the glibc and the libtorch that a process really loaded.
void add_loaded(Facts& facts, const Identity& identity);

// Where this memslope came from; empty if its build knew no address.
std::string repository_address();

// Adds who installed the torch whose lib/ is in that folder: "pip", "conda" or "other".
void add_torch_source(Facts& facts, const Path& folder);

}  // namespace memslope
