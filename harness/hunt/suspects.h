// Turns screened pairs into suspects, one for each cause, and tells which of them are known.
#pragma once

#include "hunt/screener.h"
#include "record/record.h"

namespace memslope {

using ScreenedPairs = std::map<std::string, Screened>;

// Counts the pairs and the subjects, and notes the mishaps. A pair that `screened` lacks is left out.
Hunt tally_of(const Catalogue& catalogue, const ScreenedPairs& screened);

// A suspect that the `known` record has takes its id from there.
std::vector<Suspect> suspects_in(const Catalogue& catalogue, const ScreenedPairs& screened,
                                 const Record& known);

// Marks the leaks that `known` lacks. Notes those as gone that it has for the latest PyTorch up to this one.
void compare_with_known(Hunt& hunt, const Facts& environment, const ScreenedPairs& screened,
                        const Record& known);

}  // namespace memslope
