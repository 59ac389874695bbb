// Finds which allocator, C library and CUDA runtime a process tree really loaded.
#pragma once

#include "capture/capture.h"
#include "collect/attribution.h"
#include "launch/shared_state_file.h"

namespace memslope {

Identity identity_in(const probe::ProcessState& process_state);

// Returns the identity of the largest process that has made tensors, or else of the largest process. `tree`
// must be sorted with the largest first.
std::optional<Identity> identity_of(const std::vector<ProcessReading>& tree, const SharedStateFile& shared);

inline constexpr const char* stand_in_file = "libmemslope-stand-in.so";

Cuda cuda_in(pid_t process);

}  // namespace memslope
