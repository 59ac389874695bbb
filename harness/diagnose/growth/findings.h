// What grows in a user's program.
#pragma once

#include "diagnose/rules.h"
#include "record/finding.h"

namespace memslope {

// The largest comes first, and bytes before counts. They have only such causes as the layers show.
std::vector<Finding> findings_in(const Observation& observed, Rules rules = {});

// Returns whether nearly all that is gained has never been written to, and so takes no memory.
bool is_untouched(const Finding& finding, const Observation& observed);

}  // namespace memslope
