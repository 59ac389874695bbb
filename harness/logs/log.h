// From a log that someone pasted to its series.
#pragma once

#include "record/observation.h"

namespace memslope {

struct LogOptions {    // empty fields are worked out from the text
  std::string column;  // a name, or a number from 1
  std::string unit;
  std::string decimal_mark;
};

struct LogSeries {
  std::string name;
  Unit unit = Unit::unknown;
  Axis axis = Axis::step;
  Points points;
  Strings notes;          // what was assumed or left out
  double resolution = 0;  // what the last digit of its values is worth
  bool is_resident = false;
};

// Throws InputError, with the option that would help.
std::vector<LogSeries> read_log(std::string raw, const LogOptions& options);

}  // namespace memslope
