// Rows of different things are different series.
#include <set>

#include "logs/steps.h"

namespace memslope {
namespace {

// A column tells things apart if it is named for them, or if its few texts take turns and are no states.
bool tells_apart(const Column& key, const Lines& texts, bool has_steps) {
  const std::size_t kinds = std::set(texts.begin(), texts.end()).size();
  const bool recur = 2 * kinds <= texts.size();
  if (kinds < 2 || key.meaning == Meaning::thing) return kinds > 1 && (recur || !has_steps);
  std::size_t in_turn = 0;
  for (std::size_t at = kinds; at < texts.size(); ++at)
    in_turn += texts[at] == texts[at - kinds] && texts[at] != texts[at - 1];
  return recur && 10 * in_turn >= 9 * (texts.size() - kinds) && !says(key.name, "^s$|stat|state|status");
}

// Where things that the log does not name take turns, a value is far closer to the one a round ago than to
// the last.
std::size_t turns_in(PointSpan points, bool has_axis) {
  const auto change = [&](std::size_t lag, double Point::* part, double share) {
    Numbers sizes;
    for (std::size_t at = lag; at < points.size(); ++at)
      sizes.push_back(std::abs(points[at].*part - points[at - lag].*part));
    return quantile(sizes, share);
  };
  for (std::size_t turns = 2; turns <= 8 && turns * fewest_samples <= points.size(); ++turns) {
    const bool in_bursts = !has_axis || 10 * change(1, &Point::x, 0.25) < change(turns, &Point::x, 0.5);
    if (in_bursts && 10 * change(turns, &Point::y, 0.9) < change(1, &Point::y, 0.9)) return turns;
  }
  return 1;
}

}  // namespace

Columns by_thing(const Column& column, const Log& log) {
  const bool has_steps = std::ranges::find(log.columns, Meaning::step, &Column::meaning) != log.columns.end();
  Words things(column.entries.size());
  for (const Column& key : log.columns) {
    if (&key == &column || (key.meaning != Meaning::thing && key.kind != Kind::text)) continue;
    Lines texts;
    for (const Entry& entry : column.entries) {
      const Entry* cell = entry_up_to(key.entries, entry.line);
      texts.push_back(cell != nullptr && cell->line == entry.line
                          ? cell->text.substr(0, cell->text.find_last_not_of(':') + 1)
                          : "");
    }
    if (!tells_apart(key, texts, has_steps)) continue;
    const std::string label = key.kind == Kind::text ? " " : " " + key.name + " ";
    for (std::size_t at = 0; at < texts.size(); ++at)
      things[at] += texts[at].empty() ? "" : label + std::string(texts[at]);
  }
  Columns parts;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t at = 0; at < things.size(); ++at) {
    const auto [place, added] = places.try_emplace(trim(things[at]), parts.size());
    if (added)
      parts.push_back({column.name, {}, false, column.kind, column.meaning, std::string(place->first)});
    parts[place->second].entries.push_back(column.entries[at]);
  }
  return parts;
}

std::vector<LogSeries> by_turn(const LogSeries& series, bool has_axis) {
  const std::size_t turns =
      turns_in(PointSpan(series.points).first(std::min(series.points.size(), 2000UL)), has_axis);
  std::vector<LogSeries> parts(turns,
                               {series.name, series.unit, series.axis, {}, series.notes, series.is_resident});
  for (std::size_t at = 0; const auto [x, y] : series.points) {
    Points& points = parts[at++ % turns].points;
    if (!points.empty() && points.back().x == x) points.pop_back();
    points.push_back({has_axis ? x : static_cast<double>(points.size()), y});
  }
  for (int turn = 0; LogSeries& part : parts) {
    if (part.points.size() < series.points.size() / turns)
      part.notes.emplace_back("Of several values at one step or time, the last is used.");
    if (turns == 1) break;
    part.name += fmt::format(", turn {} of {}", ++turn, turns);
    part.notes.emplace_back("The values take turns, like those of several GPUs, so each turn is a series.");
  }
  return parts;
}

}  // namespace memslope
