// The modules that the program has imported, and which of them are the user's own.
#pragma once

#include <map>

#include "census/cpython.h"

namespace memslope::census {

std::string_view file_of(Object* variables);

class Modules {
 public:
  struct Module {
    std::string_view name;
    Object* object;
    Object* variables;
    bool is_users;
  };

  Modules();

  [[nodiscard]] const std::vector<Module>& all() const { return all_; }  // in the order of their import

  // One with null objects if there is none of that name.
  [[nodiscard]] Module named(std::string_view name) const {
    return indices_.contains(name) ? all_[indices_.at(name)] : Module();
  }

  [[nodiscard]] bool are_users(Object* variables) const;

 private:
  std::vector<Module> all_;
  std::map<std::string_view, std::size_t> indices_;
  std::string_view standard_library_;
};

}  // namespace memslope::census
