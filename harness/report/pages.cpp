#include "report/pages.h"

#include <fmt/format.h>

#include "record/json.h"

namespace memslope {
namespace {

Results not_skipped(const Record& record) {
  return only(results_of(record),
              [](const Cell& cell) { return cell.status != Status::skip || !cell.series.empty(); });
}

bool has_cuda(const Results& results) {
  return std::ranges::any_of(results, [](const Result& result) { return result.typical->device == "cuda"; });
}

void add_overview(Document& document, const Record& record) {
  const Results reported =
      only(not_skipped(record), [](const Cell& cell) { return cell.variant == "reported"; });
  document.table(grid(reported, RowsBy::case_id));
}

void add_case(Document& document, const Record& record, const CaseNote& note, const Results& results) {
  document.add(Block::Kind::heading, note.id + ": " + note.title);
  document.add(Block::Kind::link, note.source);
  document.paragraph("Question: " + note.question);
  document.paragraph("Answer: " + note.answer);
  document.list(findings(results));
  document.paragraph(
      fmt::format("The port is {}. {}", note.fidelity == "faithful" ? "faithful" : "an analogue", note.port));
  document.paragraph("Scale: " + scale_of(note, results) + ".");
  add_figures(document, results);
  Words variants;
  for (const VariantNote& variant : note.variants) {
    variants.push_back(fmt::format("{} ({}): {}", variant.name, name_of(variant.role), variant.summary));
  }
  document.list(variants);
  add_costs(document, results);

  const Cell& first = *results.front().typical;
  document.add(Block::Kind::fold,
               "What is asserted for " + first.id + (results.front().rehearsed ? " on the stand-in" : ""));
  add_checks(document, first);
  Words comparisons;
  for (const auto& [case_id, environment, check] : record.comparisons) {
    if (case_id != note.id) continue;
    comparisons.push_back(
        fmt::format("{}, {}: {} ({})", check.series, check.expected, check.measured, name_of(check.status)));
  }
  document.list(comparisons);
  document.add(Block::Kind::end_of_fold);
}

void add_run(Document& document, const Cell& cell) {
  if (!cell.reason.empty()) document.paragraph(cell.reason);
  document.list(cell.notes);
  document.table(series_table(cell));
  add_checks(document, cell);
}

void add_leads(Document& document, const Record& record) {
  if (record.leads.empty()) return;
  document.paragraph(
      "Leads, not a diagnosis: these corpus cases grow in the same layer. The figures are the corpus's own.");
  Words items;
  for (const Lead& lead : record.leads) {
    items.push_back(
        fmt::format("{} ({}): {}.{}", lead.case_id, lead.layer, lead.title,
                    lead.remedies.empty() ? "" : " What helped there: " + join(lead.remedies, "; ") + "."));
  }
  document.list(items);
}

}  // namespace

bool is_corpus(const Record& record) { return record.cells.empty() || !record.cells.front().case_id.empty(); }

std::vector<std::pair<std::string, Results>> by_case(const Record& record) {
  return grouped(not_skipped(record), [](const Result& result) { return result.typical->case_id; });
}

CaseNote note_for(const Record& record, const std::string& case_id) {
  const auto note = std::ranges::find(record.cases, case_id, &CaseNote::id);
  return note == record.cases.end() ? CaseNote{.id = case_id} : *note;
}

std::string scale_of(const CaseNote& note, const Results& results) {
  Words scales;
  for (const auto& [profile, alike] :
       grouped(results, [](const Result& result) { return result.typical->profile; })) {
    const auto [fewest, most] =
        std::ranges::minmax(alike, {}, [](const Result& result) { return result.typical->length; });
    Words steps = {format_number(fewest.typical->length)};
    add_once(steps, format_number(most.typical->length));
    scales.push_back(
        fmt::format("{} profile, {} steps; {}", profile, join(steps, " to "), lookup(note.scales, profile)));
  }
  return join(scales, ". ");
}

Document corpus_summary(const Record& record) {
  Document document;
  document.add(Block::Kind::title, environment_in_brief(record));
  add_rehearsal_notice(document, record);
  for (const auto& [id, results] : by_case(record)) {
    document.add(Block::Kind::heading, id + ": " + scale_of(note_for(record, id), results));
    document.table(grid(results, RowsBy::variant));
  }
  add_outcome(document, record);
  return document;
}

Document headline(const Record& record) {
  Document document;
  add_rehearsal_notice(document, record);
  add_overview(document, record);
  Words used;
  for (const Cell& cell : record.cells) add_once(used, cell.profile);
  const bool cuda_skipped = has_cuda(results_of(record)) && !has_cuda(not_skipped(record));
  document.paragraph(fmt::format(
      "Each case's reported variant in the {} profile; a peak is the footprint's. {}. Record {}.{}",
      in_words(used), environment_in_brief(record), id_of(record),
      cuda_skipped ? " Its CUDA cells did not run on a GPU." : ""));
  return document;
}

Document corpus_report(const Record& record) {
  Document document = headline(record);
  document.blocks.insert(document.blocks.begin(), {.kind = Block::Kind::title, .text = "memslope results"});
  document.paragraph(how_to_read);
  add_outcome(document, record);
  for (const auto& [id, results] : by_case(record)) add_case(document, record, note_for(record, id), results);
  document.add(Block::Kind::heading, "Environment");
  add_environment(document, record);
  return document;
}

Document program_report(const Record& record) {
  Document document;
  const Results results = results_of(record);
  const bool is_log = record.cells.front().series.contains("log");
  document.add(Block::Kind::title, results.size() == 1 ? "memslope: " + finding_of(*results.front().typical)
                                                       : "memslope: the same command under each allocator");
  add_rehearsal_notice(document, record);
  if (!is_log) document.add(Block::Kind::code, record.cells.front().command);
  if (record.cells.size() > 1) add_costs(document, results);
  if (!record.advice.empty()) {
    document.paragraph(record.advice.front());
    document.add(Block::Kind::code, record.advice.back());
  }
  add_figures(document, results);
  for (const Result& result : results) {
    if (results.size() > 1) document.add(Block::Kind::heading, "Under " + result.allocator);
    add_run(document, *result.typical);
  }
  add_leads(document, record);
  if (is_log) return document;
  document.add(Block::Kind::fold, "Environment, record " + id_of(record));
  add_environment(document, record);
  document.add(Block::Kind::end_of_fold);
  return document;
}

}  // namespace memslope
