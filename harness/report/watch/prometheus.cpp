#include "report/watch/prometheus.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/names.h"
#include "diagnose/growth/significance.h"
#include "history/watched_runs.h"

namespace memslope {
namespace {

// The format allows only UTF-8, and has just these three escapes.
std::string label_value(const std::string& text) {
  std::string value(parse_json(compact_text(Json(text)), "a string").as_string());
  for (const auto& [letter, escape] : {std::pair("\\", "\\\\"), {"\"", "\\\""}, {"\n", "\\n"}})
    value = replace_all(std::move(value), letter, escape);
  return '"' + value + '"';
}

// Gathers gauges. The format wants all the series of one name together, under its description.
class Gauges {
 public:
  explicit Gauges(Facts labels) : labels_(std::move(labels)) {}

  void add(const std::string& name, const std::string& help, double value, Facts labels = {}) {
    if (!std::isfinite(value)) return;
    labels.insert(labels_.begin(), labels_.end());
    Strings pairs;
    for (const auto& [label, text] : labels) pairs.push_back(label + "=" + label_value(text));
    std::string& text = by_name_[name];
    if (text.empty()) text = fmt::format("# HELP memslope_{0} {1}\n# TYPE memslope_{0} gauge\n", name, help);
    text += fmt::format("memslope_{}{{{}}} {}\n", name, join(pairs, ","), value);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, text] : by_name_) all += text;
    return all;
  }

 private:
  Facts labels_;
  Facts by_name_;
};

// The gauges of one layer have this in their names, their descriptions and their labels.
struct Quantity {
  std::string name;
  std::string unit;
  std::string words;
  Facts labels;
};

// Totals have names of their own, so that a sum over the layers counts nothing twice.
std::optional<Quantity> quantity_of(Layer layer, std::optional<int> gpu) {
  const LayerTraits traits = traits_of(layer);
  const std::string name = name_of(layer);
  if (traits.kind == LayerKind::aside || has(device_layers, layer) != gpu.has_value()) return std::nullopt;
  if (traits.unit == Unit::count) return Quantity{name, "", "the number of " + name};
  if (layer == Layer::footprint) return Quantity{name, "_bytes", "the memory of all of the job's processes"};
  if (!gpu) return Quantity{"layer", "_bytes", "the host memory in one layer", {{"layer", name}}};
  if (layer == Layer::device) return std::nullopt;
  return Quantity{
      "gpu_layer", "_bytes", "a GPU's memory in one layer", {{"layer", name}, {"gpu", std::to_string(*gpu)}}};
}

void add_layers(Gauges& gauges, const Result& result, const SeriesByLayer& judged, const LayerTracks& tracks,
                std::optional<int> gpu = {}) {
  for (const auto& [layer, track] : tracks) {
    const auto quantity = quantity_of(layer, gpu);
    const Series* series = find_series(judged, layer);
    // A layer without a series could not be measured, or not yet.
    if (!quantity || track.points().empty() || (series == nullptr && layer != Layer::footprint)) continue;
    const auto& [name, unit, words, labels] = *quantity;
    gauges.add(name + unit, "The latest reading of " + words + ".", track.last(), labels);
    if (series == nullptr || !series->slope) continue;
    // One process may grow while the sum over all does not show it.
    const auto finding = std::ranges::find(result.findings, layer, &Finding::layer);
    const double slope =
        !gpu && finding != result.findings.end() ? finding->slope.value : series->slope->value;
    gauges.add(name + "_growth" + unit + "_per_second", "The slope of " + words + ", by time.",
               slope / seconds_per_unit(result.observed), labels);
    if (result.observed.axis == Axis::step)
      gauges.add(name + "_growth" + unit + "_per_step", "The slope of " + words + ", by step.", slope,
                 labels);
  }
}

void add_forecast(Gauges& gauges, const Forecast& forecast) {
  if (forecast.untouched) return;
  const Facts labels = {{"memory", forecast.gpu ? fmt::format("gpu{}", *forecast.gpu) : "host"}};
  gauges.add("time_to_limit_seconds", "How soon the growth would reach the limit.", forecast.seconds, labels);
  gauges.add("limit_bytes", "The limit that the growth would reach.", forecast.limit, labels);
}

Gauges gauges_of_state(bool is_running, const Facts& labels, std::time_t now) {
  Gauges gauges(labels);
  gauges.add("running", "Whether the job was being watched when this was written.", is_running ? 1 : 0);
  gauges.add("updated_timestamp_seconds", "When this was written.", static_cast<double>(now));
  return gauges;
}

void add_peak_footprint(Gauges& gauges, const Observation& observed) {
  if (observed.peak_footprint > 0)
    gauges.add("peak_footprint_bytes", "The highest footprint of the run.", observed.peak_footprint);
}

}  // namespace

std::string metrics_while_running(const Result* so_far, const Tracks& by_time, const Facts& labels,
                                  std::time_t now) {
  Gauges gauges = gauges_of_state(true, labels, now);
  if (so_far == nullptr) return gauges.text();
  const Observation& observed = so_far->observed;
  add_peak_footprint(gauges, observed);
  if (observed.steps_marked > 0)
    gauges.add("steps", "The steps that the job has made.", static_cast<double>(observed.steps_marked));
  if (so_far->judged.trend != Trend::inconclusive)
    gauges.add("growing", "Whether there is growth that is not negligible.", grows(*so_far) ? 1 : 0);
  add_layers(gauges, *so_far, observed.series, by_time.tree);
  for (const Gpu& gpu : observed.gpus)
    add_layers(gauges, *so_far, gpu.series, tracks_or_none(by_time.gpus, gpu.index), gpu.index);
  if (so_far->judged.forecast) add_forecast(gauges, *so_far->judged.forecast);
  for (const Forecast& forecast : so_far->judged.later_forecasts) add_forecast(gauges, forecast);
  return gauges.text();
}

std::string metrics_after_end(const Result* result, const Facts& labels, std::time_t now) {
  Gauges gauges = gauges_of_state(false, labels, now);
  if (result == nullptr) return gauges.text();
  add_peak_footprint(gauges, result->observed);
  gauges.add("out_of_memory", "Whether the job ended for lack of memory.",
             result->observed.ran_out() ? 1 : 0);
  if (const auto status = result->observed.exit_status)
    gauges.add("exit_status", "The job's exit status.", *status);
  return gauges.text();
}

}  // namespace memslope
