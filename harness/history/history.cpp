#include "history/history.h"

namespace memslope {
namespace {

struct Visit {
  std::size_t night = 0;
  const Sighting* cell = nullptr;
};
using Visits = std::vector<Visit>;

// Where one setting ends and one other begins in the next night, the second goes on from the first.
void join_successors(std::map<std::string, Visits>& settings, std::size_t nights) {
  for (std::size_t night = 1; night < nights; ++night) {
    Strings ended;
    Strings begun;
    for (const auto& [setting, visits] : settings) {
      if (visits.back().night == night - 1) ended.push_back(setting);
      if (visits.front().night == night) begun.push_back(setting);
    }
    if (ended.size() != 1 || begun.size() != 1) continue;
    const Visits earlier = std::move(settings.extract(ended.front()).mapped());
    Visits& visits = settings.at(begun.front());
    visits.insert(visits.begin(), earlier.begin(), earlier.end());
  }
}

// By name and setting. Settings that follow one another, as at an upgrade, are one cell with a changed
// environment; those that run side by side are cells of their own.
std::map<std::pair<std::string, std::string>, Visits> visits_by_cell(const std::vector<Night>& nights) {
  std::map<std::string, std::map<std::string, Visits>> by_name;
  for (std::size_t night = 0; night < nights.size(); ++night) {
    for (const Sighting& cell : nights[night].cells)
      by_name[cell.name][cell.setting].push_back({night, &cell});
  }
  std::map<std::pair<std::string, std::string>, Visits> cells;
  for (auto& [name, settings] : by_name) {
    Visits all;
    for (const auto& [setting, visits] : settings) all.insert(all.end(), visits.begin(), visits.end());
    std::ranges::stable_sort(all, {}, &Visit::night);
    if (std::ranges::adjacent_find(all, {}, &Visit::night) == all.end()) {
      cells[{name, ""}] = std::move(all);
    } else {
      join_successors(settings, nights.size());
      for (auto& [setting, visits] : settings) cells[{name, setting}] = std::move(visits);
    }
  }
  return cells;
}

const Sensitivity& sensitivity_for(const Gauge& gauge) {
  if (gauge.figure == Figure::peak) return for_peaks;
  return has(counted_layers, gauge.layer) || gauge.unit == Unit::count ? for_counted_slopes
                                                                       : for_resident_slopes;
}

// The first release's records do not say whether a symptom showed.
bool is_a_turn(const CellState& before, const CellState& after) {
  return before.status != after.status ||
         (before.shows_symptom && after.shows_symptom && before.shows_symptom != after.shows_symptom);
}

std::vector<FactChange> changes_between(const Facts& before, const Facts& after) {
  Facts names = before;
  names.insert(after.begin(), after.end());
  std::vector<FactChange> changes;
  for (const auto& [name, value] : names) {
    if (lookup(before, name) != lookup(after, name))
      changes.push_back({name, lookup(before, name), lookup(after, name)});
  }
  return changes;
}

CellHistory follow(const Visits& visits, std::size_t latest_night) {
  std::map<std::size_t, Turn> turns;  // by visit
  std::map<Gauge, std::pair<std::vector<std::size_t>, std::vector<Level>>> gauges;
  for (std::size_t index = 0; index < visits.size(); ++index) {
    const Sighting& cell = *visits[index].cell;
    if (index > 0 && is_a_turn(visits[index - 1].cell->state, cell.state)) {
      turns[index].states = {visits[index - 1].cell->state, cell.state};
      turns[index].is_news = visits[index].night == latest_night;
    }
    for (const auto& [gauge, level] : cell.levels) {
      auto& [places, levels] = gauges[gauge];
      places.push_back(index);
      levels.push_back(level);
    }
  }

  CellHistory history;
  for (const auto& [gauge, readings] : gauges) {
    const auto& [places, levels] = readings;
    const Sensitivity& sensitivity = sensitivity_for(gauge);
    const std::vector<Shift> shifts = shifts_in(levels, sensitivity);
    if (shifts.empty()) continue;
    // A drift, or a level that must hold, is found some nights after it began.
    const auto known = shifts_in(std::span(levels).first(levels.size() - 1), sensitivity);
    if (visits[places.back()].night == latest_night && shifts.size() > known.size())
      turns[places[shifts.back().first]].is_news = true;
    for (Shift shift : shifts) {
      Turn& turn = turns[places[shift.first]];
      for (std::size_t* night : {&shift.first, &shift.last}) *night = visits[places[*night]].night;
      turn.shifts.push_back({gauge, shift});
    }
  }
  if (turns.empty()) return history;

  for (auto& [index, turn] : turns) {
    turn.night = visits[index].night;
    turn.night_before = visits[index - 1].night;
    turn.environment = changes_between(visits[index - 1].cell->facts(), visits[index].cell->facts());
    history.turns.push_back(std::move(turn));
  }
  for (const Visit& visit : visits) {
    for (const auto& [gauge, level] : visit.cell->levels)
      history.curves[gauge].push_back({static_cast<double>(visit.night), level.value});
  }
  return history;
}

}  // namespace

History history_of(const std::vector<Night>& nights) {
  History history;
  for (const Night& night : nights) history.nights.push_back(night.name());
  for (const auto& [key, visits] : visits_by_cell(nights)) {
    const auto& [name, setting] = key;
    if (visits.back().night + 2 == nights.size())
      history.missing.push_back(name + (setting.empty() ? "" : " on " + setting));
    if (visits.size() < 2) continue;
    ++history.followed;
    CellHistory cell = follow(visits, nights.size() - 1);
    if (cell.turns.empty()) continue;
    cell.id = visits.back().cell->id;
    std::tie(cell.name, cell.setting) = key;
    cell.rehearsed = is_rehearsal(*visits.back().cell->environment);
    history.cells.push_back(std::move(cell));
  }
  return history;
}

void keep_news(History& history) {
  history.only_news = true;
  for (CellHistory& cell : history.cells)
    std::erase_if(cell.turns, [](const Turn& turn) { return !turn.is_news; });
  std::erase_if(history.cells, [](const CellHistory& cell) { return cell.turns.empty(); });
}

ExitStatus exit_status_of(const History& history) {
  if (!history.cells.empty()) return ExitStatus::finding;
  const bool has_gap = history.followed == 0 || (history.only_news && !history.missing.empty());
  return has_gap ? ExitStatus::no_answer : ExitStatus::as_expected;
}

}  // namespace memslope
