#pragma once

#include "base/text.h"

namespace memslope {

// This process's own environment.
Facts inherited_variables();

// Those of the variables that are known to change memory use.
Facts tunables_in(const Facts& variables);

}  // namespace memslope
