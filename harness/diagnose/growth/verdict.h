// Judges a run of the user's own program.
#pragma once

#include "diagnose/growth/findings.h"
#include "record/result.h"

namespace memslope {

Judgement judge(const WatchedRun& run, const Observation& observed, const std::vector<Finding>& findings,
                Rules rules = {});

// Ctrl-C and a time limit are how a service's watch ends, so neither is a failure.
bool has_failed(const Ending& ending);

}  // namespace memslope
