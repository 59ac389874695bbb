// Rows of different things are different series.
#include "logs/steps.h"

namespace memslope {
namespace {

Lines texts_beside(const Column& column, const Column& key) {
  Lines texts;
  for (const Entry& entry : column.entries) {
    const Entry* cell = entry_up_to(key.entries, entry.line);
    texts.push_back(cell != nullptr && cell->line == entry.line ? cell->text : "");
  }
  return texts;
}

// Whether a few texts keep changing, and a value is much closer to the last with its text than to the last.
bool explains_jumps(const Lines& texts, const Entries& entries) {
  std::map<std::string_view, double> last_of;
  double within = 0;
  double pooled = 0;
  std::size_t changes = 0;
  for (std::size_t at = 1; at < texts.size(); ++at) {
    const double value = entries[at].roughly();
    within += std::abs(value - std::exchange(last_of.try_emplace(texts[at], value).first->second, value));
    pooled += std::abs(value - entries[at - 1].roughly());
    changes += texts[at] == texts[at - 1] ? 0 : 1;
  }
  return std::pow(last_of.size() + 1, 2) <= texts.size() && 3 * changes > texts.size() && 4 * within < pooled;
}

// Where unnamed things take turns, a value is far closer to the one a round ago than to the last. So it is in
// a sawtooth, but that has a step for each value, or else turns that grow alike.
std::size_t turns_in(const LogSeries& series, bool has_axis) {
  const auto points = PointSpan(series.points).first(std::min(series.points.size(), 5000UL));
  const auto change = [&](std::size_t lag, double Point::* part, double share) {
    Numbers sizes;
    for (std::size_t at = lag; at < points.size(); ++at)
      sizes.push_back(std::abs(points[at].*part - points[at - lag].*part));
    return quantile(sizes, share);
  };
  for (std::size_t turns = 2; turns <= 8 && turns * fewest_samples <= points.size(); ++turns) {
    const double usual = change(turns, &Point::y, 0.9);
    std::set<double> gains;
    for (std::size_t at = 0; at < turns; ++at)
      gains.insert(points[(points.size() / turns - 1) * turns + at].y - points[at].y);
    const bool are_things =
        has_axis ? 10 * change(1, &Point::x, 0.25) < change(turns, &Point::x, 0.5)
                 : series.name.starts_with("memory.") || *gains.rbegin() - *gains.begin() > 4 * usual;
    if (are_things && 10 * usual < change(1, &Point::y, 0.9)) return turns;
  }
  return 1;
}

}  // namespace

// A column parts things if it explains the jumps. Its name is enough, unless each row is a new moment.
Columns by_thing(const Column& column, const Log& log) {
  const auto kinds_of = [](const Lines& texts) { return std::set(texts.begin(), texts.end()).size(); };
  const Column& axis = *std::ranges::min_element(log.columns, {}, &Column::meaning);
  const bool has_axis = axis.meaning <= Meaning::time;
  const bool moves_on = has_axis && kinds_of(texts_beside(column, axis)) == column.entries.size();
  Words things(column.entries.size());
  for (const Column& key : log.columns) {
    const bool has_title = key.kind != Kind::text && std::isdigit(key.name[0]) == 0;
    const bool is_named = key.meaning == Meaning::thing;
    if (&key == &column || (!is_named && (has_title || key.kind > Kind::number || !things[0].empty())))
      continue;
    const Lines texts = texts_beside(column, key);
    const bool is_sure = axis.meaning != Meaning::step && says(key.name, "pid|process|index|^rank|container");
    const bool by_name = is_named && (is_sure || (has_axis ? !moves_on : log.delimiter == blanks));
    if (by_name ? kinds_of(texts) < 2 : !explains_jumps(texts, column.entries)) continue;
    for (std::size_t at = 0; const std::string_view text : texts)
      things[at++] += (has_title ? " " + key.name : "") + " " +
                      std::string(text.substr(0, text.find_last_not_of(':') + 1));
  }
  Columns parts;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t at = 0; at < things.size(); ++at) {
    const auto [place, added] = places.try_emplace(trim(things[at]), parts.size());
    if (added) parts.push_back({column.name, {}, column.kind, column.meaning, std::string(place->first)});
    parts[place->second].entries.push_back(column.entries[at]);
  }
  return parts;
}

std::vector<LogSeries> by_turn(const LogSeries& series, bool has_axis) {
  const std::size_t turns = turns_in(series, has_axis);
  std::vector<LogSeries> parts(turns, {series.name, series.unit, series.axis, {}, series.notes});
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
