#include <fmt/format.h>

#include "report/corpus/conclusion.h"
#include "report/hunt/hunt_page.h"
#include "report/pages.h"
#include "report/repeat_command.h"
#include "report/report.h"

namespace memslope {
namespace {

enum class Detail { full, tables, conclusions };

void add_repeat_commands(Document& document, const Record& record, const Tallies& tallies,
                         const std::string& repository) {
  const auto fact_of = [&](const Tally& tally, const char* name) {
    return lookup(record.environment_of(*tally.typical), name);
  };
  const std::string pinned = fact_of(tallies.front(), "pinned");
  const char* const where = pinned == "no"      ? "with the bundle (ci/bundle) of"
                            : pinned == "wheel" ? "after pip install of"
                                                : "in a clone of";
  // Outside a clone, the command runs on whichever torch is installed.
  const bool names_torch = pinned != "no" && pinned != "wheel";
  std::string opening =
      fmt::format("To repeat this, {} memslope{}", where, repository.empty() ? "" : " (" + repository + ")");
  for (const auto& [commit, of_commit] :
       grouped(tallies, [&](const Tally& tally) { return fact_of(tally, "commit"); })) {
    Strings commands;
    for (const auto& [setting, alike] : grouped(of_commit, &Tally::setting)) {
      add_once(commands,
               repeat_command(record, runs_in(alike)) +
                   (names_torch ? "" : " # with torch " + replace_all(alike.front().torch, "\n", " ")));
    }
    document.paragraph(fmt::format("{} at commit {}:", std::exchange(opening, "And"), commit));
    document.add(Block::Kind::code, join(commands, "\n"));
  }
}

// What stands unfolded, with as many rows as a minute has room for.
Document opening_of(const Record& record, const Tallies& tallies, const std::string& repository,
                    std::size_t room) {
  constexpr std::size_t most_rows = 9;
  constexpr std::size_t fewest_rows = 2;
  const CaseNote note = record.note_for(tallies.front().cell.case_id);
  for (std::size_t rows = most_rows;; --rows) {
    Document document;
    document.add(Block::Kind::heading, note.title);
    add_conclusion(document, record, tallies, rows);
    add_repeat_commands(document, record, tallies, repository);
    if (rows == fewest_rows || to_markdown(document).size() < room) return document;
  }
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

void add_details(Document& document, const CaseNote& note, const Tallies& tallies) {
  document.add(Block::Kind::fold, "Every variant and allocator");
  document.add(Block::Kind::link, note.source);
  if (!note.saw.empty()) document.paragraph("The report: " + note.saw);
  document.paragraph("Scale: " + scale_of(note, tallies) + ".");
  add_variants(document, note);
  add_costs(document, tallies);
  add_other_growth(document, tallies);
  document.add(Block::Kind::end_of_fold);
}

Document corpus_citation(const Record& record, const Path& cases, const std::string& repository,
                         Detail detail) {
  Document document;
  add_rehearsal_notice(document, record);
  const std::string provenance =
      fmt::format("Measured by memslope, record {}: {}.", record.id, environment_in_brief(record));
  constexpr std::size_t for_the_folds = 250;
  const std::size_t taken = to_markdown(document).size() + provenance.size() + for_the_folds;
  const auto all = by_case(record);
  for (const auto& [id, tallies] : all) {
    const Document opening =
        opening_of(record, tallies, repository, one_minute_read - std::min(taken, one_minute_read));
    document.blocks.insert(document.blocks.end(), opening.blocks.begin(), opening.blocks.end());
    if (all.size() == 1) document.paragraph(provenance);
    if (detail != Detail::conclusions) add_details(document, record.note_for(id), tallies);
    if (detail == Detail::full) add_reproducers(document, cases, id);
  }
  if (detail != Detail::full) document.paragraph("This is shortened to fit. Name a case to cite it in full.");
  if (all.size() > 1) document.paragraph(provenance);
  document.add(Block::Kind::fold, "Environment, terms and checks");
  document.paragraph(how_to_read);
  add_outcome(document, record);
  add_environment(document, record);
  document.add(Block::Kind::end_of_fold);
  return document;
}

Document program_citation(const Record& record) {
  Document document = program_report(record);
  document.blocks.front().kind = Block::Kind::heading;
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

std::string cite(const Record& record, const Path& cases, const std::string& repository) {
  if (!record.hunts.empty()) return within_limit(hunt_citation(record, repository));
  if (!is_corpus(record)) return within_limit(program_citation(record));
  if (by_case(record).empty())
    throw std::runtime_error("there is nothing to cite: no cell in this record was measured");
  for (const Detail detail : {Detail::full, Detail::tables}) {
    std::string text = to_markdown(corpus_citation(record, cases, repository, detail));
    if (text.size() < github_comment_limit) return text;
  }
  return within_limit(corpus_citation(record, cases, repository, Detail::conclusions));
}

}  // namespace memslope
