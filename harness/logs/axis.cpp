// Finds the step or the time that a series' values belong to.
#include "logs/steps.h"

namespace memslope {
namespace {

Numbers positions_in(const Column& axis, const Entries& entries, const Log& log, Strings& notes) {
  if (axis.kind == Kind::clock) return read_clocks(axis.name, entries, notes);
  double named = axis.meaning == Meaning::time ? unit_in(axis.name).scale : 1;
  Numbers positions = read_numbers(entries, log, axis.meaning == Meaning::time ? 0 : 1, notes);
  const auto [first, last] = std::ranges::minmax(positions);
  const bool may_be_time_of_day = first > 0 && last < 1 && positions.size() >= fewest_samples;
  if (named + entries[0].scale == 0 && (may_be_time_of_day || (may_be_days(first) && may_be_days(last))) &&
      !says(axis.name, "elapsed|uptime")) {
    if (!says(axis.name,
              last - first < positions.size() - 1 && last > 1 ? "timestamp|date|datetime" : "date|datetime"))
      throw InputError(fmt::format(
          "'{0}' may be seconds or a spreadsheet's days; call it '{0} (s)' or '{0} (days)'", axis.name));
    notes.emplace_back("Its numbers are read as a spreadsheet's days.");
    named = one_day;
  }
  for (std::size_t at = 0; double& value : positions) {
    const double since_1970 = value > 1e17 ? 1e-9 : value > 1e14 ? 1e-6 : value > 1e11 ? 1e-3 : 1;
    const double own = entries[at++].scale;
    value *= own > 0 ? own : named > 0 ? named : since_1970;
  }
  return positions;
}

// A newest-first log is turned round. False if the axis does not rise.
bool put_in_order(Points& points, bool may_restart, Strings& notes) {
  if (std::ranges::is_sorted(points, std::greater(), &Point::x)) std::ranges::reverse(points);
  const Points written = std::exchange(points, {});
  std::size_t restarts = 0;
  for (double offset = 0; const auto [x, y] : written) {
    if (!points.empty() && x + offset < points.back().x) {
      if (!may_restart || points.size() < 2 || ++restarts > written.size() / 3) return false;
      offset = 2 * points.back().x - points[points.size() - 2].x - x;
    }
    if (!points.empty() && x + offset == points.back().x) points.pop_back();
    points.push_back({x + offset, y});
  }
  if (restarts > 0) notes.emplace_back("Where the count starts again, it is carried on.");
  if (points.size() < written.size()) notes.emplace_back("Of several values at one place, the last is used.");
  return points.size() >= std::min(fewest_samples, written.size());
}

// A value belongs to the axis's entry on its own line, or else to the last one before it.
bool place_along(const Column& axis, const Column& column, const Log& log, LogSeries& series) {
  Entries entries;
  Points points;
  for (std::size_t at = 0; at < column.entries.size(); ++at) {
    const Entry* entry = entry_up_to(axis.entries, column.entries[at].line);
    if (entry == nullptr || !entry->is_value() || entry->is_number() == (axis.kind == Kind::clock)) continue;
    entries.push_back(*entry);
    points.push_back(series.points[at]);
  }
  const std::size_t unplaced = series.points.size() - points.size();
  if (unplaced > series.points.size() / 2) return false;
  const bool is_time = axis.meaning == Meaning::time;
  Strings notes = series.notes;
  notes.push_back(fmt::format("The {} is read from '{}'.", is_time ? "time" : "step", axis.name));
  if (unplaced > 0) notes.push_back(fmt::format("Values left out for lacking that: {}.", unplaced));
  for (std::size_t at = 0; const double x : positions_in(axis, entries, log, notes)) points[at++].x = x;
  if (!put_in_order(points, !is_time && axis.meaning != Meaning::epoch, notes)) return false;
  for (const double start = is_time ? points[0].x : 0; Point& point : points) point.x -= start;
  std::tie(series.axis, series.points, series.notes) =
      std::tuple(is_time ? Axis::second : Axis::step, points, notes);
  return true;
}

}  // namespace

const Entry* entry_up_to(const Entries& entries, unsigned line) {
  const auto after = std::ranges::upper_bound(entries, line, {}, &Entry::line);
  return after == entries.begin() ? nullptr : &*std::prev(after);
}

// An axis on the values' own lines comes first, unless it is a clock that reads two ways.
bool place_on_axis(const Column& column, const Log& log, LogSeries& series) {
  std::multimap<std::pair<bool, Meaning>, const Column*> axes;
  const unsigned line = column.entries[column.entries.size() / 2].line;
  for (const Column& axis : log.columns) {
    if (axis.meaning >= Meaning::in_use || axis.name == column.name) continue;
    if (axis.entries.size() < column.entries.size() / 2) continue;
    const Entry* entry = entry_up_to(axis.entries, line);
    const bool is_unsure = axis.kind == Kind::clock && axis.entries[0].is_short();
    axes.emplace(std::pair(entry == nullptr || entry->line != line || is_unsure, axis.meaning), &axis);
  }
  return std::ranges::any_of(axes, [&](auto& one) { return place_along(*one.second, column, log, series); });
}

}  // namespace memslope
