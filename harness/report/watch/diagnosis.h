// The sentences on what a watched program's memory did.
#pragma once

#include "record/result.h"

namespace memslope {

// Adds the notes, and says which of them are details.
void add_diagnosis(Prose& prose, const Result& result);

// "At this rate the memory limit of 8 GiB would be reached in 20 min."
std::string sentence_on(const Forecast& forecast, Axis axis);

// Of a rise that was not counted as growth; empty if the series has none.
// Returns a sentence, after a blank, or nothing if a longer run would settle no doubt.
std::string how_much_longer(const Observation& observed);

std::string sentence_on_transient_rise(const std::string& name, const Series& series, Axis axis);

}  // namespace memslope
