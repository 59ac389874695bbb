#include "report/pages.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/evidence.h"
#include "report/explanation.h"
#include "report/timeline.h"
#include "report/words.h"

namespace memslope {
namespace {

Tallies not_skipped(const Record& record) {
  return only(tallies_of(record), [](const Tally& tally) {
    return tally.typical->judged.status != Status::skip || !tally.typical->observed.series.empty();
  });
}

bool has_cuda(const Tallies& tallies) {
  return std::ranges::any_of(tallies, [](const Tally& tally) { return tally.cell.device == Device::cuda; });
}

// Each report, and beside a changed one the same as it was written.
Tallies overview_of(const Record& record) {
  return only(not_skipped(record), [](const Tally& tally) {
    return tally.cell.variant == reported_variant || tally.cell.variant == as_written_variant;
  });
}

void add_case(Document& document, const Record& record, const CaseNote& note, const Tallies& tallies) {
  document.add(Block::Kind::heading, note.id + ": " + note.title);
  document.add(Block::Kind::link, note.source);
  document.paragraph("Question: " + note.question);
  const Result& first = *tallies.front().typical;
  if (const std::string bound = symptom_bound(first); !bound.empty())
    document.paragraph(fmt::format("Symptom: {} Here that is {} or more.", note.saw, bound));
  document.paragraph("Answer: " + note.answer);
  document.list(findings(tallies));
  document.paragraph("Scale: " + scale_of(note, tallies) + ".");
  add_figures(document, tallies);
  add_variants(document, note);
  add_costs(document, tallies);

  document.add(Block::Kind::fold,
               "What is asserted for " + first.id + (tallies.front().rehearsed ? " on the stand-in" : ""));
  add_checks(document, first);
  Words comparisons;
  for (const Comparison& each : record.comparisons) {
    if (each.case_id != note.id) continue;
    comparisons.push_back(fmt::format("{}, {}: {} ({})", name_of(each.check.series.value_or(SeriesKey())),
                                      each.prose.expected, each.prose.measured, name_of(each.check.status)));
  }
  document.list(comparisons);
  document.add(Block::Kind::end_of_fold);
}

void add_run(Document& document, const Result& result) {
  document.paragraph(result.prose.reason);
  document.list(result.prose.notes);
  add_peak(document, result.observed);
  add_timeline_plot(document, result.observed);
  add_phases(document, result.observed);
  add_named_phases(document, result.observed);
  document.table(series_table(result.observed));
  add_checks(document, result);
}

void add_leads(Document& document, const Record& record) {
  if (record.leads.empty()) return;
  document.paragraph(record.leads.front().cause
                         ? "These cases of the corpus have the same cause. The figures are the corpus's own."
                         : "Leads, not a diagnosis: these corpus cases grow in the same layer. The figures "
                           "are the corpus's own.");
  Words items;
  for (const Lead& lead : record.leads) {
    items.push_back(
        fmt::format("{} ({}): {}.{}", lead.case_id, name_of(lead.layer), lead.title,
                    lead.remedies.empty() ? "" : " What helped there: " + join(lead.remedies, "; ") + "."));
  }
  document.list(items);
}

}  // namespace

bool is_corpus(const Record& record) {
  return record.cells.empty() ||
         std::ranges::any_of(record.cells, [](const Result& result) { return result.cell() != nullptr; });
}

std::vector<std::pair<std::string, Tallies>> by_case(const Record& record) {
  // A merged record may hold watched runs beside its cases.
  const bool corpus = is_corpus(record);
  const auto belongs = [&](const Tally& tally) { return !corpus || tally.typical->cell() != nullptr; };
  return grouped(only(not_skipped(record), belongs), [](const Tally& tally) { return tally.cell.case_id; });
}

std::string scale_of(const CaseNote& note, const Tallies& tallies) {
  Words scales;
  const auto length = [](const Tally& tally) { return tally.typical->observed.length; };
  for (const auto& [profile, alike] :
       grouped(tallies, [](const Tally& tally) { return tally.cell.profile; })) {
    const auto [fewest, most] = std::ranges::minmax(alike, {}, length);
    Words steps = {format_number(length(fewest))};
    add_once(steps, format_number(length(most)));
    scales.push_back(fmt::format("{} profile, {} steps; {}", name_of(profile), join(steps, " to "),
                                 note.scales.contains(profile) ? note.scales.at(profile) : ""));
  }
  return join(scales, ". ");
}

Document corpus_summary(const Record& record) {
  Document document;
  document.add(Block::Kind::title, environment_in_brief(record));
  add_rehearsal_notice(document, record);
  for (const auto& [id, tallies] : by_case(record)) {
    document.add(Block::Kind::heading, id + ": " + scale_of(record.note_for(id), tallies));
    Words bounds;
    for (const Tally& tally : tallies) add_once(bounds, symptom_bound(*tally.typical));
    std::erase(bounds, "");
    if (!bounds.empty()) document.add(Block::Kind::heading, "The symptom is at least: " + join(bounds, "; "));
    document.table(grid(record, tallies, RowsBy::variant));
  }
  add_outcome(document, record);
  return document;
}

Document headline(const Record& record) {
  Document document;
  add_rehearsal_notice(document, record);
  const Tallies overview = overview_of(record);
  document.table(grid(record, overview, RowsBy::case_id));
  Words used;
  for (const Tally& tally : tallies_of(record)) add_once(used, name_of(tally.cell.profile));
  const bool by_symptom = std::ranges::any_of(
      overview, [](const Tally& tally) { return !symptom_bound(*tally.typical).empty(); });
  if (by_symptom) document.paragraph(overview_legend);
  const bool cuda_skipped = has_cuda(tallies_of(record)) && !has_cuda(not_skipped(record));
  document.paragraph(fmt::format("Each case's reported variant in the {} profile{}. {}. Record {}.{}",
                                 in_words(used), by_symptom ? "" : "; a peak is the footprint's",
                                 environment_in_brief(record), record.id,
                                 cuda_skipped ? " Its CUDA cells did not run on a GPU." : ""));
  return document;
}

Document corpus_report(const Record& record) {
  Document document = headline(record);
  document.blocks.insert(document.blocks.begin(), {.kind = Block::Kind::title, .text = "memslope results"});
  document.paragraph(how_to_read);
  add_outcome(document, record);
  for (const auto& [id, tallies] : by_case(record)) add_case(document, record, record.note_for(id), tallies);
  document.add(Block::Kind::heading, "Environment");
  add_environment(document, record);
  return document;
}

Document program_report(const Record& record) {
  if (has_several_logs(record)) return logs_report(record);
  Document document;
  const Tallies tallies = tallies_of(record);
  const auto* run = std::get_if<WatchedRun>(&record.cells.front().subject);
  document.add(Block::Kind::title, tallies.size() == 1 ? "memslope: " + growth_of(*tallies.front().typical)
                                                       : "memslope: the same command under each allocator");
  add_rehearsal_notice(document, record);
  if (run != nullptr) document.add(Block::Kind::code, run->command);
  if (record.cells.size() > 1) add_costs(document, tallies);
  if (!record.advice.empty()) {
    document.paragraph(record.advice.front());
    document.add(Block::Kind::code, record.advice.back());
  }
  add_figures(document, tallies);
  for (const Tally& tally : tallies) {
    if (tallies.size() > 1) document.add(Block::Kind::heading, "Under " + tally.allocator);
    add_run(document, *tally.typical);
    if (&tally == &tallies.back()) add_leads(document, record);
    add_explanation(document, *tally.typical, record.leads);
  }
  if (run == nullptr) return document;
  document.add(Block::Kind::fold, "Environment, record " + record.id);
  add_environment(document, record);
  document.add(Block::Kind::end_of_fold);
  return document;
}

}  // namespace memslope
