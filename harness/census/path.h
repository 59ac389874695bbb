// The tree that a census fills. capture/census.h reads it.
#pragma once

#include <cstdint>
#include <magic_enum/magic_enum.hpp>
#include <map>
#include <string>
#include <vector>

#include "census/format.h"

namespace memslope::census {

// All objects at one path, such as `__main__.outputs[*]`.
struct PathNode {
  static constexpr int deepest = 14;
  using TensorKind = std::tuple<std::vector<std::int64_t>, std::string, std::string>;  // shape, dtype, device

  std::string_view name;
  PathRole role = PathRole::named;
  int depth = 0;
  std::string type;                        // of the first object
  std::string file;                        // of a module or a function
  std::string_view use;                    // of the tensors from here down, as record/peak.h names it
  std::vector<std::string> library_types;  // of the first object
  long long count = 0;  // of the objects, where no name reaches them; or of a function's threads or tasks
  long long most_length = 0;
  bool is_users = false;  // The first object is of one of the user's own classes.
  long long length = 0;   // of the containers here
  std::array<long long, magic_enum::enum_count<Measure>()> weights{};
  std::map<TensorKind, long long> tensors;
  std::map<std::string, PathNode, std::less<>> children;

  // Whether what it holds goes without names of its own.
  [[nodiscard]] bool is_sealed() const {
    return depth >= deepest || role == PathRole::graph || role == PathRole::garbage;
  }

  // The node itself for an empty name, or where the path may not get longer.
  PathNode& child(std::string_view child_name, PathRole child_role = PathRole::named);

  void add(Measure measure, long long amount) { weights.at(static_cast<std::size_t>(measure)) += amount; }
};

// Bytes of tensors by their use.
struct Uses {
  std::map<std::string_view, long long> host;
  std::map<std::string_view, long long> device;
};

// One line, whose end shows that it is whole. Light children become part of their parent's weight.
std::string to_json_text(PathNode& top, const Uses& uses);

}  // namespace memslope::census
