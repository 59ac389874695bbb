#pragma once

#include "suite/case.h"

namespace memslope {

// The cases that match the most of a user's words, in their order; none if no word matches.
std::vector<Case> matching(std::vector<Case> cases, const Strings& query);

}  // namespace memslope
