// The report on a watched program before and after a change.
#pragma once

#include "history/watched_runs.h"
#include "report/watch/page.h"

namespace memslope {

Document before_and_after(const std::vector<RunChange>& changes, const Record& before, const Record& after,
                          Medium medium);

}  // namespace memslope
