#include "report/corpus/history_page.h"

#include <fmt/format.h>

#include <boost/json/value_from.hpp>

#include "base/json.h"
#include "base/names.h"
#include "report/render/plot.h"
#include "report/sections.h"
#include "report/words.h"

namespace memslope {
namespace {

std::string title_of(const CellHistory& cell) {
  return cell.name + (cell.setting.empty() ? "" : " on " + cell.setting);
}

std::string words_for(const Gauge& gauge) { return name_of(gauge.layer) + " " + words_for(gauge.figure); }

std::string words_for(const CellState& state) {
  return state.verdict ? words_for(*state.verdict) : name_of(state.status);
}

std::string sentence_on(const CellState& before, const CellState& after) {
  const std::string verdicts = fmt::format("from \"{}\" to \"{}\"", words_for(before), words_for(after));
  if (!before.shows_symptom || !after.shows_symptom || before.shows_symptom == after.shows_symptom)
    return "the verdict went " + verdicts;
  return (*after.shows_symptom ? "the symptom has appeared: " : "the symptom is gone: ") + verdicts;
}

std::string sentence_on(const GaugeShift& moved, const History& history) {
  const auto& [gauge, shift] = moved;
  const auto format = [&](double value) {
    return format_figure(value, moved.gauge.figure, moved.gauge.unit, moved.gauge.axis);
  };
  std::string sentence =
      fmt::format("{} {} from {} to {}", words_for(gauge), shift.sudden ? "stepped" : "drifted",
                  format(shift.before), format(shift.after));
  constexpr double largest_told_ratio = 10;
  if (shift.before < largest_told_ratio * shift.after && shift.after < largest_told_ratio * shift.before)
    sentence += fmt::format(" ({:+.0f}%)", 100 * (shift.after / shift.before - 1));
  return sentence + (shift.last > shift.first ? " by " + history.nights[shift.last] : "");
}

std::string sentences_on(const Turn& turn, const History& history) {
  Strings sentences;
  if (turn.states) sentences.push_back(sentence_on(turn.states->first, turn.states->second));
  for (const GaugeShift& moved : turn.shifts) sentences.push_back(sentence_on(moved, history));
  return join(sentences, "; ");
}

std::string suspects_for(const Turn& turn, const History& history) {
  const auto or_none = [](const std::string& value) { return value.empty() ? "(none)" : value; };
  Strings parts;
  for (const auto& [name, before, after] : turn.environment)
    parts.push_back(fmt::format("{}: {} to {}", name, or_none(before), or_none(after)));
  const bool after_a_gap = turn.night > turn.night_before + 1;
  return (after_a_gap ? "since its last run, " + history.nights[turn.night_before] + ": " : "") +
         (parts.empty() ? "nothing that is recorded" : join(parts, "; "));
}

using TurnOfCell = std::pair<const CellHistory*, const Turn*>;

// Within a night, verdicts come before figures.
std::vector<TurnOfCell> newest_first(const History& history) {
  std::vector<TurnOfCell> turns;
  for (const CellHistory& cell : history.cells) {
    for (const Turn& turn : cell.turns) turns.emplace_back(&cell, &turn);
  }
  std::ranges::stable_sort(turns, std::greater(), [](const TurnOfCell& each) {
    return std::pair(each.second->night, each.second->states.has_value());
  });
  return turns;
}

std::string headline_of(const History& history) {
  Strings parts;
  const std::string when =
      history.only_news ? "in the latest night" : "in " + counted(history.nights.size(), "night");
  if (history.only_news && !history.missing.empty())
    parts.push_back(counted(history.missing.size(), "cell") + " of the night before missing");
  if (history.followed == 0)
    parts.emplace_back("no cell has two nights to compare");
  else
    parts.push_back(fmt::format(
        "{} changed {}", history.cells.empty() ? "no cell" : counted(history.cells.size(), "cell"), when));
  return join(parts, "; ");
}

// Of the figure that moved last; where only the verdict did, of the one that is largest.
std::string plot_of(const CellHistory& cell, const History& history) {
  if (cell.curves.empty()) return "";
  const auto weight = [](const auto& curve) {
    return std::pair(curve.first.figure == Figure::slope && highest_of(curve.second) >= 1,
                     highest_of(curve.second));
  };
  Gauge gauge = std::ranges::max_element(cell.curves, {}, weight)->first;
  std::vector<Band> bands;
  for (const Turn& turn : cell.turns) {
    if (!turn.shifts.empty()) gauge = turn.shifts.front().gauge;
    const std::size_t last = turn.shifts.empty() ? turn.night : turn.shifts.front().shift.last;
    bands.push_back({"changed", {static_cast<double>(turn.night_before), static_cast<double>(last)}});
  }
  return to_svg({.title = words_for(gauge) + (cell.rehearsed ? " (stand-in, no GPU)" : ""),
                 .x_label = "nights since " + history.nights.front(),
                 .y_label = gauge.figure == Figure::slope ? "growth a " + name_of(gauge.axis) : "peak",
                 .bands = bands,
                 .unit = gauge.unit,
                 .curves = {{name_of(gauge.layer), cell.curves.at(gauge)}}});
}

Document page_of(const History& history, bool with_plots) {
  Document document;
  document.add(Block::Kind::title, headline_of(history));
  if (std::ranges::any_of(history.cells, &CellHistory::rehearsed)) document.paragraph(rehearsal_notice);
  std::vector<Strings> rows = {{"cell", "first night", "change", "what else changed that night"}};
  for (const auto& [cell, turn] : newest_first(history)) {
    rows.push_back({title_of(*cell), history.nights[turn->night], sentences_on(*turn, history),
                    suspects_for(*turn, history)});
  }
  document.table(rows);
  document.paragraph(fmt::format("Followed {} through {}, from {} to {}.", counted(history.followed, "cell"),
                                 counted(history.nights.size(), "night"), history.nights.front(),
                                 history.nights.back()));
  if (!history.missing.empty()) {
    document.paragraph(fmt::format("The latest night lacks {} that the one before has.",
                                   counted(history.missing.size(), "cell")));
    document.add(Block::Kind::fold, "The missing cells");
    document.list(history.missing);
    document.add(Block::Kind::end_of_fold);
  }
  if (!with_plots) return document;
  for (const CellHistory& cell : history.cells) {
    const std::string svg = plot_of(cell, history);
    if (svg.empty()) continue;
    document.add(Block::Kind::heading, title_of(cell));
    document.blocks.push_back({.kind = Block::Kind::figure, .markup = svg});
  }
  return document;
}

JsonObject json_of(const CellState& state) {
  JsonObject json = {{"status", name_of(state.status)}};
  if (state.verdict) json["outcome"] = name_of(*state.verdict);
  if (state.shows_symptom) json["shows_symptom"] = *state.shows_symptom;
  return json;
}

std::string json_of(const History& history) {
  using boost::json::value_from;
  JsonArray changes;
  for (const auto& [cell, turn] : newest_first(history)) {
    JsonObject change = {{"cell", cell->id},
                         {"name", title_of(*cell)},
                         {"first", history.nights[turn->night]},
                         {"summary", value_from(sentences_on(*turn, history))},
                         {"figures", JsonArray()},
                         {"environment", JsonArray()}};
    if (turn->states)
      change["verdict"] = {{"before", json_of(turn->states->first)},
                           {"after", json_of(turn->states->second)}};
    for (const auto& [gauge, shift] : turn->shifts) {
      change["figures"].as_array().push_back({{"layer", name_of(gauge.layer)},
                                              {"figure", name_of(gauge.figure)},
                                              {"kind", shift.sudden ? "step" : "drift"},
                                              {"last", history.nights[shift.last]},
                                              {"before", shift.before},
                                              {"after", shift.after}});
    }
    for (const auto& [name, before, after] : turn->environment)
      change["environment"].as_array().push_back({{"name", name}, {"before", before}, {"after", after}});
    changes.push_back(std::move(change));
  }
  return indented_text({{"changes", changes},
                        {"nights", value_from(history.nights)},
                        {"missing", value_from(history.missing)}});
}

}  // namespace

std::string render(const History& history, HistoryFormat format) {
  switch (format) {
    case HistoryFormat::text:
      return to_text(page_of(history, false));
    case HistoryFormat::md:
      return to_markdown(page_of(history, false));
    case HistoryFormat::html:
      return to_html(page_of(history, true));
    case HistoryFormat::json:
      break;
  }
  return json_of(history);
}

}  // namespace memslope
