// Tells columns apart by their names and units.
#include "logs/steps.h"

namespace memslope {
namespace {

const std::string used_words = "used|usage|[rpu]ss|rsz|res|resident|allocated|reserved";
const std::string thing_words =
    "pid|rank|worker|container|pod|node|host|command|cmd|name(space)?|^line|process";
const std::string traffic_words = "cores|i ?o|sent|recv|^net$|^disk|^(bytes )?read( bytes)?$";
const std::string virtual_words = "virt|virtual(?!.*used)|vms|vsz|vm (size|data|stk|exe|lib|pte)|vmalloc";
const std::string secondary_words = virtual_words + "|max|min|peak|hwm|shr|increment|delta|tot alloc|freed";

Kind kind_of(const Column& column) {
  Kind kind = Kind::text;
  for (const Entry& entry : column.entries) kind = std::max(kind, entry.kind);
  if (kind < Kind::number) return kind;
  if (has(column.name, '%') || says(column.name, "percent|pct")) return Kind::percent;
  return unit_in(column.name).kind == Kind::bytes ? Kind::bytes : kind;
}

// A capacity does not vary. Of a whole machine's figures, only what is used or left says how much is taken.
Meaning sort_of_memory(const Column& column, bool of_machine) {
  const std::string name = column.name.substr(0, column.name.find(" / "));
  const bool is_taken = says(name, used_words) || is_memory_left(column);
  const auto latest = std::span(column.entries).last(std::min(8UL, column.entries.size() - 1));
  const auto as_at_first = std::ranges::count(latest, column.entries[0].text, &Entry::text);
  if (says(name, "limit|capacity") || (says(name, "total") && !is_taken))
    return as_at_first == 0 ? Meaning::secondary : Meaning::other;
  const bool is_plain = is_taken || says(name, of_machine ? "gpu" : memory_words + "|gpu|cuda|cpu|host");
  const bool is_aside = column.kind == Kind::percent || (column.beside_table && says(name, "^[kmgt]ib"));
  const bool may_be_used = is_plain || (as_at_first < 8 && !of_machine && !column.beside_table);
  return may_be_used && !is_aside && !says(name, secondary_words) ? Meaning::in_use : Meaning::secondary;
}

// Without a telling name, a first column that only rises is the step, or else the time since 1970.
Meaning meaning_of_first(const Column& column) {
  const Entries& all = column.entries;
  const bool rises = std::ranges::adjacent_find(all, std::greater_equal(), &Entry::roughly) == all.end();
  if (rises && all[0].roughly() > 1.5e9 && all[0].roughly() < 2.2e9) return Meaning::time;
  const auto is_whole = [](auto& each) { return each.text.find_first_of(".,-") == std::string_view::npos; };
  return rises && std::ranges::all_of(all, is_whole) && !column.beside_table ? Meaning::count
                                                                             : column.meaning;
}

// It counts by one, or in even steps from the start.
bool is_counter(const Entries& all) {
  const double step = all.size() > 2 ? all[1].roughly() - all[0].roughly() : 0;
  const auto is_uneven = [&](auto& one, auto& next) { return next.roughly() - one.roughly() != step; };
  return step >= 1 && (step == 1 || all[0].roughly() <= step) &&
         std::ranges::adjacent_find(all, is_uneven) == all.end();
}

Meaning meaning_of(const Column& column, bool of_machine) {
  const std::string& name = column.name;
  if (column.kind == Kind::clock) return says(name, "eta") ? Meaning::other : Meaning::time;
  const bool is_memory = says(name, memory_words);
  if (!is_memory && says(name, traffic_words)) return Meaning::other;
  if (column.kind == Kind::bytes) return sort_of_memory(column, of_machine);
  if (says(name, is_memory ? "limit" : "limit|loss|acc\\w*|lr|rate|ppl|perplexity")) return Meaning::other;
  // A larger number under these names is a load, a size or a count of rows.
  const double most = std::min(16UL, column.entries.size() / 2);
  const auto is_small = [&](const Entry& entry) { return !entry.is_value() || entry.roughly() < most; };
  const bool is_thing = says(name, "(gpu|device)( id| index)?$|^(id|index)$")
                            ? std::ranges::all_of(column.entries, is_small)
                            : !is_memory && says(name, "(" + thing_words + ")( id)?$") && !says(name, "time");
  if (is_thing && column.kind != Kind::percent) return Meaning::thing;
  if (column.kind == Kind::text) return Meaning::other;
  if (says(name, "(" + step_words + ")$")) return Meaning::step;
  if (says(name, "epochs?$|^progress$")) return name == "progress" ? Meaning::progress : Meaning::epoch;
  if (is_memory) return sort_of_memory(column, of_machine);
  const bool has_time_unit = unit_in(name).scale > 0 || column.entries[0].scale > 0;
  if (has_time_unit || says(name, "time|timestamp|elapsed|t|ts|uptime")) return Meaning::time;
  if (says(name, "date|datetime") && may_be_days(column.entries[0].roughly())) return Meaning::time;
  const bool may_be_memory = is_memory_left(column) || says(name, used_words + "|total|virt");
  return may_be_memory && !says(name, "cpu") ? sort_of_memory(column, of_machine) : Meaning::unknown;
}

}  // namespace

bool any_says(const Columns& columns, const std::string& words) {
  return std::ranges::any_of(columns, [&](const Column& each) { return says(each.name, words); });
}

bool is_memory_left(const Column& column) {
  return says(column.name, R"(\w*free|\w*avail\w*)") && !says(column.name, used_words + "|after|before|post");
}

void give_meanings(Columns& columns) {
  const bool of_machine = any_says(columns, "buff|buffers") && any_says(columns, "free");
  for (Column& column : columns) column.kind = kind_of(column);
  const auto has_values = [](auto& each) { return each.kind != Kind::text && !each.beside_table; };
  const bool has_sizes = std::ranges::count(columns, Kind::bytes, &Column::kind) > 0;
  std::map<std::string, int> uses;
  for (Column& column : columns) {
    // In ps and top this is processor time.
    const bool is_cpu_time = column.name == "TIME+" || (column.name == "TIME" && uses.contains("PID"));
    column.meaning = is_cpu_time ? Meaning::other : meaning_of(column, of_machine);
    if (column.kind == Kind::text) continue;
    const bool leads = uses.empty() ? std::ranges::count_if(columns, has_values) > 1 : column.beside_table;
    const bool is_open = column.meaning == Meaning::unknown || says(column.name, "(after|at)$");
    if (leads && is_open && column.kind == Kind::number) column.meaning = meaning_of_first(column);
    // Beside sizes that have units, a counter is no memory for having that word early in its label.
    if (column.is_memory() && column.kind == Kind::number && has_sizes && is_counter(column.entries) &&
        says(column.name, "(" + memory_words + ")( \\w+){2}"))
      column.meaning = Meaning::secondary;
    // Every series gets a name that chooses it.
    if (column.name.empty()) column.name = std::to_string(&column - columns.data() + 1);
    if (const int use = ++uses[column.name]; use > 1) column.name += " " + std::to_string(use);
  }
}

}  // namespace memslope
