// The terms that a census shares with its reader, capture/census.h.
#pragma once

#include <string_view>

namespace memslope {

enum class Measure {
  small,    // bytes of Python's small objects
  large,    // bytes from malloc, but for tensors' storage
  tensors,  // bytes of storage on the CPU
  foreign,  // the same, where it may have come from NumPy
  shared,
  device,
  pooled,  // bytes in Arrow's own pool
  nodes,   // of autograd graphs
  opaque,  // objects of a size that cannot be seen
  processes,
  threads,
  files,
};

enum class PathRole {
  named,
  graph,    // what its parent's tensors keep through autograd
  unused,   // storage that its parent's views do not cover
  library,  // a module that is not the user's
  unnamed,  // held by C++ or by the interpreter's stack; its children are types
  garbage,
};

// The types of the roots that count the threads, or the pending tasks, that are in one function.
inline constexpr std::string_view thread_type = "threading.Thread";
inline constexpr std::string_view task_type = "asyncio.Task";

// The whole result of a copy that could not be confined, and so has looked at nothing.
inline constexpr std::string_view unconfined_census = "unconfined";

}  // namespace memslope
