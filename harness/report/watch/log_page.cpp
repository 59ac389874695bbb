#include <fmt/format.h>

#include <ranges>

#include "report/pages.h"

namespace memslope {
namespace {

constexpr std::size_t most_plots = 8;

std::string heading_for(const Tallies& tallies) {
  const auto count = [&](Trend trend) {
    return std::ranges::count(tallies, trend, [](const Tally& tally) { return tally.typical->judged.trend; });
  };
  if (const auto growing = count(Trend::growing))
    return fmt::format("growth in {} of {} series", growing, tallies.size());
  if (const auto open = count(Trend::inconclusive))
    return fmt::format("no answer for {} of {} series", open, tallies.size());
  return fmt::format("none of {} series keeps growing", tallies.size());
}

// What holds for every series is said once. The table has what each first note says.
Strings notes_of(const Tallies& tallies) {
  Strings notes;
  for (const Tally& tally : tallies) {
    const Prose& prose = tally.typical->prose;
    const std::string& name = std::get<FittedLog>(tally.typical->subject).column;
    if (!prose.reason.empty()) notes.push_back(name + ": " + prose.reason);
    for (const std::string& note : prose.notes | std::views::drop(1)) {
      const auto shares = [&](const Tally& other) { return has(other.typical->prose.notes, note); };
      add_once(notes, std::ranges::all_of(tallies, shares) ? note : name + ": " + note);
    }
  }
  return notes;
}

}  // namespace

bool has_several_logs(const Record& record) {
  const auto is_log = [](const Result& result) { return std::holds_alternative<FittedLog>(result.subject); };
  return std::ranges::all_of(record.cells, is_log) && tallies_of(record).size() > 1;
}

Document logs_report(const Record& record) {
  const Tallies tallies = tallies_of(record);
  std::vector<Strings> rows;
  for (const Tally& tally : tallies) {
    const auto& log = std::get<FittedLog>(tally.typical->subject);
    std::vector<Strings> table = series_table(tally.typical->observed);
    // The name goes last, since a command line may be long.
    table.front().insert(table.front().end(), {"values", "series"});
    table.back().insert(table.back().end(), {std::to_string(log.values), log.column});
    if (rows.empty()) rows.emplace_back(table.front().begin() + 1, table.front().end());
    rows.emplace_back(table.back().begin() + 1, table.back().end());
  }
  Document document;
  document.add(Block::Kind::title, "memslope: " + heading_for(tallies));
  document.table(rows);
  document.list(notes_of(tallies));
  for (const Tally& tally : tallies | std::views::take(most_plots)) add_figures(document, {tally});
  return document;
}

}  // namespace memslope
