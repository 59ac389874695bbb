#include "report/watch/timeline.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/render/plot.h"
#include "report/sections.h"
#include "report/watch/peak.h"
#include "report/words.h"

namespace memslope {
namespace {

Strings row_of(const Phase& phase, const std::string& name, const std::string& when) {
  return {name, when, phase.steps > 0 ? format_number(phase.steps) : "", signed_amount(phase.change),
          phase.trend == Trend::inconclusive ? "" : name_of(phase.trend)};
}

// For a run of many phases, such as a service's.
std::vector<Strings> rows_by_kind(const std::vector<Phase>& phases) {
  std::vector<Strings> rows;
  for (const Phase::Kind kind : every<Phase::Kind>()) {
    Phase all{kind};
    int times = 0;
    for (const Phase& phase : phases) {
      if (phase.kind != kind) continue;
      ++times;
      all.seconds.to += phase.seconds.length();
      all.steps += phase.steps;
      all.change += phase.change;
    }
    const std::string name = words_for(kind) + (times > 1 ? fmt::format(", {} times", times) : "");
    if (times > 0) rows.push_back(row_of(all, name, format_duration(all.seconds.to) + " in all"));
  }
  return rows;
}

Plot timeline_plot(const Observation& observed) {
  Plot plot{.title = "memory through the whole run", .x_label = "time (s)", .y_label = "footprint"};
  if (!observed.timeline || observed.timeline->footprint.size() < 2) return plot;
  for (const Phase& phase : observed.timeline->phases) {
    if (phase.kind != Phase::Kind::work) plot.bands.push_back({words_for(phase.kind), phase.seconds});
  }
  plot.curves.push_back({"all processes", observed.timeline->footprint});
  for (const Process& process : observed.processes) {
    if (!process.footprint.empty())
      plot.curves.push_back({process.label, process.footprint, plot.curves.size()});
  }
  return plot;
}

Plot layer_plot(Layer layer, const Observation& observed) {
  const Series& series = *observed.find(layer);
  Plot plot{.title = layer == Layer::footprint ? "memory" : meaning_of(layer),
            .x_label = observed.axis == Axis::step ? "step" : "time (s)",
            .y_label = name_of(layer),
            .unit = series.unit,
            .curves = {{name_of(layer), series.samples}}};
  if (grows(&series) && series.judged) plot.bands.push_back({"judged", *series.judged});
  return plot;
}

bool can_plot(Layer layer, const Observation& observed) {
  return observed.find(layer) != nullptr && observed.find(layer)->samples.size() > 1;
}

}  // namespace

std::string signed_amount(double amount, Unit unit) {
  return (amount > 0 ? "+" : "") + format_amount(amount, unit);
}

bool plots_growth(const Result& result) {
  return !result.findings.empty() && !result.findings.front().negligible && !leads_with_peak(result) &&
         can_plot(result.findings.front().layer, result.observed);
}

void add_main_plot(Document& document, const Result& result, bool rehearsed) {
  const Observation& observed = result.observed;
  Plot plot =
      plots_growth(result) ? layer_plot(result.findings.front().layer, observed) : timeline_plot(observed);
  if (!plots_growth(result) && observed.peak && observed.peak->gpu && observed.timeline &&
      observed.timeline->device.size() > 1) {
    plot.title = "GPU memory in use through the whole run";
    plot.y_label = "device";
    plot.curves = {{"all GPUs", observed.timeline->device}};
  }
  if (plot.curves.empty() && observed.main_layer() && can_plot(*observed.main_layer(), observed))
    plot = layer_plot(*observed.main_layer(), observed);
  if (plot.curves.empty()) return;
  if (rehearsed) plot.title += " (stand-in, no GPU)";
  const std::string svg = to_svg(plot);
  plot.curves.resize(1);
  document.blocks.push_back({.kind = Block::Kind::figure, .text = to_text(plot), .markup = svg});
}

void add_timeline_plot(Document& document, const Observation& observed) {
  if (const Plot plot = timeline_plot(observed); !plot.curves.empty())
    document.blocks.push_back({.kind = Block::Kind::figure, .markup = to_svg(plot)});
}

void add_phases(Document& document, const Observation& observed) {
  constexpr std::size_t most_rows = 8;
  if (!observed.timeline || observed.timeline->phases.size() < 2) return;
  const std::vector<Phase>& phases = observed.timeline->phases;
  std::vector<Strings> rows;
  for (const Phase& phase : phases) {
    rows.push_back(row_of(phase, words_for(phase.kind),
                          format_duration(phase.seconds.from) + " to " + format_duration(phase.seconds.to)));
  }
  if (rows.size() > most_rows) rows = rows_by_kind(phases);
  rows.insert(rows.begin(), {"phase", "time", "steps", "footprint", "its trend"});
  document.table(rows);
}

void add_named_phases(Document& document, const Observation& observed) {
  if (!observed.timeline || observed.timeline->named_phases.empty()) return;
  const std::vector<NamedPhase>& phases = observed.timeline->named_phases;
  std::vector<Strings> rows = {{"your phase", "times", "time in all"}};
  for (const auto& [layer, change] : phases.front().change)
    rows.front().push_back(name_of(layer) + " gained");
  for (const NamedPhase& phase : phases) {
    Strings& row =
        rows.emplace_back(Strings{phase.name, format_number(phase.times), format_duration(phase.seconds)});
    for (const auto& [layer, change] : phases.front().change)
      row.push_back(phase.change.contains(layer) ? signed_amount(phase.change.at(layer)) : "");
  }
  document.table(rows);
}

void add_series(Document& document, const Observation& observed) {
  std::vector<Strings> rows = series_table(observed);
  Strings flat;
  std::erase_if(rows, [&](const Strings& row) {
    if (row.at(1) == name_of(Trend::flat)) flat.push_back(row.front());
    return row.at(1) == name_of(Trend::flat);
  });
  document.table(rows);
  if (!flat.empty()) document.paragraph("Flat: " + in_words(flat) + ".");
}

}  // namespace memslope
