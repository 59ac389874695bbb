#pragma once

#include <functional>
#include <optional>
#include <string>

namespace memslope::relay {

// Finds the first match in a line. Throws std::runtime_error where backtracking would take too long.
using Pattern = std::function<std::optional<std::string_view>(std::string_view line)>;

// Throws std::invalid_argument if the pattern is no regular expression.
Pattern compile(const std::string& pattern);

}  // namespace memslope::relay
