#include "history/night.h"

#include <atomic>
#include <future>
#include <numeric>
#include <set>

#include "mask/mask.h"
#include "record/json.h"
#include "record/matching.h"

namespace memslope {
namespace {

std::optional<std::pair<Gauge, Level>> reading_of(Layer layer, const Series& series, Axis axis) {
  const LayerKind kind = traits_of(layer).kind;
  if (kind == LayerKind::total) return {{{layer, Figure::peak, series.unit, axis}, {.value = series.peak}}};
  if ((kind != LayerKind::live && layer != Layer::log) || !series.slope) return std::nullopt;
  constexpr double errors_in_an_interval = 4;
  return {{{layer, Figure::slope, series.unit, axis},
           {.value = series.slope->value,
            .doubt = (series.slope->high - series.slope->low) / errors_in_an_interval,
            .too_small = series.detectable_slope,
            .matters = series.trend == Trend::growing}}};
}

// For each gauge, that of the median repeat.
std::vector<std::pair<Gauge, Level>> levels_of(const Repeats& repeats) {
  std::map<Gauge, std::vector<Level>> all;
  for (const Result* run : measured(repeats)) {
    const Observation& observed = run->observed;
    for (const auto& [layer, series] : observed.series) {
      if (const auto reading = reading_of(layer, series, observed.axis))
        all[reading->first].push_back(reading->second);
    }
  }
  std::vector<std::pair<Gauge, Level>> levels;
  levels.reserve(all.size());
  for (auto& [gauge, each] : all) {
    std::ranges::sort(each, {}, &Level::value);
    Level& level = levels.emplace_back(gauge, each[each.size() / 2]).second;
    level.value = std::midpoint(level.value, each[(each.size() - 1) / 2].value);
  }
  return levels;
}

CellState state_of(const Repeats& repeats) {
  const auto badness = [](const Result* run) {
    return std::pair(run->judged.status == Status::fail, run->judged.status == Status::error);
  };
  const Judgement& judged = std::ranges::max(repeats, {}, badness)->judged;
  // Where the manifest allows either outcome, neither is news.
  if (judged.verdict == Verdict::not_judged) return {.verdict = judged.verdict};
  return {judged.status, judged.shows_symptom, judged.verdict};
}

// A folder stands for its results.json, or else for all its JSON files.
std::vector<Path> records_in(const std::vector<Path>& paths) {
  std::vector<Path> files;
  for (const Path& path : paths) {
    std::set<Path> inside;
    if (std::error_code ignored; !exists(path / "results.json", ignored)) {
      for (const auto& entry : std::filesystem::directory_iterator(path, ignored)) {
        if (entry.path().extension() == ".json") inside.insert(entry.path());
      }
    }
    if (inside.empty()) files.push_back(path);
    files.insert(files.end(), inside.begin(), inside.end());
  }
  return files;
}

bool is_the_same(const Night& one, const Night& other) {
  const auto figures = [](const Sighting& cell) {
    return std::tie(cell.name, cell.setting, cell.state.status, cell.levels);
  };
  return !one.started.empty() && one.started == other.started &&
         std::ranges::equal(one.cells, other.cells, {}, figures, figures);
}

}  // namespace

Facts Sighting::facts() const {
  Facts all = *environment;
  all.insert({{"allocator", loaded}, {"build of the case", build}, {"command", command}});
  return all;
}

Night night_of(const Record& record) {
  std::map<std::string, std::pair<std::string, std::shared_ptr<const Facts>>> environments;
  for (const auto& [key, facts] : record.environments)
    environments[key] = {setting_label(facts), std::make_shared<const Facts>(facts)};
  std::map<std::pair<std::string, std::string>, Repeats> cells;
  for (const Result& cell : record.cells) {
    if (cell.judged.status != Status::skip || cell.judged.verdict == Verdict::not_judged)
      cells[{name_for(record, cell), environments.at(cell.environment).first}].push_back(&cell);
  }

  Night night{.started = record.started};
  night.cells.reserve(cells.size());
  for (const auto& [key, repeats] : cells) {
    const Result& first = *repeats.front();
    const auto& loaded = first.observed.loaded;
    const auto* run = std::get_if<WatchedRun>(&first.subject);
    night.cells.push_back({.id = first.id,
                           .name = key.first,
                           .setting = key.second,
                           .state = state_of(repeats),
                           .levels = levels_of(repeats),
                           .environment = environments.at(first.environment).second,
                           .loaded = loaded ? std::string(trim(loaded->name + " " + loaded->version)) : "",
                           .build = first.observed.build,
                           .command = run != nullptr ? run->command : ""});
  }
  return night;
}

std::vector<Night> read_nights(const std::vector<Path>& paths, int threads) {
  const std::vector<Path> files = records_in(paths);
  std::vector<Night> nights(files.size());
  std::atomic<std::size_t> next = 0;
  const auto read_some = [&] {
    for (std::size_t index = next++; index < files.size(); index = next++) {
      nights[index] = night_of(masked(read_record_without_id(files[index])));
      nights[index].file = files[index];
    }
  };
  constexpr int most_threads = 4;  // each holds a whole record
  std::vector<std::future<void>> readers(static_cast<std::size_t>(std::min(threads, most_threads)));
  for (auto& reader : readers) reader = std::async(std::launch::async, read_some);
  for (auto& reader : readers) reader.get();

  std::ranges::stable_sort(nights, {}, &Night::started);
  nights.erase(std::ranges::unique(nights, is_the_same).begin(), nights.end());
  return nights;
}

}  // namespace memslope
