// The end of a watched run's report: what keeps the growth, where it is made, and what to change.
#pragma once

#include "record/record.h"
#include "report/render/document.h"

namespace memslope {

void add_explanation(Document& document, const Result& result, const std::vector<Lead>& leads);

// stacks.cpp
void add_stacks(Document& document, const Finding& finding, Axis axis);

// "train.py:31"
std::string place_of(const Frame& frame);

// fixes.cpp. Empty for a cause that is unknown.
std::string fix_for(const Finding& finding);

}  // namespace memslope
