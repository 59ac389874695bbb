#include "report/pages.h"

#include <fmt/format.h>

#include "base/names.h"
#include "record/nodes.h"
#include "report/corpus/conclusion.h"
#include "report/corpus/symptom_table.h"
#include "report/evidence.h"
#include "report/watch/job_page.h"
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

void add_variants_by_setting(Document& document, const Tallies& tallies) {
  if (spans_versions(tallies))
    add_version_table(document, tallies, RowsBy::variant);
  else
    add_variant_tables(document, tallies);
}

// The marks, and where the figures come from.
void add_footnote(Document& document, const Record& record, const Tallies& tallies) {
  Strings profiles;
  for (const Tally& tally : tallies) add_once(profiles, name_of(tally.cell.profile));
  document.paragraph(legend_for(tallies));
  const bool cuda_skipped = has_cuda(tallies_of(record)) && !has_cuda(not_skipped(record));
  document.paragraph(fmt::format(
      "{}{}. Record {}.{}", profiles.empty() ? "" : "Profile: " + in_words(profiles) + "; ",
      environment_in_brief(record), record.id, cuda_skipped ? " Its CUDA cells did not run on a GPU." : ""));
}

Tallies of_cases(const Record& record) {
  return only(not_skipped(record), [](const Tally& tally) { return tally.typical->cell() != nullptr; });
}

// Alone on a page, a case has headings of its own.
void add_case(Document& document, const Record& record, const CaseNote& note, const Tallies& tallies,
              bool is_alone) {
  document.add(is_alone ? Block::Kind::title : Block::Kind::heading, note.id + ": " + note.title);
  if (is_alone) add_rehearsal_notice(document, record);
  document.add(Block::Kind::link, note.source);
  document.paragraph("The report: " + (note.saw.empty() ? note.question : note.saw));
  add_answer(document, record, tallies);
  add_figures(document, tallies);
  if (is_alone) document.add(Block::Kind::heading, "Which variants show it?");
  add_variants_by_setting(document, tallies);
  if (is_alone)
    document.paragraph(
        fmt::format("{} {}. Record {}.", legend_for(tallies), environment_in_brief(record), record.id));

  document.add(Block::Kind::fold, "What was run");
  document.paragraph("Scale: " + scale_of(note, tallies) + ".");
  add_variants(document, note);
  document.add(Block::Kind::end_of_fold);
  document.add(Block::Kind::fold, "What each variant costs");
  add_costs(document, tallies);
  add_other_growth(document, tallies);
  document.add(Block::Kind::end_of_fold);

  const Result& first = *tallies.front().typical;
  document.add(Block::Kind::fold,
               "What is asserted for " + first.id + (tallies.front().rehearsed ? " on the stand-in" : ""));
  add_checks(document, first);
  Strings comparisons;
  for (const Comparison& each : record.comparisons) {
    if (each.case_id != note.id) continue;
    comparisons.push_back(fmt::format("{}, {}: {} ({})", name_of(each.check.series.value_or(SeriesKey())),
                                      each.prose.expected, each.prose.measured, name_of(each.check.status)));
  }
  document.list(comparisons);
  document.add(Block::Kind::end_of_fold);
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
  Strings scales;
  const auto length = [](const Tally& tally) { return tally.typical->observed.length; };
  const auto sizes_of = [&](const Tally& tally) {
    return std::pair(tally.cell.profile, tally.variant.python && !note.python_scales.empty());
  };
  for (const auto& [sizes, alike] : grouped(tallies, sizes_of)) {
    const auto [profile, python] = sizes;
    const auto [fewest, most] = std::ranges::minmax(alike, {}, length);
    Strings steps = {format_number(length(fewest))};
    add_once(steps, format_number(length(most)));
    const auto& words = python ? note.python_scales : note.scales;
    scales.push_back(fmt::format("{}{} profile, {} {}s; {}", python ? "In Python: " : "", name_of(profile),
                                 join(steps, " to "), alike.front().step,
                                 words.contains(profile) ? words.at(profile) : ""));
  }
  return join(scales, ". ");
}

Document corpus_summary(const Record& record) {
  Document document;
  document.add(Block::Kind::title, environment_in_brief(record));
  add_rehearsal_notice(document, record);
  for (const auto& [id, tallies] : by_case(record)) {
    document.add(Block::Kind::heading, id + ": " + scale_of(record.note_for(id), tallies));
    add_variant_tables(document, tallies);
  }
  document.paragraph(legend_for(of_cases(record)));
  add_outcome(document, record);
  return document;
}

Document headline(const Record& record) {
  Document document;
  add_rehearsal_notice(document, record);
  const Tallies tallies = headline_of(of_cases(record));
  add_overview(document, record, tallies);
  add_footnote(document, record, tallies);
  return document;
}

Document versions_page(const Record& record) {
  const Tallies tallies = headline_of(of_cases(record));
  if (tallies.empty()) throw InputError("the record has no measured case to tabulate");
  Document document;
  add_rehearsal_notice(document, record);
  add_version_table(document, tallies, RowsBy::case_id);
  add_footnote(document, record, tallies);
  return document;
}

Document variants_page(const Record& record) {
  Document document;
  add_rehearsal_notice(document, record);
  const auto cases = by_case(record);
  for (const auto& [id, tallies] : cases) {
    if (cases.size() > 1) document.add(Block::Kind::heading, id);
    add_variants_by_setting(document, tallies);
  }
  add_footnote(document, record, of_cases(record));
  return document;
}

Document corpus_report(const Record& record) {
  const auto cases = by_case(record);
  const bool is_alone = cases.size() == 1;
  Document document;
  if (!is_alone) {
    document = headline(record);
    document.blocks.insert(document.blocks.begin(), {.kind = Block::Kind::title, .text = "memslope results"});
    add_outcome(document, record);
  }
  for (const auto& [id, tallies] : cases) add_case(document, record, record.note_for(id), tallies, is_alone);
  if (is_alone) add_outcome(document, record);
  document.add(Block::Kind::fold, "Environment and terms");
  document.paragraph(how_to_read);
  add_environment(document, record);
  document.add(Block::Kind::end_of_fold);
  return document;
}

Document program_report(const Record& record, Medium medium) {
  if (is_job(record)) return job_report(record);
  const Result& first = record.cells.front();
  if (std::holds_alternative<WatchedRun>(first.subject)) return watch_report(record, medium);
  if (has_several_logs(record)) return logs_report(record);
  Document document;
  document.add(Block::Kind::title, "memslope: " + growth_of(first));
  add_figures(document, tallies_of(record));
  document.paragraph(first.prose.reason);
  document.list(first.prose.notes);
  document.table(series_table(first.observed));
  return document;
}

}  // namespace memslope
