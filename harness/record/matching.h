// Finding the same cell in several records.
#pragma once

#include "record/record.h"

namespace memslope {

using Repeats = std::vector<const Result*>;

// Those of them whose figures count.
Repeats measured(Repeats cells);

// Its id, and its profile unless that is quick. A rehearsed cell is never another run of a GPU's.
std::string name_for(const Record& record, const Result& cell);

// What tells a record's environments apart when it holds one cell several times.
std::string setting_label(const Facts& environment);

struct FactChange {
  std::string name;
  std::string before;
  std::string after;
};

}  // namespace memslope
