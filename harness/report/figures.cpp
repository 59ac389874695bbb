#include <cmath>

#include "base/names.h"
#include "report/corpus/symptom_table.h"
#include "report/evidence.h"
#include "report/render/plot.h"
#include "report/sections.h"

namespace memslope {
namespace {

// From first repeats, since a published record keeps only their samples. Empty if there are too few.
Points change_since_start(const Tally& tally, SeriesKey key) {
  const Series* series = tally.repeats.front()->observed.find(key);
  if (series == nullptr || series->samples.size() < 2) return {};
  Points points = series->samples;
  for (Point& point : points) point.y -= series->samples.front().y;
  return points;
}

// The first variant, device and setting that has samples.
Tallies drawable(const Tallies& all) {
  const Tallies tallies =
      only(all, [](const Tally& tally) { return tally.typical->observed.main_series() != nullptr; });
  const auto key = [](const Tally& tally) { return qualified(tally.cell.variant, tally); };
  return tallies.empty() ? tallies : grouped(headline_of(tallies), key).front().second;
}

Window window_of(Figure figure) {
  switch (figure) {
    case Figure::early_slope:
      return early_window;
    case Figure::warmup:
      return warmup_window;
    case Figure::peak:
    case Figure::rise:
      return {};
    case Figure::trend:
    case Figure::slope:
      break;
  }
  return late_window;
}

// The series that decides the verdict, or else the total.
SeriesKey series_to_draw(const Result& result) {
  if (const auto checks = deciding_checks(result); !checks.empty()) return *checks.front().series;
  if (has(result.judged.growing_layers, Layer::descriptors) &&
      result.observed.find(Layer::descriptors) != nullptr)
    return {Layer::descriptors};
  return {result.observed.find(Layer::device) != nullptr ? Layer::device
                                                         : result.observed.main_layer().value()};
}

Plot frame_for(const Tally& tally, const std::string& subject) {
  const Result& result = *tally.typical;
  const std::vector<Check> checks = deciding_checks(result);
  const Window window = checks.empty() ? late_window : window_of(*checks.front().figure);
  const Points& samples = result.observed.main_series()->samples;
  const auto x_at = [&](double fraction) {
    return samples.empty() ? 0 : std::lerp(samples.front().x, samples.back().x, fraction);
  };
  const Series* drawn = result.observed.find(result.findings.empty() ? *result.observed.main_layer()
                                                                     : result.findings.front().layer);
  const Stretch usual{x_at(window.from), x_at(window.to)};
  const std::string& variant = tally.cell.variant;
  return {.title = (variant.empty() ? "" : variant + ": ") + subject +
                   (tally.rehearsed ? " (stand-in, no GPU)" : ""),
          .x_label = result.observed.axis == Axis::second ? "time (s)" : tally.step,
          .y_label = "change since start",
          .bands = {{"judged", drawn != nullptr ? drawn->judged.value_or(usual) : usual}}};
}

std::string stack_svg(const Tally& tally) {
  Plot plot = frame_for(tally, "layers under " + tally.allocator);
  plot.stacked = true;
  for (std::size_t index = 0; index < host_layers.size(); ++index) {
    if (Points points = change_since_start(tally, {host_layers[index]}); !points.empty())
      plot.curves.push_back({name_of(host_layers[index]), std::move(points), index});
  }
  return plot.curves.size() > 1 ? to_svg(plot) : "";
}

}  // namespace

std::string curves_svg(const Tallies& all) {
  const Tallies tallies = drawable(all);
  if (tallies.empty()) return "";
  const Result& first = *tallies.front().typical;
  const SeriesKey key = series_to_draw(first);
  const auto* log = std::get_if<FittedLog>(&first.subject);
  Plot plot =
      frame_for(tallies.front(), log != nullptr ? log->column : name_of(key) + " under each allocator");
  plot.unit = first.observed.find(key)->unit;
  // The series of a log need not share a unit or an axis.
  for (const Tally& tally : std::span(tallies).first(log != nullptr ? 1 : tallies.size())) {
    if (Points points = change_since_start(tally, key); !points.empty())
      plot.curves.push_back({tally.allocator, std::move(points), plot.curves.size()});
  }
  return plot.curves.empty() ? "" : to_svg(plot);
}

void add_stack_of_layers(Document& document, const Tally& tally) {
  if (const std::string svg = tally.typical->observed.main_series() != nullptr ? stack_svg(tally) : "";
      !svg.empty())
    document.blocks.push_back({.kind = Block::Kind::figure, .markup = svg});
}

void add_figures(Document& document, const Tallies& all) {
  if (const std::string svg = curves_svg(all); !svg.empty())
    document.blocks.push_back({.kind = Block::Kind::figure, .markup = svg});
  if (const Tallies tallies = drawable(all); !tallies.empty()) add_stack_of_layers(document, tallies.front());
}

}  // namespace memslope
