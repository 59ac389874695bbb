// Compiles the regular expression that --step takes.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace memslope::relay {

// A Pattern finds the first match in a line. It throws std::runtime_error if backtracking would take too
// long.
using Pattern = std::function<std::optional<std::string_view>(std::string_view line)>;

// Throws std::invalid_argument if the pattern is not a regular expression.
Pattern compile(const std::string& pattern);

}  // namespace memslope::relay
