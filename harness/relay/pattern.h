#pragma once

#include <functional>
#include <optional>
#include <string>

namespace memslope::relay {

// Finds the first match in a line. Throws std::runtime_error where backtracking would take too long.
using Pattern = std::function<std::optional<std::string_view>(std::string_view line)>;

// RE2, whose time is linear in the line. What it lacks of ECMAScript, lookahead and back-references, goes to
// Boost.Regex. Throws std::invalid_argument if neither takes the pattern.
Pattern compile(const std::string& pattern);

}  // namespace memslope::relay
