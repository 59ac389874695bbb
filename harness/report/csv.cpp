#include <fmt/format.h>

#include "base/names.h"
#include "record/nodes.h"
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

using SamplesByLayerAndAxis = std::map<std::pair<Layer, Axis>, const Points*>;

SamplesByLayerAndAxis samples_of(const SeriesByLayer& all, Axis axis) {
  SamplesByLayerAndAxis samples;
  for (const auto& [layer, series] : all) samples[{layer, axis}] = &series.samples;
  return samples;
}

// A series covers only the work, so where the whole run is known by time, that takes its place.
void add_whole_run(SamplesByLayerAndAxis& samples, Layer layer, const Points& by_time) {
  if (!by_time.empty()) samples[{layer, Axis::second}] = &by_time;
}

void add_sample_rows(std::string& csv, const std::string& start, Axis axis, const Points& points) {
  for (const Point& point : points)
    csv += fmt::format("{},{},{},{}\n", start, name_of(axis), point.x, point.y);
}

void add_sample_rows(std::string& csv, const std::string& start, const SamplesByLayerAndAxis& samples) {
  for (const auto& [key, points] : samples) {
    const auto [layer, axis] = key;
    add_sample_rows(csv, fmt::format("{},{},{}", start, name_of(layer), name_of(traits_of(layer).unit)), axis,
                    *points);
  }
}

}  // namespace

std::string samples_as_csv(const Record& record) {
  std::string csv = "id,repeat,node,gpu_model,process,pid,gpu,series,unit,axis,at,value\n";
  for (const Result& result : record.cells) {
    const Observation& observed = result.observed;
    const Node* node = node_of(result);
    const std::string run = fmt::format("{},{},{},{}", text_field(result.id), result.repeat,
                                        text_field(node != nullptr ? node->name : ""),
                                        text_field(lookup(record.environment_of(result), "gpu")));
    SamplesByLayerAndAxis all = samples_of(observed.series, observed.axis);
    if (const auto& timeline = observed.timeline) {
      add_whole_run(all, observed.main_layer().value_or(Layer::footprint), timeline->footprint);
      add_whole_run(all, Layer::device_tensors, timeline->device);
      if (observed.steps_marked > 0)
        add_sample_rows(csv, run + ",,,,steps,count", Axis::second, timeline->steps);
    }
    add_sample_rows(csv, run + ",,,", all);
    for (const Process& process : observed.processes) {
      SamplesByLayerAndAxis own = samples_of(process.series, observed.axis);
      add_whole_run(own, Layer::footprint, process.footprint);
      const std::string label = text_field(process.label.empty() ? process.name : process.label);
      add_sample_rows(csv, fmt::format("{},{},{},", run, label, process.pid), own);
    }
    for (const Gpu& gpu : observed.gpus)
      add_sample_rows(csv, fmt::format("{},,,{}", run, gpu.index), samples_of(gpu.series, observed.axis));
  }
  return csv;
}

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
