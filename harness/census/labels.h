// Sorts what objects of one type refer to by how a path goes on to it, as in `.history`, `['loss']` or `[*]`.
#pragma once

#include "census/object_set.h"
#include "census/types.h"

namespace memslope::census {

struct LabelledParts {
  std::vector<std::pair<std::string, Objects>> parts;  // an empty label stands for the objects' own insides
  long long attribute_bytes = 0;                       // of instances that have no dict for theirs
};

// It gives only what is not in `seen`, and adds that.
LabelledParts labelled_parts(const Objects& alike, const TypeFacts& facts, ObjectSet& seen);

}  // namespace memslope::census
