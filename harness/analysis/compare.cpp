#include "analysis/compare.h"

#include <fmt/format.h>

#include <set>

#include "record/layers.h"

namespace memslope {
namespace {

using Repeats = std::vector<const Cell*>;

// What the repeats of a cell say about one figure: its median, and the range that they and their intervals
// span.
struct Spread : Interval {
  bool growing = false;
  double detectable = 0;
};

std::optional<Spread> spread_of(const Repeats& cells, const std::string& name, bool of_peak) {
  Spread spread{{0, unlimited, -unlimited}, true};
  std::vector<double> values;
  for (const Cell* cell : cells) {
    const Series* series = find_series(cell->series, name);
    if (series == nullptr || (!of_peak && !series->slope)) return std::nullopt;
    const Interval figure =
        of_peak ? Interval{series->peak, series->peak, series->peak} : series->slope.value_or(Interval());
    values.push_back(figure.value);
    spread.low = std::min(spread.low, figure.low);
    spread.high = std::max(spread.high, figure.high);
    spread.growing = spread.growing && series->trend == Trend::growing;
    spread.detectable = std::max(spread.detectable, series->detectable_slope);
  }
  spread.value = median(values);
  return spread;
}

bool steeper(const Spread& one, const Spread& other) {
  return one.growing && one.low > other.high && one.value > least_slope_ratio * other.value &&
         one.value - other.value > std::max(one.detectable, other.detectable);
}

bool higher(const Spread& one, const Spread& other) {
  return one.low > other.high && one.value > least_peak_ratio * other.value &&
         one.value - other.value > least_peak_difference;
}

CellChange compare_figures(const Repeats& before, const Repeats& after) {
  Words worse;
  Words better;
  for (const auto& [name, series] : after.front()->series) {
    const bool of_peak = layer_named(name).kind == LayerKind::total;
    if (!of_peak && layer_named(name).kind != LayerKind::live && name != "log") continue;
    const auto old = spread_of(before, name, of_peak);
    const auto current = spread_of(after, name, of_peak);
    if (!old || !current || (!of_peak && before.front()->axis != after.front()->axis)) continue;
    const auto format = [&](double value) {
      return of_peak ? format_amount(value) : format_slope(value, series.unit, after.front()->axis);
    };
    const auto text = fmt::format("{} {}: {} to {}", name, of_peak ? "peak" : "slope", format(old->value),
                                  format(current->value));
    const auto exceeds = of_peak ? higher : steeper;
    if (exceeds(*current, *old)) worse.push_back(text);
    if (exceeds(*old, *current)) better.push_back(text);
  }
  CellChange change;
  if (!better.empty()) change.change = Change::improved;
  if (!worse.empty()) change.change = Change::regressed;
  worse.insert(worse.end(), better.begin(), better.end());
  change.detail = join(worse, "; ");
  return change;
}

Repeats measured(Repeats cells) {
  std::erase_if(cells, [](const Cell* cell) {
    return (cell->status == Status::skip && cell->verdict != verdicts::not_judged) ||
           cell->status == Status::error || cell->verdict == verdicts::not_measured;
  });
  return cells;
}

CellChange compare_cell(const Repeats& all_before, const Repeats& all_after) {
  if (all_before.empty()) return {.change = Change::added};
  if (all_after.empty()) return {.change = Change::missing};
  const Repeats before = measured(all_before);
  const Repeats after = measured(all_after);
  if (before.empty() || after.empty()) {
    return {
        .change = Change::not_measured,
        .detail = after.empty() ? "new: " + all_after.front()->reason : "old: " + all_before.front()->reason,
        .skipped_in_both =
            all_before.front()->status == Status::skip && all_after.front()->status == Status::skip};
  }
  const auto all = [](const Repeats& cells, auto field, const auto& value) {
    return std::ranges::all_of(cells, [&](const Cell* cell) { return cell->*field == value; });
  };
  const auto held = [](const Repeats& cells) {
    return std::ranges::find(cells, Status::fail, &Cell::status) == cells.end();
  };
  CellChange change = compare_figures(before, after);
  const auto overrule = [&](Change verdict, const Cell& failing) {
    change = {.change = verdict, .detail = change.detail.empty() ? failing.reason : change.detail};
  };
  if (held(before) && all(after, &Cell::status, Status::fail)) {
    overrule(all(after, &Cell::verdict, verdicts::no_longer_reproduces) ? Change::no_longer_reproduces
                                                                        : Change::regressed,
             *after.front());
  } else if (all(before, &Cell::status, Status::fail) && held(after)) {
    overrule(
        all(before, &Cell::verdict, verdicts::no_longer_reproduces) ? Change::regressed : Change::improved,
        *before.front());
  }
  return change;
}

// What tells a record's environments apart when it holds one cell several times.
std::string setting_label(const Facts& environment) {
  Words words = {"libtorch " + lookup(environment, "libtorch")};
  for (const auto& [name, value] : environment) {
    if (name.starts_with("env ")) words.push_back(name.substr(4) + "=" + value);
    if ((name == "threads" && value != "1") || (name == "pinned" && value == "cuda"))
      words.push_back(join({name, value}, " "));
  }
  return join(words, ", ");
}

// A rehearsed cell is never another run of a GPU's.
std::string name_for(const Record& record, const Cell& cell) {
  return cell.id + (cell.profile == "full" ? " (full)" : "") +
         (is_rehearsal(record.environment_of(cell)) ? " (stand-in)" : "");
}

std::set<std::string> cells_in_several_settings(const Record& before, const Record& after) {
  std::set<std::string> names;
  for (const Record* record : {&before, &after}) {
    std::map<std::string, std::string> first_setting;
    for (const Cell& cell : record->cells) {
      const std::string setting = setting_label(record->environment_of(cell));
      const std::string name = name_for(*record, cell);
      if (first_setting.try_emplace(name, setting).first->second != setting) names.insert(name);
    }
  }
  return names;
}

std::map<std::string, std::set<std::string>> facts_of(const Record& record) {
  std::map<std::string, std::set<std::string>> facts;
  for (const Cell& cell : record.cells) {
    for (const auto& [name, value] : record.environment_of(cell)) facts[name].insert(value);
    if (cell.loaded && !cell.loaded->version.empty()) facts[cell.loaded->name].insert(cell.loaded->version);
  }
  return facts;
}

std::vector<FactChange> compare_environments(const Record& before, const Record& after) {
  auto old = facts_of(before);
  auto current = facts_of(after);
  for (const auto& [name, values] : current) old.try_emplace(name);
  const auto listed = [](const std::set<std::string>& values) {
    return join({values.begin(), values.end()}, ", ");
  };
  std::vector<FactChange> changes;
  for (const auto& [name, values] : old) {
    if (values != current[name]) changes.push_back({name, listed(values), listed(current[name])});
  }
  return changes;
}

}  // namespace

Difference compare(const Record& before, const Record& after) {
  const auto ambiguous = cells_in_several_settings(before, after);
  const auto key_of = [&](const Record& record, const Cell& cell) {
    const std::string name = name_for(record, cell);
    return name + (ambiguous.contains(name) ? " on " + setting_label(record.environment_of(cell)) : "");
  };
  std::map<std::string, std::pair<Repeats, Repeats>> pairs;
  for (const Cell& cell : before.cells) pairs[key_of(before, cell)].first.push_back(&cell);
  for (const Cell& cell : after.cells) pairs[key_of(after, cell)].second.push_back(&cell);

  Difference difference{.environment = compare_environments(before, after)};
  difference.rehearsed = has_rehearsal(before) || has_rehearsal(after);
  for (const auto& [key, pair] : pairs)
    difference.cells.emplace_back(compare_cell(pair.first, pair.second)).cell = key;
  std::ranges::stable_sort(difference.cells, {}, &CellChange::change);
  return difference;
}

const char* name_of(Change change) {
  constexpr std::array names = {
      verdicts::no_longer_reproduces, "regressed", "improved", "new", "missing", "not measured", "unchanged"};
  return names.at(static_cast<std::size_t>(change));
}

ExitStatus exit_status_of(const Difference& difference) {
  bool compared = false;
  bool unanswered = false;
  for (const CellChange& cell : difference.cells) {
    if (cell.change < Change::not_measured) return ExitStatus::finding;
    compared = compared || cell.change == Change::unchanged;
    unanswered = unanswered || (cell.change == Change::not_measured && !cell.skipped_in_both);
  }
  return compared && !unanswered ? ExitStatus::as_expected : ExitStatus::no_answer;
}

}  // namespace memslope
