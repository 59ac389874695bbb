#pragma once

#include <cstdint>

#include "helpers/relay/pattern.h"

namespace memslope::relay {

// Finds the steps in one stream of output. A line that a progress bar draws again is a step only if the part
// that matches has changed.
class StepLines {
 public:
  struct Count {
    std::uint64_t steps = 0;
    std::uint64_t redraws = 0;
  };

  explicit StepLines(Pattern pattern) : pattern_(std::move(pattern)) {}

  Count take(std::string_view output);

 private:
  void end_line(bool will_be_overwritten, Count& count);

  Pattern pattern_;
  std::string line_;
  bool after_return_ = false;
  std::optional<std::string> last_match_;
  std::int64_t rows_below_match_ = 0;
};

}  // namespace memslope::relay
