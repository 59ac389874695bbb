#include <fmt/format.h>

#include "base/names.h"
#include "report/report.h"
#include "report/sections.h"
#include "report/watch/before_after.h"
#include "report/words.h"

namespace memslope {
namespace {

std::string detail_of(const CellChange& cell) {
  Strings parts;
  for (const FigureChange& each : cell.figures) {
    const auto format = [&](double value) { return format_figure(value, each.figure, each.unit, each.axis); };
    parts.push_back(fmt::format("{} {}: {} to {}", name_of(each.layer), words_for(each.figure),
                                format(each.before), format(each.after)));
  }
  if (!parts.empty() || cell.witness == nullptr) return join(parts, "; ");
  return (cell.change != Change::not_measured ? ""
          : cell.witness_is_old               ? "old: "
                                              : "new: ") +
         cell.witness->prose.reason;
}

std::string in_format(const Document& document, Format format) {
  if (format == Format::html) return to_html(document);
  return format == Format::md ? to_markdown(document) : to_text(document);
}

}  // namespace

std::string render(const std::vector<RunChange>& changes, const Record& before, const Record& after,
                   Format format) {
  return in_format(
      before_and_after(changes, before, after, format == Format::text ? Medium::terminal : Medium::page),
      format);
}

std::string render(const Difference& difference, Format format) {
  std::map<Change, int> counts;
  std::vector<Strings> changes = {{"cell", "change", "detail"}};
  // A nightly leg lacks hundreds of cells, which would bury its few changes.
  std::vector<Strings> folded = {{"cell", "change"}};
  int skipped = 0;
  for (const CellChange& cell : difference.cells) {
    ++counts[cell.change];
    if (cell.skipped_in_both)
      ++skipped;
    else if (format == Format::md && (cell.change == Change::added || cell.change == Change::missing))
      folded.push_back({cell.cell, words_for(cell.change)});
    else if (cell.change != Change::unchanged)
      changes.push_back({cell.cell, words_for(cell.change), detail_of(cell)});
  }
  Strings totals;
  for (const auto& [change, count] : counts) totals.push_back(fmt::format("{} {}", count, words_for(change)));

  Document document;
  document.add(Block::Kind::heading, "Cells: " + join(totals, ", "));
  if (difference.rehearsed) document.paragraph(rehearsal_notice);
  document.table(changes);
  if (folded.size() > 1) {
    document.add(Block::Kind::fold, "The new and missing cells");
    document.table(folded);
    document.add(Block::Kind::end_of_fold);
  }
  if (skipped > 0) document.paragraph(fmt::format("{} cells were skipped in both records.", skipped));
  document.paragraph(
      fmt::format("A change counts when the intervals and repeats do not overlap, and a live layer's slope "
                  "differs by a factor of {}, "
                  "or a peak by a factor of {} and {}.",
                  least_slope_ratio, least_peak_ratio, format_amount(least_peak_difference)));
  std::vector<Strings> facts = {{"environment", "old", "new"}};
  for (const auto& [name, before, after] : difference.environment) facts.push_back({name, before, after});
  document.table(facts);
  if (difference.environment.empty()) document.paragraph("The environments are the same.");
  return in_format(document, format);
}

}  // namespace memslope
