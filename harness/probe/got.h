// A probe that is loaded late interposes nothing. These write its hooks into each library's global offset
// table (GOT), and take them out again. One thread at a time may call them.
#pragma once

#pragma GCC visibility push(hidden)
namespace memslope::probe {

// Patches whatever is not patched yet. It takes the loader's locks, so it is not for use inside malloc.
void install_hooks();

// It takes no lock. Returns false if a library is being closed, and then changes nothing.
bool remove_hooks();

// Keeps remove_hooks() from running while dlclose() may unmap a library.
struct ClosingLibrary {
  ClosingLibrary();
  ClosingLibrary(const ClosingLibrary&) = delete;
  ClosingLibrary& operator=(const ClosingLibrary&) = delete;
  ~ClosingLibrary();
};

void forget_other_threads_in_got();

}  // namespace memslope::probe
#pragma GCC visibility pop
