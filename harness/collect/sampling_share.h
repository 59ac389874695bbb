// Decides what share of the program's time the sampling of each kind of memory may take. docs/internals.md
// has the table.
#pragma once

#include <algorithm>

#include "capture/diagnosis_state.h"

namespace memslope {

inline constexpr double plain_sampling_share = 0.003;
inline constexpr double idle_sampling_share = 0.0005;

// Returns the share for a plain `watch`. Start-up gets little, because it is not judged. The first second of
// work gets the most, because a brief run needs every sample, while a longer run has time to gather them.
constexpr double share_for_watch(bool is_starting, double work_seconds, DiagnosisState diagnosis_state) {
  if (is_starting || diagnosis_state == DiagnosisState::level) return idle_sampling_share;
  return work_seconds < 1 ? plain_sampling_share : plain_sampling_share / 2;
}

// Returns the share under --explain. It starts high and falls over 5 s of both wall and CPU time, because the
// work may be over in seconds, or come in bursts with waits between them.
constexpr double share_for_explain(bool is_starting, double work_seconds, double cpu_seconds,
                                   DiagnosisState diagnosis_state) {
  if (const double seconds = std::min(work_seconds, cpu_seconds); !is_starting && seconds < 5)
    return 0.05 / std::max(seconds, 1.0);
  if (diagnosis_state == DiagnosisState::level) return idle_sampling_share;
  return diagnosis_state == DiagnosisState::open ? 0.01 : plain_sampling_share;
}

}  // namespace memslope
