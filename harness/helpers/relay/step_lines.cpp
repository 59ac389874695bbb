#include "helpers/relay/step_lines.h"

#include <charconv>
#include <utility>

namespace memslope::relay {
namespace {

constexpr std::size_t longest_line = 65536;

// Returns how many rows the line's "cursor up" and "previous line" escape sequences move the cursor up.
std::int64_t rows_moved_up(std::string_view line) {
  constexpr std::string_view escape = "\x1b[";
  std::int64_t rows = 0;
  for (auto at = line.find(escape); at != std::string_view::npos; at = line.find(escape, at + 1)) {
    std::uint16_t number = 1;
    const char* const command = std::from_chars(line.begin() + at + escape.size(), line.end(), number).ptr;
    if (command != line.end() && (*command == 'A' || *command == 'F')) rows += number;
  }
  return rows;
}

}  // namespace

StepLines::Count StepLines::take(std::string_view output) {
  Count count;
  for (const char letter : output) {
    // After a carriage return, only the next character tells a redraw from a Windows line ending.
    if (std::exchange(after_return_, letter == '\r') && letter != '\n') end_line(true, count);
    if (letter == '\n') {
      end_line(false, count);
      ++rows_below_match_;
    } else if (letter != '\r' && line_.size() < longest_line) {
      line_ += letter;
    }
  }
  return count;
}

void StepLines::end_line(bool will_be_overwritten, Count& count) {
  if (line_.empty()) return;
  rows_below_match_ -= rows_moved_up(line_);
  if (const auto match = pattern_(line_)) {
    const bool is_redraw = match == last_match_ && (will_be_overwritten || rows_below_match_ <= 0);
    ++(is_redraw ? count.redraws : count.steps);
    last_match_ = *match;
    rows_below_match_ = 0;
  }
  line_.clear();
}

}  // namespace memslope::relay
