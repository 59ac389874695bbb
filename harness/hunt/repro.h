// Writes a suspect's repro.py, and confirms it with that very script.
#pragma once

#include "hunt/screener.h"
#include "hunt/target.h"
#include "record/record.h"

namespace memslope {

// The screened script with a loop, which is long enough for RSS to show the gain and for a cache to fill.
std::string repro_for(const Suspect& suspect, const Pair& pair, const Screened& screened);

// Returns whether enough calls fit into that time to tell a leak from a cache.
bool can_confirm(const Suspect& suspect, double seconds);

// Runs the script in a new process under `memslope watch --explain`, which leaves its record in `out`. The
// target's limits hold. Returns nothing if a signal has asked to stop.
std::optional<Result> watch_repro(const Suspect& suspect, const Target& target, const Path& out);

Suspect::Kind kind_by(const Suspect& suspect, const Observation& observed);

}  // namespace memslope
