// Reads what the probe has counted in one process.
#pragma once

#include "collect/attribution.h"
#include "probe/shared_state.h"

namespace memslope {

// `place` is an index into ProcessState::gpus.
GpuFigures figures_of_gpu(const probe::ProcessState& process_state, std::size_t place);

// Returns every address range whose residency read_probe_figures() checks.
std::vector<probe::Range> ranges_in(const probe::ProcessState& process_state);

// Returns only those that did not come from malloc.
std::vector<probe::Range> mappings_in(const probe::ProcessState& process_state);

// Copies the counters into `figures`, and leaves the residency figures (`mapped` and `untouched`) unchanged.
void take_counters(ProbeFigures& figures, const probe::Counters& counters,
                   const probe::ProcessState& process_state);

// Returns the part of a process's Pss_Shmem that its own ProcessState takes up.
double share_of_state(const probe::ProcessState& process_state, const Path& folder);

// Returns the counters and the residency of a running process, or nothing if the process has since run a
// program without the probe. `folder` is the /proc folder of any of its living threads.
std::optional<ProbeFigures> read_probe_figures(const probe::ProcessState& process_state, const Path& folder);

}  // namespace memslope
