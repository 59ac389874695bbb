// What a report shows of a watched run as a whole.
#pragma once

#include "record/result.h"
#include "report/render/document.h"

namespace memslope {

// Each process's footprint by time, over the phases.
void add_timeline_plot(Document& document, const Observation& observed);

void add_phases(Document& document, const Observation& observed);
void add_named_phases(Document& document, const Observation& observed);

// The series that are not flat, and the names of those that are.
void add_series(Document& document, const Observation& observed);

// The one plot that goes with the answer: the layer that grows, or else the memory that peaks.
void add_main_plot(Document& document, const Result& result, bool rehearsed);
bool plots_growth(const Result& result);

std::string signed_amount(double amount, Unit unit = Unit::bytes);

}  // namespace memslope
