// Tells columns apart by their names and units.
#include "logs/steps.h"

namespace memslope {
namespace {

const std::string used_words = "used|usage|[rpu]ss|res|resident|allocated|reserved";
const std::string thing_words = "(pid|rank|worker|container|pod|node|host|process|command|cmd|name)$|^line$";
const std::string other_words = "loss|acc|accuracy|lr|rate|ppl|perplexity|cores|net|io|i o|disk";
const std::string secondary_words = "max|peak|hwm|virt|virtual|vms|vsz|vm size|vmalloc|shr|increment|delta";

Kind kind_of(const Column& column) {
  const Kind kind = std::ranges::max(column.entries, {}, &Entry::kind).kind;
  if (kind < Kind::number) return std::max(kind, Kind::text);
  if (has(column.name, '%') || says(column.name, "percent|pct")) return Kind::percent;
  return unit_in(column.name).kind == Kind::bytes ? Kind::bytes : kind;
}

// A capacity does not vary. Of a whole machine's figures, only what is used or left says how much is taken.
Meaning sort_of_memory(const Column& column, bool of_machine) {
  const std::string name = column.name.substr(0, column.name.find(" / "));
  const bool is_taken = says(name, used_words) || is_memory_left(column);
  const auto change = std::ranges::adjacent_find(column.entries, std::not_equal_to(), &Entry::text);
  if (says(name, "limit|capacity") || (says(name, "total") && !is_taken))
    return change == column.entries.end() ? Meaning::other : Meaning::secondary;
  const bool is_aside = column.kind == Kind::percent || column.beside_table || (of_machine && !is_taken);
  return is_aside || says(name, secondary_words) ? Meaning::secondary : Meaning::in_use;
}

// Without a telling name, a first column that only rises is the step, or else the time since 1970.
Meaning meaning_of_first(const Entries& entries) {
  const auto digits = [](const Entry& entry) { return entry.text.find_first_not_of("0123456789"); };
  const auto order = [&](const Entry& each) {
    return std::pair(each.text.substr(0, digits(each)).size(), each.text);
  };
  if (std::ranges::adjacent_find(entries, std::greater_equal(), order) != entries.end())
    return Meaning::unknown;
  if (order(entries[0]).first == 10 && entries[0].text > "15" && entries[0].text < "22") return Meaning::time;
  return digits(std::ranges::min(entries, {}, digits)) == std::string_view::npos ? Meaning::step
                                                                                 : Meaning::unknown;
}

Meaning meaning_of(const Column& column, bool of_machine) {
  const std::string& name = column.name;
  if (column.kind == Kind::clock) return says(name, "eta") ? Meaning::other : Meaning::time;
  const bool is_memory = says(name, memory_words);
  if (!is_memory && says(name, other_words)) return Meaning::other;
  if (column.kind == Kind::bytes) return sort_of_memory(column, of_machine);
  if (says(name, "limit")) return Meaning::other;
  // A larger number under these names is a load, a size or a count of rows.
  const auto is_small = [](const Entry& entry) {
    return !entry.is_value() || std::atoi(entry.text.data()) < 16;
  };
  const bool numbers_things = says(name, "(gpu|device|id)$|^(gpu )?index$") && column.entries.size() > 15 &&
                              std::ranges::all_of(column.entries, is_small);
  if (!is_memory && column.kind != Kind::percent && (numbers_things || says(name, thing_words)))
    return Meaning::thing;
  if (column.kind == Kind::text) return Meaning::other;
  if (says(name, "(" + step_words + ")$")) return Meaning::step;
  if (says(name, "epochs?$|^progress$")) return name == "progress" ? Meaning::progress : Meaning::epoch;
  if (is_memory) return sort_of_memory(column, of_machine);
  if (unit_in(name).scale > 0 || column.entries[0].scale > 0 ||
      says(name, "time|timestamp|elapsed|t|ts|uptime"))
    return Meaning::time;
  const bool may_be_memory = is_memory_left(column) || says(name, used_words + "|total|virt");
  return may_be_memory && !says(name, "cpu") ? sort_of_memory(column, of_machine) : Meaning::unknown;
}

}  // namespace

bool is_memory_left(const Column& column) {
  return says(column.name, R"((?<!after )(?<!before )(\w*free|\w*avail\w*|unused))") &&
         !says(column.name, used_words);
}

void give_meanings(Columns& columns) {
  const bool of_machine =
      std::ranges::any_of(columns, [](auto& each) { return says(each.name, "buff(ers)?"); });
  std::map<std::string, int> uses;
  for (Column& column : columns) {
    column.kind = kind_of(column);
    // In ps and top this is processor time.
    const bool is_cpu_time = column.name == "TIME+" || (column.name == "TIME" && uses.contains("PID"));
    column.meaning = is_cpu_time ? Meaning::other : meaning_of(column, of_machine);
    if (column.kind == Kind::text) continue;
    const bool is_first =
        (uses.empty() && &column != &columns.back()) || (column.beside_table && column.name.empty());
    if (column.meaning == Meaning::unknown && is_first) column.meaning = meaning_of_first(column.entries);
    // Every series gets a name that chooses it.
    if (column.name.empty()) column.name = std::to_string(&column - columns.data() + 1);
    if (const int use = ++uses[column.name]; use > 1) column.name += " " + std::to_string(use);
  }
}

}  // namespace memslope
