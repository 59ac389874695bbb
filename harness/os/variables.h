// Reads environment variables.
#pragma once

#include "base/text.h"

namespace memslope {

// Returns this process's own environment.
Facts inherited_variables();

// Returns those of the variables that are known to change memory use.
Facts tunables_in(const Facts& variables);

}  // namespace memslope
