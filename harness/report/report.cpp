#include "report/report.h"

#include <fmt/format.h>

#include "record/json.h"
#include "report/pages.h"

namespace memslope {
namespace {

Document piece(const Record& record, const std::string& format) {
  if (format == "headline") return headline(record);
  Document document;
  add_rehearsal_notice(document, record);
  Words sentences;
  for (const auto& [id, results] : by_case(record)) {
    if (format == "costs")
      add_costs(document, results);
    else
      std::ranges::copy(findings(results), std::back_inserter(sentences));
  }
  document.list(sentences);
  return document;
}

}  // namespace

std::string render(const Record& record, const std::string& format) {
  if (format == "csv") return to_csv(record);
  if (format == "svg") {
    const std::string svg = curves_svg(results_of(record));
    if (svg.empty()) throw InputError("the record has no samples to draw");
    return svg + "\n";
  }
  if (format == "text") return to_text(is_corpus(record) ? corpus_summary(record) : program_report(record));
  if (format != "md" && format != "html") return to_markdown(piece(record, format));
  const Document document = is_corpus(record) ? corpus_report(record) : program_report(record);
  return format == "md" ? to_markdown(document) : to_html(document);
}

std::string render(const Difference& difference, const std::string& format) {
  std::map<Change, int> counts;
  std::vector<Words> changes = {{"cell", "change", "detail"}};
  // A nightly leg lacks hundreds of cells, which would bury its few changes.
  std::vector<Words> folded = {{"cell", "change"}};
  int skipped = 0;
  for (const CellChange& cell : difference.cells) {
    ++counts[cell.change];
    if (cell.skipped_in_both)
      ++skipped;
    else if (format == "md" && (cell.change == Change::added || cell.change == Change::missing))
      folded.push_back({cell.cell, name_of(cell.change)});
    else if (cell.change != Change::unchanged)
      changes.push_back({cell.cell, name_of(cell.change), cell.detail});
  }
  Words totals;
  for (const auto& [change, count] : counts) totals.push_back(fmt::format("{} {}", count, name_of(change)));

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
  std::vector<Words> facts = {{"environment", "old", "new"}};
  for (const auto& [name, before, after] : difference.environment) facts.push_back({name, before, after});
  document.table(facts);
  if (difference.environment.empty()) document.paragraph("The environments are the same.");
  return format == "md" ? to_markdown(document) : to_text(document);
}

Record only_case(Record record, const std::string& case_id) {
  Words ids;
  for (const Cell& cell : record.cells) add_once(ids, cell.case_id);
  if (!is_corpus(record)) throw InputError("this is a record of `watch` or `fit`, which has no cases");
  if (!has(ids, case_id)) throw unknown_name("case", case_id, ids);
  record.excerpt_of = id_of(record);
  std::erase_if(record.cells, [&](const Cell& cell) { return cell.case_id != case_id; });
  std::erase_if(record.comparisons,
                [&](const Comparison& comparison) { return comparison.case_id != case_id; });
  std::erase_if(record.environments, [&](const auto& environment) {
    return std::ranges::find(record.cells, environment.first, &Cell::environment) == record.cells.end();
  });
  return record;
}

}  // namespace memslope
