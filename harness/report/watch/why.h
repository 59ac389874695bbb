#pragma once

#include "diagnose/rules.h"
#include "record/result.h"

namespace memslope {

// Lists the rules, each with the result that there would be without it.
std::string words_for_deciding_rules(const std::vector<std::pair<Rule, Result>>& deciding);

}  // namespace memslope
