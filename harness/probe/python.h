// The program's CPython, if it has one of a version whose layout is known: 3.10 to 3.14, with the GIL.
#pragma once

#include <dlfcn.h>

#include "probe/state.h"

#pragma GCC visibility push(hidden)
namespace memslope::probe {

// It takes the loader's lock, so it is not for use inside malloc.
template <typename Function>
Function* python_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// python_stack.cpp
void find_python();
bool is_python_running();
bool is_python_exiting();
bool is_in_interpreter_loop(std::uintptr_t address);

// python_objects.cpp
void find_python_allocator();
void prepare_for_censuses();
bool is_ready_for_censuses();
bool call_in_python(void (*function)());  // Returns false if it cannot be called now.
void wrap_running_python();
void unwrap_python_allocator();

// census.cpp
void fork_for_census();  // The caller holds the GIL.
void reap_census_copies();
void end_census_copies();

}  // namespace memslope::probe
#pragma GCC visibility pop
