#include "logs/steps.h"

namespace memslope {
namespace {

LogSeries series_of(Column column, const Log& log) {
  LogSeries series{.name = column.title(), .notes = log.notes};
  const auto bad = std::ranges::find_if(column.entries, &Entry::is_text);
  if (bad != column.entries.end() && log.columns[0].kind != Kind::text)
    throw InputError(
        fmt::format("line {}: '{:.60}' in '{}' is no number", bad->line, bad->text, column.name));
  for (double row = 0; const Entry& entry : column.entries) {
    if (++row; entry.is_number()) series.points.push_back({row - 1, 0});
  }
  if (const auto gaps = std::erase_if(column.entries, std::not_fn(&Entry::is_number)))
    series.notes.push_back(fmt::format("Rows left out for lacking a value: {}.", gaps));
  if (column.entries.empty()) return {};
  const Numbers values = read_sizes(column, log, series);
  const bool falls = is_memory_left(column);
  if (falls) series.notes.emplace_back("This is memory that is left, so its fall is judged, as growth.");
  const bool is_old_free = column.name == "used" && log.columns.size() > 6 && log.columns[6].name == "cached";
  if (is_old_free || (falls && says(column.name, "free$")))
    series.notes.emplace_back("On a host, this also moves with the page cache, which is no leak.");
  const double most = std::ranges::max(values);
  for (std::size_t at = 0; const double value : values) series.points[at++].y = falls ? most - value : value;
  if (!place_on_axis(column, log, series))
    series.notes.emplace_back("Each value counts as one step, since no step or time rises with them.");
  series.is_resident = series.unit == Unit::bytes && says(series.name, "[rp]ss|res|resident");
  return series;
}

}  // namespace

std::vector<LogSeries> read_log(std::string raw, const LogOptions& options) {
  const std::string text = plain_text(std::move(raw));
  Lines lines = split(text, '\n');
  Log log = read_table(lines);
  log.options = options;
  for (Column& column : read_printed_lines(lines)) {
    column.beside_table = log.delimiter != 0;
    if (column.entries.size() > (column.beside_table ? 2 : 0)) log.columns.push_back(std::move(column));
  }
  give_meanings(log.columns);
  std::vector<LogSeries> all;
  for (Column& column : choose_series(log)) all.push_back(series_of(std::move(column), log));
  std::erase_if(all, [](const LogSeries& series) { return series.points.empty(); });
  if (all.empty()) throw InputError("that series has no numbers");
  return all;
}

}  // namespace memslope
