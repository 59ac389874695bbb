// Judges a run of the user's own program.
#pragma once

#include "diagnose/growth/findings.h"
#include "record/result.h"

namespace memslope {

// A growth that its sites show to be negligible, in `explained`, gets no forecast.
Judgement judge(const WatchedRun& run, const Observation& observed,
                const std::vector<Finding>& explained = {});

// Ctrl-C and a time limit are how a service's watch ends, so neither is a failure.
bool has_failed(const Ending& ending);

}  // namespace memslope
