#pragma once

#include <cstdint>
#include <functional>

#include "capture/diagnosis_state.h"
#include "launch/allocator.h"

namespace memslope {

// A Plan says what to run, and within which limits.
struct Plan {
  Strings command;
  Facts variables;  // This is the command's whole environment, except for the probe's own variables.
  Allocator allocator;
  Path folder;  // The command starts there, unless this is empty.
  double timeout = unlimited;
  double max_memory = unlimited;

  // These are for a corpus cell.
  Path cuda_stand_in;               // It is preloaded, unless this is empty.
  std::uint64_t planned_steps = 0;  // If it is known, readings are spread evenly over the steps.
  bool alone = true;                // Nothing else is measured meanwhile, so the cell's times mean something.

  // These are for a user's job.
  pid_t running_process = 0;  // It is observed, and no command is started.
  bool is_invited = false;    // That process loads the probe itself.
  bool takes_censuses = false;
  std::string step_pattern;  // Lines of output that match it count as steps.
  // It is called between readings with what there is so far, and returns the seconds until its next call.
  std::function<double(const Capture&)> on_progress;
  // This is the one way in which a diagnosis acts on collection: it says how closely to look next.
  std::function<DiagnosisState()> diagnosis_state = [] { return DiagnosisState::open; };
};

}  // namespace memslope
