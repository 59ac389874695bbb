// What a case's measurements come to, for a reader with one minute.
#pragma once

#include "report/render/document.h"
#include "report/tally.h"

namespace memslope {

// The conclusion, the fix, and a table of at most `most_rows`. The tallies are of one case.
void add_conclusion(Document& document, const Record& record, const Tallies& tallies, std::size_t most_rows);

// Its sentences alone: where the case reproduces, why, and the fix.
void add_answer(Document& document, const Record& record, const Tallies& tallies);

}  // namespace memslope
