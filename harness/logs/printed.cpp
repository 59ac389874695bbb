// In printed lines a value is named by the words before it, and by a word like "used" that ends its phrase.
#include "logs/steps.h"

namespace memslope {
namespace {

const std::string closing_words =
    R"( (total|used|free|avail|allocated|reserved|cached|buff)[A-Za-z /]*(?=[,;.)|]|$))";
const std::string counts = "(" + step_words + "|epoch)$";

bool in_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// The last four words, without punctuation: "RAM used" from ": RAM used ".
std::string label_from(std::string text) {
  if (std::ranges::none_of(text, in_word)) return "";
  std::ranges::replace_if(text, [](char letter) { return !in_word(letter) && letter != '.'; }, ' ');
  Lines words = split(text, ' ');
  std::erase_if(words, [](auto word) { return word.find_first_not_of('.') == std::string_view::npos; });
  return join(Strings(words.end() - std::min<std::ptrdiff_t>(std::ssize(words), 4), words.end()), " ");
}

// tqdm writes "elapsed<remaining".
std::string name_of_clock(const std::string& label, std::string_view before, std::string_view after) {
  if (before == "<" || label.ends_with("eta") || label.ends_with("remaining")) return "eta";
  return after.starts_with('<') || label.ends_with("elapsed") ? "elapsed" : "time";
}

std::vector<std::pair<std::string, Entry>> values_in(std::string_view line) {
  std::vector<std::pair<std::string, Entry>> values;
  std::string heading;  // of a list such as "Mem: 812 MiB used, 200 MiB free"
  for (std::size_t at = 0, start = 0; at < line.size(); ++at) {
    if (line[at] < '+' || line[at] > '9') continue;  // no sign, point or digit
    // A digit inside a word, as in "gpu0" or "cuda:0", belongs to the label.
    if (at > start && (in_word(line[at - 1]) || line.substr(0, at).ends_with("cuda:"))) continue;
    const std::string before(trim(line.substr(start, at - start)));
    const std::string_view rest = line.substr(at);
    auto [value, length] = scan_value(rest, before.ends_with(':') || before.ends_with('='));
    if (has(value.text, ' ') && value.kind != Kind::bytes) std::tie(value, length) = scan_value(rest);
    if (length == 0) continue;
    const std::string_view after = rest.substr(length);
    std::string label = label_from(before);
    if (std::string closing; value.kind == Kind::clock) {
      label = name_of_clock(lowercase(label), before, after);
    } else if (after.starts_with(' ') && matches(after, closing_words, &closing) && !says(label, counts)) {
      if (!label.empty()) heading = label;
      label = trim(heading + closing);
      length += closing.length();
    } else if (!values.empty() && (before == "/" || before == "of" || before == "out of")) {
      auto& [name, part] = values.back();  // in "812/16000 MiB" the unit is both numbers'
      if (part.kind == Kind::number && value.scale > 0) part = {part.text, value.kind, 0, value.scale};
      if (part.kind == Kind::number && name.empty()) name = "progress";
      label = "limit of " + name;
    }
    values.emplace_back(label, value);
    start = at + length;
    at = start - 1;
  }
  return values;
}

}  // namespace

Columns read_printed_lines(const Lines& lines) {
  const boost::regex numbered_thing(R"(\b(rank|gpu|cuda:|worker|node)_?\d+\b)", boost::regex::icase);
  Columns columns;
  Column things{.name = "rank"};
  std::map<std::string, std::size_t> places;
  for (unsigned line = 1; line <= lines.size(); ++line) {
    const std::string_view text = lines[line - 1];
    std::map<std::string, int> seen;
    for (auto& [label, value] : values_in(text)) {
      if (const int uses = ++seen[label]; uses > 1) label += " " + std::to_string(uses);
      // Under one label, a bare number may be a size whose unit was left out.
      const Kind kind = value.kind == Kind::bytes && !label.empty() ? Kind::number : value.kind;
      const auto [place, added] = places.try_emplace(label + static_cast<char>(kind), columns.size());
      if (added) columns.push_back({label.starts_with(' ') ? "" : label});
      columns[place->second].entries.push_back({value.text, value.kind, line, value.scale});
    }
    if (boost::cmatch thing; boost::regex_search(text.begin(), text.end(), thing, numbered_thing))
      things.entries.push_back({{thing[0].first, thing[0].second}, Kind::text, line});
  }
  columns.push_back(things);
  return columns;
}

}  // namespace memslope
