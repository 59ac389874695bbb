// Rows of different things are different series.
#include "logs/steps.h"

namespace memslope {
namespace {

Strings texts_beside(const Column& column, const Column& key) {
  Strings texts;
  for (const Entry& entry : column.entries) {
    const Entry* cell = entry_up_to(key.entries, entry.line);
    const bool is_heading = key.meaning <= Meaning::time || (key.beside_table && !column.beside_table);
    const bool applies = cell != nullptr && (cell->line == entry.line || is_heading);
    texts.emplace_back(applies ? cell->text.substr(0, cell->text.find_last_not_of(':') + 1) : "");
  }
  return texts;
}

// Whether a few texts keep changing, and a value is much closer to the last with its text than to the last.
bool explains_jumps(const Strings& texts, const Entries& entries) {
  const auto size = [&](std::size_t at) { return entries[at].roughly() * std::max(entries[at].scale, 1.0); };
  std::map<std::string_view, double> last_of;
  double within = 0;
  double pooled = 0;
  std::size_t changes = 0;
  const std::size_t rows = std::min(texts.size(), 5000UL);
  for (std::size_t at = 1; at < rows; ++at) {
    const double value = size(at);
    within += std::abs(value - std::exchange(last_of.try_emplace(texts[at], value).first->second, value));
    pooled += std::abs(value - size(at - 1));
    changes += texts[at] == texts[at - 1] ? 0 : 1;
  }
  return std::pow(last_of.size() + 1, 2) <= rows && 3 * changes > rows && 4 * within < pooled;
}

// In a reprinted table. Its first column is the empty one before the first bar.
bool labels_rows(const Column& key, const Log& log) {
  return !log.repeats.empty() &&
         (key.meaning == Meaning::thing || (&key == &log.columns[1] && key.kind == Kind::text));
}

// If some label comes once in each printing, rows that share a label are told apart by their order.
void number_shared_labels(Strings& things, const Entries& entries, const Log& log) {
  if (log.repeats.empty()) return;
  std::map<std::pair<const Entry*, std::string>, int> uses;
  std::set<std::string> shared;
  Strings numbered = things;
  for (std::size_t at = 0; at < things.size(); ++at) {
    const int use = ++uses[{entry_up_to(log.repeats, entries[at].line), things[at]}];
    if (use > 1) numbered[at] = *shared.insert(things[at]).first + " #" + std::to_string(use);
  }
  if (shared.size() < std::set(things.begin(), things.end()).size()) things = numbered;
}

Columns parted(const Column& column, const Strings& things) {
  Columns parts;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t at = 0; at < things.size(); ++at) {
    const auto [place, added] = places.try_emplace(trim(things[at]), parts.size());
    if (added) parts.push_back({column.name, {}, column.kind, column.meaning, std::string(place->first)});
    parts[place->second].entries.push_back(column.entries[at]);
  }
  return parts;
}

}  // namespace

// A column parts things if it explains the jumps. Its name is enough, unless each row is a new moment.
Columns by_thing(const Column& column, const Log& log) {
  const auto kinds_of = [](const Strings& all) { return std::set(all.begin(), all.end()).size(); };
  const Column& axis = *std::ranges::min_element(log.columns, {}, &Column::meaning);
  const bool has_axis = axis.meaning <= Meaning::time;
  const bool moves_on = has_axis && kinds_of(texts_beside(column, axis)) == column.entries.size();
  Strings things(column.entries.size());
  for (const Column& key : log.columns) {
    const auto title = key.kind == Kind::text || std::isdigit(key.name[0]) != 0 ? " " : " " + key.name + " ";
    const bool is_named = key.meaning == Meaning::thing;
    const bool is_label = !moves_on && labels_rows(key, log);
    const bool may_explain_jumps = title == " " && key.kind <= Kind::number && things[0].empty();
    if (&key == &column || !(is_named || is_label || may_explain_jumps)) continue;
    const Strings texts = texts_beside(column, key);
    const bool is_sure = axis.meaning != Meaning::step && says(key.name, "pid|process|index|^rank|container");
    const bool by_name =
        is_label || (is_named && (is_sure || (has_axis ? !moves_on : log.delimiter == blanks)));
    if (by_name ? kinds_of(texts) < 2 : !explains_jumps(texts, column.entries)) continue;
    for (std::size_t at = 0; at < texts.size(); ++at) things[at] += title + texts[at];
  }
  number_shared_labels(things, column.entries, log);
  // Rows that share their steps, or are those of nvidia-smi or ps, may take turns under no name.
  const bool is_whole_size = column.kind == Kind::bytes && !has(column.entries[0].text, '.');
  const bool is_listed = matches(column.name, is_whole_size ? R"(memory\.|[^a-z]+$)" : R"(memory\.|RSS$)");
  const bool may_take_turns = moves_on ? is_listed && axis.meaning == Meaning::time : has_axis || is_listed;
  for (std::size_t turns = 2; turns <= 8 && may_take_turns && things[0].empty(); ++turns) {
    Strings texts;
    for (std::size_t at = 0; at < things.size(); ++at)
      texts.push_back(fmt::format("turn {}", at % turns + 1));
    if (explains_jumps(texts, column.entries)) things = texts;
  }
  return parted(column, things);
}

}  // namespace memslope
