#include "report/watch/timeline.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/render/plot.h"
#include "report/words.h"

namespace memslope {
namespace {

std::string signed_amount(double amount, Unit unit = Unit::bytes) {
  return (amount > 0 ? "+" : "") + format_amount(amount, unit);
}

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

}  // namespace

void add_timeline_plot(Document& document, const Observation& observed) {
  if (!observed.timeline || observed.timeline->footprint.size() < 2) return;
  Plot plot{.title = "footprint through the whole run", .x_label = "time (s)", .y_label = "footprint"};
  for (const Phase& phase : observed.timeline->phases) {
    if (phase.kind != Phase::Kind::work) plot.bands.push_back({words_for(phase.kind), phase.seconds});
  }
  plot.curves.push_back({"all processes", observed.timeline->footprint});
  for (const Process& process : observed.processes) {
    if (!process.footprint.empty())
      plot.curves.push_back({process.label, process.footprint, plot.curves.size()});
  }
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

void add_peak(Document& document, const Observation& observed) {
  if (!observed.peak) return;
  std::vector<Strings> rows = {{"layer", "held at the peak, after " + format_duration(observed.peak->seconds),
                                "rose since work began"}};
  for (const auto& [layer, held] : observed.peak->held) {
    const Unit unit = traits_of(layer).unit;
    const auto rose = observed.peak->rose.find(layer);
    rows.push_back({name_of(layer), format_amount(held, unit),
                    rose != observed.peak->rose.end() ? signed_amount(rose->second, unit) : ""});
  }
  document.table(rows);
}

}  // namespace memslope
