// Known series, written as common tools and training loops write them.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace memslope {

// One thing's memory at one reading.
struct LogRow {
  int reading = 0;
  int thing = 0;
  long kib = 0;
};

inline constexpr int seconds_between_readings = 5;

struct LogShape {
  enum class Along { readings, seconds };

  std::string name;
  std::string header;
  std::function<std::string(const LogRow&)> row;
  std::function<std::string(int thing)> title;  // a part of its series' name; absent for one thing only
  Along along = Along::readings;
  double rounding = 1;            // of the values, in bytes
  bool is_listing = false;        // its header may repeat, and `date` may come before it
  bool is_known_by_rows = false;  // its header may be left out
  bool falls = false;
};

const std::vector<LogShape>& log_shapes();

// "23:56:45", passing midnight in a long log.
std::string time_of_reading(int reading);

}  // namespace memslope
