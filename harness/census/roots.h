// Where a census starts, in the order in which they claim objects.
#pragma once

#include "census/walk.h"

namespace memslope::census {

// The user's modules, the running functions, and the processes that multiprocessing keeps.
void add_users_variables(Walk& walk);

void add_libraries(Walk& walk);

// The variables of the libraries' classes that the walk has met since the last call.
void add_library_classes(Walk& walk);

// What atexit, the interpreter's stack or C++ code holds, and then what waits for the collector. `newest` is
// the first object that the census made.
void add_unreached(Walk& walk, const Object* newest);

}  // namespace memslope::census
