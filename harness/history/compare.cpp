#include "history/compare.h"

#include <set>

#include "base/names.h"

namespace memslope {
namespace {

// What the repeats of a cell say about one figure: its median, and the range that they and their intervals
// span.
struct Spread : Interval {
  bool growing = false;
  double detectable = 0;
};

std::optional<Spread> spread_of(const Repeats& cells, Layer layer, bool of_peak) {
  Spread spread{{0, unlimited, -unlimited}, true};
  std::vector<double> values;
  for (const Result* cell : cells) {
    const Series* series = cell->observed.find(layer);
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
  CellChange change;
  std::vector<FigureChange> better;
  const Observation& latest = after.front()->observed;
  for (const auto& [layer, series] : latest.series) {
    const bool of_peak = traits_of(layer).kind == LayerKind::total;
    if (!of_peak && traits_of(layer).kind != LayerKind::live && layer != Layer::log) continue;
    const auto old = spread_of(before, layer, of_peak);
    const auto current = spread_of(after, layer, of_peak);
    if (!old || !current || (!of_peak && before.front()->observed.axis != latest.axis)) continue;
    const FigureChange figure{
        layer, of_peak ? Figure::peak : Figure::slope, old->value, current->value, series.unit, latest.axis};
    const auto exceeds = of_peak ? higher : steeper;
    if (exceeds(*current, *old)) change.figures.push_back(figure);
    if (exceeds(*old, *current)) better.push_back(figure);
  }
  if (!better.empty()) change.change = Change::improved;
  if (!change.figures.empty()) change.change = Change::regressed;
  change.figures.insert(change.figures.end(), better.begin(), better.end());
  return change;
}

CellChange compare_cell(const Repeats& all_before, const Repeats& all_after) {
  if (all_before.empty()) return {.change = Change::added};
  if (all_after.empty()) return {.change = Change::missing};
  const Repeats before = measured(all_before);
  const Repeats after = measured(all_after);
  if (before.empty() || after.empty()) {
    return {.change = Change::not_measured,
            .witness = after.empty() ? all_after.front() : all_before.front(),
            .witness_is_old = !after.empty(),
            .skipped_in_both = all_before.front()->judged.status == Status::skip &&
                               all_after.front()->judged.status == Status::skip};
  }
  const auto failed = [](const Result* cell) { return cell->judged.status == Status::fail; };
  const auto gone = [](const Result* cell) { return cell->judged.verdict == Verdict::no_longer_reproduces; };
  CellChange change = compare_figures(before, after);
  if (std::ranges::none_of(before, failed) && std::ranges::all_of(after, failed)) {
    change.change = std::ranges::all_of(after, gone) ? Change::no_longer_reproduces : Change::regressed;
    change.witness = after.front();
  } else if (std::ranges::all_of(before, failed) && std::ranges::none_of(after, failed)) {
    change.change = std::ranges::all_of(before, gone) ? Change::regressed : Change::improved;
    change.witness = before.front();
    change.witness_is_old = true;
  }
  return change;
}

std::set<std::string> cells_in_several_settings(const Record& before, const Record& after) {
  std::set<std::string> names;
  for (const Record* record : {&before, &after}) {
    std::map<std::string, std::string> first_setting;
    for (const Result& cell : record->cells) {
      const std::string setting = setting_label(record->environment_of(cell));
      const std::string name = name_for(*record, cell);
      if (first_setting.try_emplace(name, setting).first->second != setting) names.insert(name);
    }
  }
  return names;
}

std::map<std::string, std::set<std::string>> facts_of(const Record& record) {
  std::map<std::string, std::set<std::string>> facts;
  for (const Result& cell : record.cells) {
    for (const auto& [name, value] : record.environment_of(cell)) facts[name].insert(value);
    if (const auto& loaded = cell.observed.loaded; loaded && !loaded->version.empty())
      facts[loaded->name].insert(loaded->version);
  }
  return facts;
}

}  // namespace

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

Difference compare(const Record& before, const Record& after) {
  const auto ambiguous = cells_in_several_settings(before, after);
  const auto key_of = [&](const Record& record, const Result& cell) {
    const std::string name = name_for(record, cell);
    return name + (ambiguous.contains(name) ? " on " + setting_label(record.environment_of(cell)) : "");
  };
  std::map<std::string, std::pair<Repeats, Repeats>> pairs;
  for (const Result& cell : before.cells) pairs[key_of(before, cell)].first.push_back(&cell);
  for (const Result& cell : after.cells) pairs[key_of(after, cell)].second.push_back(&cell);

  Difference difference{.environment = compare_environments(before, after)};
  difference.rehearsed = has_rehearsal(before) || has_rehearsal(after);
  for (const auto& [key, pair] : pairs)
    difference.cells.emplace_back(compare_cell(pair.first, pair.second)).cell = key;
  std::ranges::stable_sort(difference.cells, {}, &CellChange::change);
  return difference;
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
