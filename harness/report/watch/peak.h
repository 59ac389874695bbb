// What a report says of a peak: how memory ran out, what filled it, and what to change.
#pragma once

#include "record/result.h"
#include "report/render/document.h"

namespace memslope {

// Returns whether the peak is the answer: memory ran out, or the run was killed or passed its bound on the
// peak.
bool leads_with_peak(const Result& result);

// Its text is the headline. It has a fix only if it leads, and no growth accounts for it.
Block facts_on(const Peak& peak, const Result& result);

// What each layer held at the highest reading.
void add_layers_at_peak(Document& document, const Observation& observed);

// Returns whether facts_on() gives the variables of a running job in place of the peak's lines.
bool lists_variables(const Peak& peak, const Result& result);

}  // namespace memslope
