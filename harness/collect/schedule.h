// Decides when readings are due. A reading costs time in proportion to the memory read, so the number of
// readings must grow far more slowly than the run.
#pragma once

#include <cstdint>

#include "record/observation.h"

namespace memslope {

// Returns the next step after `step` at which a reading is due. Within `planned_steps` there are at most
// recorded_samples readings. Without planned steps, or beyond them, each of the first steps is read and then
// ever fewer.
std::uint64_t next_reading(std::uint64_t step, std::uint64_t planned_steps);

// Returns whether a program should go on without waiting for its next reading, which is `seconds_away`.
// Waiting is more exact, so the program waits until that has cost it noticeable time. It also waits if it
// would otherwise outrun the readings.
bool may_pass(double seconds_held, double seconds_run, double seconds_away);

}  // namespace memslope
