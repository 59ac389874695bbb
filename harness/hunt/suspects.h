// Turns screened pairs into suspects, one for each cause, and tells which of them are known.
#pragma once

#include "hunt/screener.h"
#include "record/record.h"

namespace memslope {

using ScreenedPairs = std::map<std::string, Screened>;

void mark_known(Catalogue& catalogue, const Record& known);

// Counts the pairs and the subjects, and notes the mishaps. A pair that `screened` lacks is left out.
Hunt tally_of(const Catalogue& catalogue, const ScreenedPairs& screened);

// A suspect that the `known` record has takes its id from there.
std::vector<Suspect> suspects_in(const Catalogue& catalogue, const ScreenedPairs& screened,
                                 const Record& known);

// Compares with the known hunt on the latest PyTorch up to this one. A leak is new if neither that nor a
// later one has it, and gone if that has it and its pair no longer leaks.
void compare_with_known(Hunt& hunt, const Facts& environment, const ScreenedPairs& screened,
                        const Record& known);

}  // namespace memslope
