// Which series of a log are judged.
#include "logs/steps.h"

namespace memslope {
namespace {

using Choice = std::vector<const Column*>;

Choice those(Choice columns, const auto& keep) {
  std::erase_if(columns, [&](const Column* column) { return !keep(*column); });
  return columns;
}

std::string names_of(const Choice& columns) {
  Strings names;
  for (const Column* column : std::span(columns).first(std::min(12UL, columns.size())))
    names.push_back("'" + column->name + "'");
  return join(names, ", ") + (columns.size() > names.size() ? " and more" : "");
}

// "used" is better than "available", and that than "free", which also falls as the page cache fills.
bool has_better(const Column& left, const Choice& columns) {
  const char* better = says(left.name, R"(\w*free)") ? R"(used|usage|\w*avail\w*)" : "used|usage";
  const auto of_gpu = [](const Column& each) { return says(each.name, "gpu|cuda|vram|device"); };
  const auto replaces = [&](auto& each) { return of_gpu(each) == of_gpu(left) && says(each.name, better); };
  return is_memory_left(left) && !those(columns, replaces).empty();
}

// A figure that is printed once or twice, such as the model's size, is no series beside one that repeats.
Choice usual_columns(const Choice& columns, Strings& notes) {
  const auto ask = [](const std::string& why) { return InputError(why + "; choose one with --column"); };
  Choice able = those(columns, std::mem_fn(&Column::is_memory));
  if (able.empty() && std::ranges::count(columns, Kind::bytes, &Column::kind) == 0)
    able = those(columns, [](auto& each) { return each.meaning == Meaning::unknown; });
  if (able.empty()) throw ask("none of its series looks like memory in use: " + names_of(columns));
  const Choice repeated = those(able, [](auto& each) { return each.entries.size() > 2; });
  able = repeated.empty() ? Choice(able.begin(), able.begin() + std::min(12UL, able.size())) : repeated;
  const Meaning best = std::ranges::min(able, {}, &Column::meaning)->meaning;
  if (best == Meaning::unknown && able.size() > 1) throw ask("it has several series: " + names_of(able));
  const Choice alike = those(able, [&](auto& each) { return each.meaning == best; });
  const auto is_chosen = [&](auto& each) { return each.meaning == best && !has_better(each, alike); };
  const Choice rest = those(able, std::not_fn(is_chosen));
  if (!rest.empty()) notes.push_back("Not judged unless --column names it: " + names_of(rest) + ".");
  return those(alike, is_chosen);
}

}  // namespace

// --column takes a column's name or number, a part of a name, a series' title, or a part of a thing's.
Columns choose_series(Log& log) {
  const std::string& wanted = log.options.column;
  Choice all;
  for (const Column& column : log.columns) all.push_back(&column);
  all = those(all, [](auto& each) { return each.kind >= Kind::number; });
  if (all.empty()) throw InputError("it has no numbers, so there is no series for --column to choose");
  const std::string lower = lowercase(wanted);
  const auto has_part = [&](const std::string& name) { return lowercase(name).find(lower) != name.npos; };
  const auto number = [&](const Column& each) { return std::to_string(&each - log.columns.data() + 1); };
  Choice named = those(all, [&](auto& each) { return each.name == wanted; });
  if (named.empty()) named = those(all, [&](auto& each) { return number(each) == wanted; });
  if (named.empty()) named = those(all, [&](auto& each) { return lowercase(each.name) == lower; });
  if (named.empty()) named = those(all, [&](auto& each) { return has_part(each.name); });
  if (!wanted.empty() && named.size() == 1) return by_thing(*named[0], log);

  Choice columns = those(all, [&](auto& each) { return wanted.ends_with(": " + each.name); });
  if (columns.empty() && (wanted.empty() || (named.empty() && std::ranges::any_of(all, &Column::is_memory))))
    columns = usual_columns(all, log.notes);
  Columns series;
  for (const Column* column : columns) std::ranges::move(by_thing(*column, log), std::back_inserter(series));
  std::erase_if(series, [&](auto& each) { return each.title() != wanted && !has_part(each.thing + ":"); });
  const auto is_count = [&](const Column& each) {
    return !log.repeats.empty() && each.kind == Kind::bytes &&
           each.entries[0].scale + unit_in(each.name).scale == 0;
  };
  if (std::erase_if(series, is_count) > 0) log.notes.emplace_back("Rows that are no sizes are left out.");
  if (!series.empty()) return series;
  throw InputError(fmt::format("--column '{}' matches {} of the series; they are {}", wanted,
                               named.empty() ? "none" : "several", names_of(all)));
}

}  // namespace memslope
