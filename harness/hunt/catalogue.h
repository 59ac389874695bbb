// The pairs that a hunt tries. python/memslope/_hunt has their source.
#pragma once

#include "launch/plan.h"

namespace memslope {

struct Pair {
  std::string id;
  std::string how;  // Its way, in words.
  std::string script;
  bool is_example = false;
  bool registers = false;  // It asks PyTorch to keep an operator or a class at each call.
  bool is_known = false;   // It stands for a known leak, which a few calls must not be enough to clear.
  std::optional<double> most_calls;  // After these its calls repeat.
};

struct Catalogue {
  std::vector<Pair> pairs;  // Those of one way are together.
  Strings unwritten;        // These subjects have no sample that can be written as source.
  Strings problems;
};

// `python` starts the user's Python in a scratch folder. Throws InputError for a word that matches nothing.
Catalogue load_catalogue(Plan python, Device device, const Strings& words);

}  // namespace memslope
