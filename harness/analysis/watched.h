// Judges a run of the user's own program.
#pragma once

#include "analysis/findings.h"
#include "analysis/remedies.h"

namespace memslope {

Judgement judge(const WatchedRun& run, const Observation& observed);

// Ctrl-C and a time limit are how a service's watch ends, so neither is a failure.
bool has_failed(const Ending& ending);

// Best first. A run that was cut short has a low peak for the wrong reason, unless by the time limit that all
// had.
std::vector<Candidate> ranked_complete_runs(const std::vector<Result>& runs);

}  // namespace memslope
