#include <fmt/format.h>

#include "record/json.h"
#include "report/pages.h"
#include "report/report.h"
#include "suite/repeat_command.h"

namespace memslope {
namespace {

enum class Detail { full, tables, findings };

void add_repeat_commands(Document& document, const Record& record, const Results& results) {
  Words commands;
  for (const auto& [setting, alike] : grouped(results, [](const Result& result) { return result.setting; })) {
    std::vector<const Cell*> cells;
    for (const Result& result : alike)
      cells.insert(cells.end(), result.repeats.begin(), result.repeats.end());
    add_once(commands, repeat_command(record, cells));
  }
  const Facts& environment = record.environment_of(*results.front().typical);
  document.paragraph(
      fmt::format("To repeat this, {} memslope at commit {}:",
                  lookup(environment, "pinned") == "no" ? "with the bundle (ci/bundle) of" : "in a clone of",
                  lookup(environment, "commit")));
  document.add(Block::Kind::code, join(commands, "\n"));
}

void add_reproducers(Document& document, const Path& cases, const std::string& id) {
  if (Path(id).has_parent_path() || id.starts_with('.'))
    return;  // the id comes from a record, which anyone may have written
  for (const auto& [file, language, title] : {std::tuple("repro.py", "python", "Reproducer in Python"),
                                              {"workload.cpp", "cpp", "The C++ workload"}}) {
    const auto source = try_read(cases / id / file);
    if (!source) continue;
    document.add(Block::Kind::fold, title);
    document.blocks.push_back({.kind = Block::Kind::code, .text = *source, .markup = language});
    document.add(Block::Kind::end_of_fold);
  }
}

Document corpus_citation(const Record& record, const Path& cases, Detail detail) {
  Document document;
  add_rehearsal_notice(document, record);
  for (const auto& [id, results] : by_case(record)) {
    const CaseNote note = note_for(record, id);
    document.add(Block::Kind::heading, note.title);
    document.list(findings(results));
    if (detail != Detail::findings) {
      document.paragraph(fmt::format("{} Scale: {}.", note.answer, scale_of(note, results)));
      Words variants;
      for (const VariantNote& variant : note.variants)
        variants.push_back(variant.name + ": " + variant.summary);
      document.list(variants);
      add_costs(document, results);
      document.add(Block::Kind::link, note.source);
    }
    add_repeat_commands(document, record, results);
    if (detail == Detail::full) add_reproducers(document, cases, id);
  }
  if (detail != Detail::full) document.paragraph("This is shortened to fit. Name a case to cite it in full.");
  document.paragraph(how_to_read);
  if (detail != Detail::findings) add_outcome(document, record);
  document.paragraph(
      fmt::format("Measured by memslope, record {}: {}.", id_of(record), environment_in_brief(record)));
  document.add(Block::Kind::fold, "Environment");
  add_environment(document, record);
  document.add(Block::Kind::end_of_fold);
  return document;
}

Document program_citation(const Record& record) {
  Document document = program_report(record);
  document.blocks.front().kind = Block::Kind::heading;
  if (!record.cells.front().series.contains("log")) document.paragraph(how_to_read);
  return document;
}

// Drops the longest blocks first.
std::string within_limit(Document document) {
  const auto length = [](const Block& block) { return to_markdown({{block}}).size(); };
  while (to_markdown(document).size() >= github_comment_limit) {
    Block& longest = *std::ranges::max_element(document.blocks, {}, length);
    if (length(longest) < 100)
      document.blocks.resize(document.blocks.size() / 2);
    else
      longest = {.text = "(Left out to fit a GitHub comment.)"};
  }
  return to_markdown(document);
}

}  // namespace

std::string cite(const Record& record, const Path& cases) {
  if (!is_corpus(record)) return within_limit(program_citation(record));
  if (by_case(record).empty())
    throw std::runtime_error("there is nothing to cite: no cell in this record was measured");
  for (const Detail detail : {Detail::full, Detail::tables}) {
    std::string text = to_markdown(corpus_citation(record, cases, detail));
    if (text.size() < github_comment_limit) return text;
  }
  return within_limit(corpus_citation(record, cases, Detail::findings));
}

}  // namespace memslope
