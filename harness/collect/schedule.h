// When readings are due. A reading costs time in proportion to the memory read, so their number must grow
// far more slowly than the run.
#pragma once

#include <cstdint>

#include "record/observation.h"

namespace memslope {

// The step after `step` at which a reading is due. With `planned_steps` there are at most recorded_samples
// in all; without, or beyond them, every one of the first steps is read and then ever fewer.
std::uint64_t next_reading(std::uint64_t step, std::uint64_t planned_steps);

// Whether a program should go on without waiting for its next reading, which is `seconds_away`. Waiting is
// more exact, so it waits until that has cost it something, and where it would outrun the readings.
bool may_pass(double seconds_held, double seconds_run, double seconds_away);

}  // namespace memslope
