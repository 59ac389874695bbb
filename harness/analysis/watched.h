// Judges a run of the user's own program.
#pragma once

#include "analysis/findings.h"
#include "analysis/remedies.h"

namespace memslope {

// A growth that its sites show to be negligible, in `explained`, gets no forecast.
Judgement judge(const WatchedRun& run, const Observation& observed,
                const std::vector<Finding>& explained = {});

// Ctrl-C and a time limit are how a service's watch ends, so neither is a failure.
bool has_failed(const Ending& ending);

// Best first. A run that was cut short has a low peak for the wrong reason, unless by the time limit that all
// had.
std::vector<Candidate> ranked_complete_runs(const std::vector<Result>& runs);

}  // namespace memslope
