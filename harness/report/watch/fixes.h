// What to change, given what holds the memory.
#pragma once

#include "record/finding.h"

namespace memslope {

struct Fix {
  Strings steps;  // Where several things are wrong, each has one. A cause that is unknown has none.
  Strings cases;  // of the corpus, that have the same mechanism
};

Fix fix_for(const Finding& finding);

// A holder as the user would write it: without `__main__.`, and with no call in front of a running function's
// variable.
std::string name_in_code(const std::string& path);

}  // namespace memslope
