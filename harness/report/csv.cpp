#include <fmt/format.h>

#include "base/names.h"
#include "report/report.h"

namespace memslope {
namespace {

// A spreadsheet would run text that starts like a formula.
std::string text_field(std::string text) {
  if (!text.empty() && has(std::string_view("=+-@\t\r"), text.front())) text.insert(0, "'");
  return text.find_first_of(",\"\r\n") == std::string::npos ? text
                                                            : '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string series_fields(Layer layer, const Series& series) {
  const std::string slope = series.slope
                                ? fmt::format("{},{},{},{},{}", series.slope->value, series.slope->low,
                                              series.slope->high, series.detectable_slope, series.warmup)
                                : ",,,,";
  return fmt::format("{},{},{},{},{}", name_of(layer), name_of(series.unit), name_of(series.trend), slope,
                     series.peak);
}

}  // namespace

std::string to_csv(const Record& record) {
  std::string csv =
      "id,case,variant,device,allocator,profile,environment,libtorch,glibc,status,verdict,reason,axis,repeat,"
      "seconds,"
      "step_seconds,p99_step_seconds,series,unit,trend,slope,slope_low,slope_high,detectable_slope,warmup,"
      "peak,gpu,outcome,libtorch_source\n";
  for (const Result& result : record.cells) {
    const Facts& environment = record.environment_of(result);
    const Observation& observed = result.observed;
    const CorpusCell* cell = result.cell();
    Strings texts = {result.id, "", "", "", result.allocator(), ""};
    if (cell != nullptr)
      texts = {result.id,       cell->case_id,         cell->variant, name_of(cell->device),
               cell->allocator, name_of(cell->profile)};
    texts.insert(texts.end(), {result.environment, lookup(environment, "libtorch"),
                               lookup(environment, "glibc"), name_of(result.judged.status),
                               result.prose.verdict, result.prose.reason, name_of(observed.axis)});
    std::ranges::transform(texts, texts.begin(), text_field);
    const auto& timing = observed.timing;
    const std::string start = fmt::format(
        "{},{},{},{},", join(texts, ","), result.repeat, observed.seconds,
        timing && timing->alone ? fmt::format("{},{}", timing->step_seconds, timing->p99_step_seconds) : ",");
    const std::string end = fmt::format(",{},{},{}\n", text_field(lookup(environment, "gpu")),
                                        result.judged.verdict ? name_of(*result.judged.verdict) : "",
                                        text_field(torch_source(environment)));
    if (observed.series.empty()) csv += start + ",,,,,,,," + end;
    std::map<std::string, std::string> by_name;
    for (const auto& [layer, series] : observed.series)
      by_name[name_of(layer)] = series_fields(layer, series);
    for (const auto& [name, fields] : by_name) csv += start + fields + end;
  }
  return csv;
}

}  // namespace memslope
