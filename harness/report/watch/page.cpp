#include "report/watch/page.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/evidence.h"
#include "report/sections.h"
#include "report/watch/explanation.h"
#include "report/watch/node_names.h"
#include "report/watch/peak.h"
#include "report/watch/timeline.h"

namespace memslope {
namespace {

// Returns whether the peak is part of the answer, and not of the details. A running job's variables are,
// until the growth has a holder.
bool is_in_answer(const Peak& peak, const Result& result) {
  const std::vector<Finding> findings = findings_to_explain(result);
  if (lists_variables(peak, result)) return findings.empty() || findings.front().holders.empty();
  return &peak == &*result.observed.peak &&
         (leads_with_peak(result) || (findings.empty() && !peak.sites.empty()));
}

std::vector<const Peak*> peaks_of(const Observation& observed) {
  std::vector<const Peak*> peaks;
  if (observed.peak) peaks.push_back(&*observed.peak);
  for (const Peak& peak : observed.other_peaks) peaks.push_back(&peak);
  return peaks;
}

std::vector<Block> answer_to(const Result& result, const std::vector<Lead>& leads) {
  std::vector<Block> blocks = facts_on_growth(result, leads);
  for (const Peak* peak : peaks_of(result.observed)) {
    if (is_in_answer(*peak, result))
      blocks.insert(lists_variables(*peak, result) ? blocks.end() : blocks.begin(), facts_on(*peak, result));
  }
  return blocks;
}

void add_notes(Document& document, const Result& result) {
  const Strings& notes = result.prose.notes;
  Strings items(notes.begin(),
                notes.end() - static_cast<std::ptrdiff_t>(std::min(result.prose.details, notes.size())));
  items.insert(items.begin(), result.prose.reason);
  items.push_back(sentence_on_variables(result));
  std::erase(items, "");
  document.list(items);
  add_named_phases(document, result.observed);
  add_checks(document, result);
}

void add_leads(Document& document, const Record& record) {
  Strings items;
  for (const Lead& lead : record.leads) {
    items.push_back(
        fmt::format("{} ({}): {}.{}", lead.case_id, name_of(lead.layer), lead.title,
                    lead.remedies.empty() ? "" : " What helped there: " + join(lead.remedies, "; ") + "."));
  }
  if (items.empty()) return;
  document.paragraph(record.leads.front().cause
                         ? "These of memslope's cases have the same mechanism. The figures are their own."
                         : "Leads, not a diagnosis: these of memslope's cases grow in the same layer. The "
                           "figures are their own.");
  document.list(items);
}

void add_details(Document& document, const Result& result, const Tally& tally, Medium medium) {
  const Observation& observed = result.observed;
  const Strings& notes = result.prose.notes;
  document.add(Block::Kind::fold, "Layers, phases and the peak");
  document.list(
      {notes.end() - static_cast<std::ptrdiff_t>(std::min(result.prose.details, notes.size())), notes.end()});
  add_series(document, observed);
  add_phases(document, observed);
  for (const Peak* peak : peaks_of(observed)) {
    if (!is_in_answer(*peak, result) && (!peak->sites.empty() || lists_variables(*peak, result)))
      document.blocks.push_back(facts_on(*peak, result));
  }
  add_layers_at_peak(document, observed);
  if (medium == Medium::page && plots_growth(result)) add_timeline_plot(document, observed);
  if (medium == Medium::page) add_stack_of_layers(document, tally);
  document.add(Block::Kind::end_of_fold);
  add_folded_stacks(document, result);
}

}  // namespace

std::string headline_of(const Result& result) {
  if (leads_with_peak(result)) return facts_on(*result.observed.peak, result).text;
  const std::vector<Block> growth = facts_on_growth(result, {});
  return growth.empty() ? growth_of(result) : growth.front().text;
}

Document watch_report(const Record& record, Medium medium) {
  Document document;
  const Tallies tallies = tallies_of(record);
  const bool is_alone = tallies.size() == 1;
  const std::string& command = std::get<WatchedRun>(record.cells.front().subject).command;
  const std::string title =
      is_alone ? headline_of(*tallies.front().typical) : "the same command under each allocator";
  document.add(Block::Kind::title, "memslope: " + title);
  add_rehearsal_notice(document, record);
  document.paragraph(sentence_on_other_nodes(record));
  if (!is_alone) document.add(Block::Kind::code, command);
  if (record.cells.size() > 1) add_run_costs(document, tallies);
  if (!record.advice.empty()) {
    document.paragraph(record.advice.front());
    document.add(Block::Kind::code, record.advice.back());
  }
  if (!is_alone) add_figures(document, tallies);
  for (const Tally& tally : tallies) {
    const Result& result = *tally.typical;
    if (!is_alone) document.add(Block::Kind::heading, "Under " + tally.allocator);
    std::vector<Block> answer = answer_to(result, record.leads);
    if (!answer.empty() && answer.front().text == title) answer.front().text.clear();
    const auto add_answer = [&] {
      document.blocks.insert(document.blocks.end(), answer.begin(), answer.end());
    };
    if (medium == Medium::page) {
      add_answer();
      add_main_plot(document, result, tally.rehearsed);
    }
    if (is_alone) document.add(Block::Kind::code, command);
    add_notes(document, result);
    add_details(document, result, tally, medium);
    if (&tally == &tallies.back() && !record.leads.empty()) {
      document.add(Block::Kind::fold, "Cases like it");
      add_leads(document, record);
      document.add(Block::Kind::end_of_fold);
    }
    if (medium == Medium::terminal) add_answer();
  }
  if (medium == Medium::terminal) return document;
  document.add(Block::Kind::fold, "Environment, record " + record.id);
  document.paragraph(what_layers_are);
  add_environment(document, record);
  document.add(Block::Kind::end_of_fold);
  return document;
}

}  // namespace memslope
