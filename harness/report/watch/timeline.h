// What a report shows of a watched run as a whole.
#pragma once

#include "record/observation.h"
#include "report/render/document.h"

namespace memslope {

// Each process's footprint by time, over the phases.
void add_timeline_plot(Document& document, const Observation& observed);

void add_phases(Document& document, const Observation& observed);
void add_named_phases(Document& document, const Observation& observed);

// What each layer held at the peak of a program that died.
void add_peak(Document& document, const Observation& observed);

}  // namespace memslope
