// Reads what the probe has counted in one process.
#pragma once

#include "collect/attribution.h"
#include "probe/shared_state.h"

namespace memslope {

// Every range whose residency read_probe_figures asks for.
std::vector<probe::Range> ranges_in(const probe::ProcessState& process_state);

// Leaves the residency as it is.
void take_counters(ProbeFigures& figures, const probe::Counters& counters,
                   const probe::ProcessState& process_state);

// The part of a process's Pss_Shmem that is its own ProcessState.
double share_of_state(const probe::ProcessState& process_state, const Path& folder);

// The counters and the residency of a running process; nothing if it has since run a program without the
// probe. `folder` is the one under /proc of any of its living threads.
std::optional<ProbeFigures> read_probe_figures(const probe::ProcessState& process_state, const Path& folder);

}  // namespace memslope
