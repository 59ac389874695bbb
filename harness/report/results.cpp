#include "report/results.h"

#include <fmt/format.h>

#include <set>

#include "record/layers.h"

namespace memslope {
namespace {

double peak_in(const Cell& cell) { return main_series(cell) != nullptr ? main_series(cell)->peak : 0; }

const Cell* typical_of(std::vector<const Cell*> repeats) {
  for (const Status bad : {Status::fail, Status::error}) {
    if (const auto found = std::ranges::find(repeats, bad, &Cell::status); found != repeats.end())
      return *found;
  }
  std::ranges::stable_sort(repeats, {}, [](const Cell* cell) { return peak_in(*cell); });
  return repeats[repeats.size() / 2];
}

std::string allocator_label(const Cell& cell, const Facts& environment) {
  if (cell.loaded && cell.loaded->name == "builtin") return "builtin";
  return cell.allocator == "glibc" ? std::string(trim("glibc " + lookup(environment, "glibc")))
                                   : cell.allocator;
}

// By environment key. Facts that people choose are named; a case's environments on one device that differ
// otherwise are numbered.
Facts setting_labels(const Record& record, const Cell& like) {
  std::map<std::string, std::set<Facts>> settings_by_label;
  Facts labels;
  for (const auto& [key, facts] : record.environments) {
    const auto is_here = [&](const Cell& cell) {
      return cell.case_id == like.case_id && cell.device == like.device && cell.environment == key;
    };
    if (std::ranges::none_of(record.cells, is_here)) continue;
    Words words;
    if (is_rehearsal(facts)) words.emplace_back(stand_in_gpu);
    for (const auto& fact : facts) {
      const auto& [name, value] = fact;
      const bool differs = std::ranges::any_of(record.environments, [&](const auto& other) {
        return lookup(other.second, fact.first) != fact.second;
      });
      if (differs && (name == "libtorch" || name == "threads")) words.push_back(join({name, value}, " "));
      if (name.starts_with("env ")) words.push_back(name.substr(4) + "=" + value);
    }
    labels[key] = join(words, ", ");
    settings_by_label[labels[key]].insert(setting_of(facts));
  }
  for (auto& [key, label] : labels) {
    const std::set<Facts>& alike = settings_by_label[label];
    const auto number = std::distance(alike.begin(), alike.find(setting_of(record.environments.at(key)))) + 1;
    if (alike.size() > 1) label += fmt::format("{}set-up {}", label.empty() ? "" : ", ", number);
  }
  return labels;
}

// The host layer that rose most before it stopped, if it accounts for much of the footprint's rise.
std::string layer_that_rose(const Cell& cell) {
  const auto rise = [](const Series& series) {
    return series.samples.empty() ? 0 : series.samples.back().y - series.samples.front().y;
  };
  std::string most;
  double highest = rise(*main_series(cell)) / 3;
  for (const auto& [name, series] : cell.series) {
    const LayerKind kind = layer_named(name).kind;
    if ((kind != LayerKind::live && kind != LayerKind::held) || series.unit != Unit::bytes ||
        name.starts_with("device") || rise(series) <= highest)
      continue;
    highest = rise(series);
    most = name;
  }
  return most;
}

std::string growth_of(const Cell& cell) {
  // The steepest layer, and the steepest live one: that is the cause where there is one.
  Words names;
  const auto live = std::ranges::find_if(
      cell.growing_layers, [](const auto& name) { return layer_named(name).kind == LayerKind::live; });
  if (live != cell.growing_layers.end()) names.push_back(*live);
  if (!cell.growing_layers.empty()) add_once(names, cell.growing_layers.front());
  if (has(cell.growing_layers, "descriptors")) add_once(names, std::string("descriptors"));
  if (names.empty()) names = {cell.series.contains("footprint") ? "footprint" : "log"};
  Words parts;
  for (const auto& name : names) {
    const Series* series = find_series(cell.series, name);
    if (series != nullptr && series->slope)
      parts.push_back(name + " +" + format_slope(series->slope->value, series->unit, cell.axis));
  }
  return parts.empty() ? "growing" : join(parts, ", ");
}

}  // namespace

Results results_of(const Record& record) {
  std::map<std::string, Facts> settings;
  const bool mixed_profiles = std::ranges::any_of(
      record.cells, [&](const Cell& cell) { return cell.profile != record.cells.front().profile; });
  Results results;
  std::map<Words, std::size_t> places;
  for (const Cell& cell : record.cells) {
    Facts& labels = settings[cell.case_id + "/" + cell.device];
    if (labels.empty()) labels = setting_labels(record, cell);
    Result result{.allocator = allocator_label(cell, record.environment_of(cell)),
                  .setting = labels.at(cell.environment),
                  .rehearsed = is_rehearsal(record.environment_of(cell))};
    if (mixed_profiles) result.setting += (result.setting.empty() ? "" : ", ") + cell.profile;
    const auto [place, added] =
        places.try_emplace({cell.id, result.allocator, result.setting}, results.size());
    if (added) results.push_back(result);
    results[place->second].repeats.push_back(&cell);
  }
  for (Result& result : results) result.typical = typical_of(result.repeats);
  return results;
}

const Series* main_series(const Cell& cell) {
  for (const char* name : {"footprint", "rss", "log"}) {
    if (const Series* series = find_series(cell.series, name)) return series;
  }
  return nullptr;
}

std::string finding_of(const Cell& cell) {
  const Series* main = main_series(cell);
  if (main == nullptr || (cell.status == Status::error && !cell.case_id.empty()))
    return cell.status == Status::skip ? "skipped" : "no result";
  if (cell.trend == Trend::growing) return growth_of(cell);
  const std::string peak = format_amount(main->peak, main->unit);
  if (!main->slope) return "peak " + peak + ", too short for a trend";
  if (cell.trend == Trend::inconclusive) return "inconclusive, peak " + peak;
  if (cell.trend == Trend::flat) return "flat, peak " + peak;
  const std::string layer = layer_that_rose(cell);
  return (layer.empty() ? "" : layer + " ") + "levels off, peak " + peak;
}

std::string verdict_of(const Results& results) {
  const auto groups = grouped(results, [](const Result& result) { return result.typical->verdict; });
  if (groups.size() == 1) return groups.front().first;
  Words parts;
  for (const auto& [verdict, alike] : groups) {
    Words allocators;
    for (const Result& result : alike) allocators.push_back(result.allocator);
    const bool is_rest = parts.size() + 1 == groups.size() && alike.size() > 2;
    parts.push_back(fmt::format("{} ({})", verdict, is_rest ? "others" : join(allocators, ", ")));
  }
  return join(parts, "; ");
}

std::string peak_of(const Result& result) {
  std::vector<double> peaks;
  for (const Cell* cell : result.repeats) {
    if (main_series(*cell) != nullptr) peaks.push_back(peak_in(*cell));
  }
  if (peaks.empty()) return "";
  const auto [lowest, highest] = std::ranges::minmax(peaks);
  std::string middle = format_amount(median(peaks));
  if (format_amount(lowest) == format_amount(highest)) return middle;
  const double scale = bytes_per(split(middle, ' ').back()).value_or(1);
  return fmt::format("{} ({} to {})", middle, format_number(lowest / scale), format_number(highest / scale));
}

std::vector<double> times_of(const Result& result, double Timing::* figure) {
  std::vector<double> seconds;
  for (const Cell* cell : result.repeats) {
    if (cell->timing && cell->timing->alone && cell->status != Status::error)
      seconds.push_back(*cell->timing.*figure);
  }
  return seconds;
}

std::string step_time_of(const Result& result, double Timing::* figure) {
  const auto seconds = times_of(result, figure);
  return seconds.empty() ? "" : format_duration(median(seconds));
}

std::string time_ratio_of(const Result& result, const Result& baseline) {
  const auto seconds = times_of(result, &Timing::step_seconds);
  const auto baseline_seconds = times_of(baseline, &Timing::step_seconds);
  if (seconds.empty() || baseline_seconds.empty()) return "";
  const double unit = median(baseline_seconds);
  const auto [fastest, slowest] = std::ranges::minmax(seconds);
  const std::string spread =
      seconds.size() > 1 ? fmt::format("{:.2f} to {:.2f}", fastest / unit, slowest / unit) : "one run";
  return fmt::format("{:.2f}× ({})", median(seconds) / unit, spread);
}

}  // namespace memslope
