#include "logs/log.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "logs/choice.h"
#include "logs/plain_text.h"
#include "logs/scan.h"
#include "logs/values.h"

namespace memslope {
namespace {

using Numbers = std::vector<double>;

class LogReader {
 public:
  LogReader(const Columns& log, const LogOptions& options) : log_(log), options_(options) {}

  LogSeries read() {
    const Column& column = choose_column(log_, options_.column);
    if (const auto& cell = column.unreadable) {
      throw InputError(fmt::format("line {}: '{}' in the column '{}' is not a number", cell->line,
                                   cell->text.substr(0, 60), title_of(column, log_)));
    }
    series_.name = title_of(column, log_);
    const Numbers values = in_bytes(column);
    if (!place_on_axis(column, values)) {
      for (const double value : values)
        series_.points.push_back({static_cast<double>(series_.points.size()), value});
      series_.notes.emplace_back(
          "No step or time rises along with the values, so each value counts as one step.");
    }
    return std::move(series_);
  }

 private:
  // `whole` is for steps, bytes and kibibytes, which have no fractions.
  char decimal_mark_for(const Column& column, bool whole, double scale) {
    if (!options_.decimal_mark.empty()) return options_.decimal_mark.front();
    if (const char mark = evident_decimal_mark(column)) return mark;
    const auto number = ambiguous_number(column);
    if (!number) return '.';
    const bool has_comma = has(number->text, ',');
    // Under 1000 a number with decimals would still have its mark.
    const bool some_bare = std::ranges::any_of(column.entries, [](const Entry& entry) {
      return entry.text.size() == 3 && entry.text.find_first_of(".,") == std::string_view::npos;
    });
    if (whole || some_bare) return has_comma ? '.' : ',';
    for (const Column& other : log_.columns) {
      if (const char mark = evident_decimal_mark(other)) return mark;
    }
    // English use is assumed, except where the other reading is as likely: 1,204 GiB, or 303.180 KiB.
    if (log_.delimiter == ';' || (has_comma ? scale >= 1e9 : scale > 0 && scale <= kibibyte)) {
      throw InputError(
          fmt::format("line {}: '{}' may have decimals or thousands; name the decimal mark with --decimal . "
                      "or --decimal ,",
                      number->line, number->text));
    }
    series_.notes.push_back(fmt::format("{} is read as having {}; if it does not, pass --decimal ,",
                                        number->text, has_comma ? "a thousands separator" : "decimals"));
    return '.';
  }

  Numbers in_bytes(const Column& column) {
    const ScannedUnit named = unit_in(column.name);
    const auto given = bytes_per(options_.unit);
    if (!options_.unit.empty() && !given)
      throw unknown_name("unit", options_.unit, {"B", "KiB", "MiB", "GiB", "kB", "MB", "GB"});
    // A value without a unit takes the column's, or else its neighbours'.
    const auto with_unit =
        std::ranges::find_if(column.entries, [](const Entry& entry) { return entry.scale > 0; });
    double usual = column.in_bytes ? with_unit->scale : 0;
    if (named.bytes) usual = named.scale;
    const bool several_units = std::ranges::any_of(
        column.entries, [&](const Entry& entry) { return entry.scale > 0 && entry.scale != usual; });
    if (given && column.in_bytes && several_units)
      throw InputError("its values have several units of their own, so --unit cannot apply");
    usual = given.value_or(usual);
    series_.unit = usual > 0 ? Unit::bytes : Unit::unknown;

    const char mark =
        decimal_mark_for(column, usual == 1 || (usual == kibibyte && log_.delimiter == ';'), usual);
    Numbers values;
    for (const Entry& entry : column.entries) {
      const double scale = column.in_bytes && entry.scale > 0 && !given ? entry.scale : usual;
      values.push_back(parse_number(entry, mark) * (scale > 0 ? scale : 1));
    }
    return values;
  }

  Numbers positions_in(const Column& axis, Meaning meaning) {
    if (axis.timestamps) return parse_timestamps(axis);
    const char mark = decimal_mark_for(axis, meaning != Meaning::time, 0);
    const double named = meaning == Meaning::time ? unit_in(axis.name).scale : 1;
    Numbers positions;
    for (const Entry& entry : axis.entries) {
      const double value = parse_number(entry, mark);
      const double unnamed = value > 1e17   ? 1e-9
                             : value > 1e14 ? 1e-6
                             : value > 1e11 ? 1e-3
                                            : 1;  // since 1970
      positions.push_back(value * (entry.scale > 0 ? entry.scale : named > 0 ? named : unnamed));
    }
    return positions;
  }

  // A printed value belongs to the step on its own line, or else to the last one before it.
  Points paired(const Column& column, const Numbers& values, const Column& axis,
                const Numbers& positions) const {
    Points points;
    std::size_t next = 0;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const std::size_t line = column.entries[index].line;
      while (next < positions.size() && axis.entries[next].line <= line) ++next;
      if (next > 0 && (log_.delimiter == 0 || axis.entries[next - 1].line == line))
        points.push_back({positions[next - 1], values[index]});
    }
    return points;
  }

  // Newest-first logs are turned round, a step count that restarts each epoch goes on counting, and of
  // several values at one place the last stands. Returns false if the column does not rise.
  static bool put_in_order(Points& points, bool may_restart) {
    if (std::ranges::is_sorted(points, std::greater(), &Point::x)) std::ranges::reverse(points);
    Points ordered;
    double offset = 0;
    std::size_t restarts = 0;
    for (Point point : points) {
      if (!ordered.empty() && point.x + offset < ordered.back().x) {
        if (!may_restart || ordered.size() < 2 || ++restarts > points.size() / 3) return false;
        offset = 2 * ordered.back().x - ordered[ordered.size() - 2].x - point.x;
      }
      point.x += offset;
      if (!ordered.empty() && point.x == ordered.back().x) ordered.pop_back();
      ordered.push_back(point);
    }
    const bool rises = ordered.size() >= std::min(fewest_samples, points.size());
    points = std::move(ordered);
    return rises;
  }

  bool place_on_axis(const Column& column, const Numbers& values) {
    // The axis that shares the values' lines is likelier than one that is only near them.
    std::multimap<std::pair<bool, Meaning>, const Column*> axes;
    for (const Column& axis : log_.columns) {
      if (&axis == &column || axis.entries.empty() || axis.entries.size() < values.size() / 2) continue;
      const Meaning meaning = meaning_of(axis, log_);
      const bool same_line =
          std::ranges::binary_search(axis.entries, column.entries[values.size() / 2].line, {}, &Entry::line);
      if (meaning < Meaning::memory) axes.emplace(std::pair(!same_line, meaning), &axis);
    }
    for (const auto& [rank, axis] : axes) {
      Points points = paired(column, values, *axis, positions_in(*axis, rank.second));
      const std::size_t unplaced = values.size() - points.size();
      if (unplaced > values.size() / 2 || !put_in_order(points, rank.second == Meaning::step)) continue;
      series_.axis = rank.second == Meaning::time ? Axis::second : Axis::step;
      const double start = rank.second == Meaning::time ? points.front().x : 0;
      for (Point& point : points) point.x -= start;
      series_.points = std::move(points);
      series_.notes.push_back(fmt::format("The {} is read from '{}'.",
                                          rank.second == Meaning::time ? "time" : "step",
                                          title_of(*axis, log_)));
      if (unplaced > 0)
        series_.notes.push_back(fmt::format("Values left out for want of one: {}.", unplaced));
      return true;
    }
    return false;
  }

  const Columns& log_;
  const LogOptions& options_;
  LogSeries series_;
};

}  // namespace

LogSeries read_log(std::string raw, const LogOptions& options) {
  const std::string text = plain_text(std::move(raw));
  const Lines lines = split(text, '\n');
  const auto table = read_table(lines);
  return table ? LogReader(*table, options).read() : LogReader(read_printed_lines(lines), options).read();
}

Result fit_log(const LogSeries& log) {
  const Words words = words_in(log.name);
  const bool resident =
      log.unit == Unit::bytes && (has(words, "rss") || has(words, "pss") || has(words, "resident"));
  const double least_rise = resident ? resident_rise : 0;
  const double length = log.points.back().x - log.points.front().x;
  const Series series{fit_course(log.points, {least_rise, 2 * least_rise, shortest_rise_share * length}),
                      log.unit, thin(log.points, recorded_samples)};
  Result result{.id = "log",
                .subject = FittedLog{log.name, log.points.size(), log.notes},
                .observed = {.axis = log.axis, .length = length, .series = {{Layer::log, series}}}};
  result.judged = judge_growth(result.observed);
  if (result.judged.trend != Trend::inconclusive)
    result.judged.status = result.judged.trend == Trend::growing ? Status::fail : Status::pass;
  return result;
}

}  // namespace memslope
