// The lines that allocate a watched program's memory, and the variables that keep it.
#pragma once

#include <cstdint>
#include <optional>

#include "base/text.h"
#include "record/layer.h"

namespace memslope {

enum class Cause {
  container,
  graph,
  view,
  garbage,
  native,
  fragmentation,
  copy_on_write,
  processes,
  shared_files,
  threads,
  tasks,
  recompilation,
  bounded_cache,
  filling,
  cuda_graphs,
  library_pool,
  unknown,
};

struct Frame {
  std::string file;  // a native frame without debug information has its library here, and no line
  int line = 0;
  std::string function;
  std::string library;  // empty for Python

  auto operator<=>(const Frame&) const = default;
};

// A line whose blocks pile up, or make up a peak.
struct Site {
  Frame own;           // the innermost frame in the user's code
  std::string source;  // that line's text
  double share = 0;
  double slope = 0;
  std::optional<Layer> layer;  // where it is not the finding's
  std::vector<Frame> stack;    // what it called, innermost last, as far as most of its memory agrees
  std::vector<Frame> callers;  // outermost first
  double amount = 0;           // at a peak, or of the blocks that are being filled
  // The rest is only for a peak.
  Strings processes;     // the labels of those that it is in, where the job has several
  bool refused = false;  // It asked for that amount, and did not get it.
};

// The last frame of a peak's line that only began Arrow's pool. What other lines put there counts with it.
inline constexpr const char* arrow_library = "libarrow";

// "8 loader workers", from the labels of processes. Few or unlike ones are listed.
std::string group_of(const Strings& labels);

struct HeldTensors {
  double count = 0;
  std::vector<std::int64_t> shape;
  std::string dtype;
  std::string device;
};

// A path to Python objects that pile up, or make up a peak. Its counts are sums over its processes, each at
// its last census.
struct Holder {
  std::string path;
  double share = 0;  // zero for one whose objects multiply, but cannot be weighed
  std::string file;
  std::string process;
  std::string type;
  double amount = 0;  // in the finding's unit
  double items = 0;
  double items_slope = 0;
  double nodes_slope = 0;  // of its autograd graphs
  std::vector<HeldTensors> tensors;
  Cause cause = Cause::unknown;
  double counted_at = 0;    // on the run's axis; a peak has one for all its holders
  double most_items = 0;    // of a cache with a bound
  std::string owner;        // the library's object or module that keeps it privately, if one does
  Strings owner_types;      // the classes from libraries of the objects on the path, innermost first
  Strings item_types;       // the same of its items
  bool multiplies = false;  // Its items are ever more objects like it, and not the contents of one.

  [[nodiscard]] bool is_unnamed() const { return path.starts_with("(unnamed"); }

  // A comprehension's result has no name until it is whole.
  [[nodiscard]] bool is_being_built() const {
    return is_unnamed() && !multiplies && has(Strings{"list", "dict", "set", "tuple"}, type);
  }
};

}  // namespace memslope
