#include "record/layers.h"
#include "report/plot.h"
#include "report/sections.h"

namespace memslope {
namespace {

// First repeats, since a published record keeps only their samples.
const Points* samples_of(const Result& result, const std::string& name) {
  const Series* series = find_series(result.repeats.front()->series, name);
  return series != nullptr && series->samples.size() > 1 ? &series->samples : nullptr;
}

// The first variant, device and setting that has samples.
Results drawable(const Results& all) {
  const Results results = only(all, [](const Cell& cell) { return main_series(cell) != nullptr; });
  const auto key = [](const Result& result) {
    return result.typical->variant + result.typical->device + result.setting;
  };
  return results.empty() ? results : grouped(results, key).front().second;
}

std::string title_for(const Result& result, const std::string& subject) {
  const std::string& variant = result.typical->variant;
  return (variant.empty() ? "" : variant + ": ") + subject + (result.rehearsed ? " (stand-in, no GPU)" : "");
}

std::string x_label_for(const Result& result) {
  return result.typical->axis == "second" ? "time (s)" : "step";
}

std::string stack_svg(const Result& result) {
  Plot plot{.title = title_for(result, "layers under " + result.allocator),
            .x_label = x_label_for(result),
            .y_label = "memory",
            .stacked = true};
  constexpr std::size_t host_layers = 6;
  for (std::size_t index = 0; index < host_layers; ++index) {
    const std::string name(layers.at(index).name);
    if (const Points* points = samples_of(result, name)) plot.curves.push_back({name, *points, index});
  }
  return plot.curves.size() > 1 ? to_svg(plot) : "";
}

}  // namespace

std::string curves_svg(const Results& all) {
  const Results results = drawable(all);
  if (results.empty()) return "";
  const Cell& first = *results.front().typical;
  std::string name = "footprint";
  for (const char* telling : {"rss", "log", "device"}) {
    if (first.series.contains(telling)) name = telling;
  }
  if (has(first.growing_layers, "descriptors") && first.series.contains("descriptors")) name = "descriptors";

  Plot plot{.title = title_for(results.front(), name + " by allocator"),
            .x_label = x_label_for(results.front()),
            .y_label = name,
            .unit = first.series.at(name).unit};
  if (name == "log") plot.title = name;
  for (const Result& result : results) {
    if (const Points* points = samples_of(result, name))
      plot.curves.push_back({result.allocator, *points, plot.curves.size()});
  }
  return plot.curves.empty() ? "" : to_svg(plot);
}

void add_figures(Document& document, const Results& all) {
  const Results results = drawable(all);
  if (results.empty()) return;
  for (const std::string& svg : {curves_svg(results), stack_svg(results.front())}) {
    if (!svg.empty()) document.blocks.push_back({.kind = Block::Kind::figure, .markup = svg});
  }
}

}  // namespace memslope
