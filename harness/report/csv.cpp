#include <fmt/format.h>

#include "report/report.h"

namespace memslope {
namespace {

// A spreadsheet would run text that starts like a formula.
std::string text_field(std::string text) {
  if (!text.empty() && has(std::string_view("=+-@\t\r"), text.front())) text.insert(0, "'");
  return text.find_first_of(",\"\r\n") == std::string::npos ? text
                                                            : '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string series_fields(const std::string& name, const Series& series) {
  constexpr std::array units = {"bytes", "count", "unknown"};
  const std::string slope = series.slope
                                ? fmt::format("{},{},{},{},{}", series.slope->value, series.slope->low,
                                              series.slope->high, series.detectable_slope, series.warmup)
                                : ",,,,";
  return fmt::format("{},{},{},{},{}", text_field(name), units.at(static_cast<std::size_t>(series.unit)),
                     name_of(series.trend), slope, series.peak);
}

}  // namespace

std::string to_csv(const Record& record) {
  std::string csv =
      "id,case,variant,device,allocator,profile,environment,libtorch,glibc,status,verdict,reason,axis,repeat,"
      "seconds,"
      "step_seconds,p99_step_seconds,series,unit,trend,slope,slope_low,slope_high,detectable_slope,warmup,"
      "peak,gpu\n";
  for (const Cell& cell : record.cells) {
    const Facts& environment = record.environment_of(cell);
    Words texts = {cell.id,
                   cell.case_id,
                   cell.variant,
                   cell.device,
                   cell.allocator,
                   cell.profile,
                   cell.environment,
                   lookup(environment, "libtorch"),
                   lookup(environment, "glibc"),
                   name_of(cell.status),
                   cell.verdict,
                   cell.reason,
                   cell.axis};
    std::ranges::transform(texts, texts.begin(), text_field);
    const bool timed = cell.timing && cell.timing->alone;
    const std::string start = fmt::format(
        "{},{},{},{},", join(texts, ","), cell.repeat, cell.seconds,
        timed ? fmt::format("{},{}", cell.timing->step_seconds, cell.timing->p99_step_seconds) : ",");
    const std::string end = "," + text_field(lookup(environment, "gpu")) + "\n";
    if (cell.series.empty()) csv += start + ",,,,,,,," + end;
    for (const auto& [name, series] : cell.series) csv += start + series_fields(name, series) + end;
  }
  return csv;
}

}  // namespace memslope
