// What a report says of growth: what keeps it, where it is made, and what to change.
#pragma once

#include "record/record.h"
#include "report/render/document.h"

namespace memslope {

// One for each finding that adds something to the larger ones. Its text is the headline.
std::vector<Block> facts_on_growth(const Result& result, const std::vector<Lead>& leads);

// Returns the findings that those blocks are of, in the same order.
std::vector<Finding> findings_to_explain(const Result& result);

// Why no variable is named, or the empty string.
std::string sentence_on_variables(const Result& result);

// "kept", or "serve().answers"
std::string name_of_holder(const Holder& holder);

// stacks.cpp
void add_stacks(Document& document, const Finding& finding, Axis axis);
void add_folded_stacks(Document& document, const Result& result);

// "train.py:31"
std::string place_of(const Frame& frame);

// The same with the line's text, or with a native function's name.
std::string line_of(const Site& site);

// The innermost frame beneath the user's line that says what it does, or the empty string.
std::string innermost_call_of(const Site& site);

}  // namespace memslope
