// Cuts a line into a table's cells.
#include "logs/steps.h"

namespace memslope {
namespace {

// Between blanks, a value keeps its unit and its limit, and a name what follows it in brackets.
std::size_t end_of_cell(std::string_view line, char delimiter) {
  if (line.starts_with('"')) return line.find(delimiter, line.find('"', 1));
  if (delimiter != blanks) return delimiter == wide_gaps ? line.find("  ") : line.find(delimiter);
  const std::size_t value = scan_value(line).second;
  std::size_t end = std::min(line.size(), line.find_first_of(" \t", value));
  if (value > 0 && line.substr(end, 3) == " / ") end += 3 + scan_value(line.substr(end + 3)).second;
  if (value == 0 && (line.substr(end, 2) == " (" || line.substr(end, 2) == " [")) ++end;
  return line.find_first_of(" \t", end);
}

Entry classify(std::string_view text) {
  static const Strings missing = {"", "-", "--", "?", "na", "n/a", "[n/a]", "#n/a", "nan", "null", "none"};
  if (text.size() > 1 && text[0] == '"' && text.back() == '"') text = trim(text.substr(1, text.size() - 2));
  // A spreadsheet's mark for a number kept as text, Markdown's emphasis, or "about".
  const std::string_view bare = text.substr(std::min(text.size(), text.find_first_not_of("'*`~")));
  const auto [value, length] = scan_value(bare, true);
  // A size may have a limit or a remark after it, and any number a remark in brackets.
  const char* const after =
      value.kind == Kind::bytes ? R"([*`]*( *$| +[^\d ]))" : R"([*`]*( *$| +\((?!.?i?[bB]\)).*\)$))";
  if (length > 0 && (length == bare.size() || matches(bare.substr(length), after))) return value;
  return {text, has(missing, lowercase(text)) ? Kind::blank : Kind::text};
}

}  // namespace

Entries cells_of(std::string_view line, char delimiter) {
  for (Entries cells;;) {
    line = delimiter == '\t' ? line.substr(std::min(line.size(), line.find_first_not_of(' '))) : trim(line);
    const std::size_t end = end_of_cell(line, delimiter);
    cells.push_back(classify(trim(line.substr(0, end))));
    if (end == std::string_view::npos) return cells;
    line.remove_prefix(end + 1);
  }
}

}  // namespace memslope
