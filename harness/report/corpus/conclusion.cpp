#include "report/corpus/conclusion.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/corpus/symptom_table.h"
#include "report/evidence.h"
#include "report/prose.h"
#include "report/words.h"

namespace memslope {
namespace {

// What follows "Under glibc 2.36, ".
std::string clause_for(const Tally& tally) {
  const Result& result = *tally.typical;
  if (symptom_bound(result).empty()) return "the verdict is: " + verdict_of(result);
  switch (tally.verdict()) {
    using enum Verdict;
    case leak:
      return "this reproduces, and it is a leak";
    case bounded_rise:
      return "this reproduces, but it is no leak: memory rises, and then stops";
    case false_alarm:
      return "this reproduces, but it is a false alarm";
    case reproduces:
      return "this reproduces";
    case does_not_reproduce:
      return tally.fixed_by.empty() ? "it does not reproduce" : "the bug is " + verdict_of(tally);
    case not_reproduced:
      return "the report is not reproduced";
    case no_longer_reproduces:
      return "it no longer reproduces";
    case unexpected:
      return "the result is not as expected";
    case not_judged:
      if (!result.judged.shows_symptom) break;
      return fmt::format("the symptom {} in this run, but is not asserted",
                         *result.judged.shows_symptom ? "shows" : "does not show");
    case planted_fault_caught:
    case no_cure:
    case remedy_holds:
    case as_expected:
    case not_measured:
    case skipped:
      break;
  }
  return "the verdict is: " + verdict_of(result);
}

// "glibc 2.36 and jemalloc", or "glibc 2.36 (2.5.1; 2.10.0)"
std::string places_of(const Tallies& alike, const Tallies& all) {
  const bool one_source = grouped(all, &Tally::source).size() == 1;
  Strings places;
  for (const auto& [allocator, here] : grouped(alike, &Tally::allocator)) {
    Strings settings;
    for (const Tally& tally : here) {
      const std::string setting(trim(qualified("", tally)));
      add_once(settings, setting == "libtorch " + tally.torch && one_source ? tally.version : setting);
    }
    const bool everywhere = std::ranges::count(all, allocator, &Tally::allocator) == std::ssize(here);
    std::ranges::replace(settings, std::string(), "on " + name_of(Device::cpu));
    places.push_back(everywhere ? allocator : fmt::format("{} ({})", allocator, join(settings, "; ")));
  }
  return in_words(places);
}

std::string sentences_on(const Tallies& first_variant) {
  auto groups = grouped(first_variant, clause_for);
  std::ranges::stable_partition(
      groups, [](const auto& group) { return is_reproduction(group.second.front().verdict()); });
  Strings sentences;
  for (const auto& [clause, alike] : groups)
    sentences.push_back(fmt::format("Under {}, {}.", places_of(alike, first_variant), clause));
  const VariantNote& variant = first_variant.front().variant;
  if (variant.name != reported_variant)
    sentences.insert(sentences.begin(), "With the variant " + variant.name + ":");
  return join(sentences, " ");
}

// The same cell on the newest version that has the fault, which is what a maintainer wants.
const Tally& newest_like(const Tally& like, const Tallies& tallies) {
  const Tally* newest = &like;
  for (const Tally& tally : tallies) {
    if (tally.cell == like.cell && is_reproduction(tally.verdict())) newest = &tally;
  }
  return *newest;
}

// Only cures that this record shows are given with a figure.
std::string fix_for(const Record& record, const CaseNote& note, const Tallies& tallies) {
  const auto first =
      std::ranges::find_if(tallies, [](const Tally& tally) { return is_reproduction(tally.verdict()); });
  if (first == tallies.end()) return "";
  const Tally* const faulty = &newest_like(*first, tallies);
  std::vector<Cure> cures = cures_for(note, faulty->typical, record);
  std::ranges::stable_partition(cures, [](const Cure& cure) { return cure.peak.has_value(); });
  const auto preload = std::ranges::find_if(cures, [](const Cure& cure) { return !cure.allocator.empty(); });
  if (preload != cures.end()) {
    cures.erase(
        std::remove_if(preload + 1, cures.end(), [](const Cure& cure) { return !cure.allocator.empty(); }),
        cures.end());
    std::rotate(cures.begin(), preload, preload + 1);
    cures.front().summary = "Run with " + std::exchange(cures.front().allocator, "") + " in LD_PRELOAD";
  }
  constexpr std::size_t most_cures = 3;
  // A false alarm is about what stays resident, which a peak does not show.
  const bool is_harmless = faulty->verdict() == Verdict::false_alarm;
  Strings ways;
  for (const Cure& cure : std::span(cures).first(std::min(cures.size(), most_cures)))
    ways.push_back(is_harmless ? cure.summary : words_for(cure));
  const std::string all = join(ways, ". Or: ") + ".";
  if (is_harmless)
    return "Nothing needs fixing." + (ways.empty() ? "" : " To lower the figure anyway: " + all);
  if (ways.empty()) return "No fix is measured here.";
  return (faulty->cell.variant == reported_variant ? "Fix: "
                                                   : "Fix, for the variant " + faulty->cell.variant + ": ") +
         all;
}

// One setting's runs with the headline variant's symptom. Where rows must go, that variant and a twin stay.
Tallies first_rows(const Tallies& tallies, std::size_t most_rows) {
  const Tallies headline = headline_of(tallies);
  const Tally& chosen = newest_like(headline.front(), tallies);
  const Tallies alike =
      by_symptom(only(tallies, [&](const Tally& tally) {
        return tally.setting == chosen.setting && tally.variant.python == chosen.variant.python;
      })).front();
  Strings variants = {chosen.cell.variant};
  for (const Role role : {Role::remedy, Role::control, Role::fault, Role::guard}) {
    for (const Tally& tally : alike) {
      if (tally.variant.role == role && variants.size() < most_rows) add_once(variants, tally.cell.variant);
    }
  }
  return only(alike, [&](const Tally& tally) { return has(variants, tally.cell.variant); });
}

// "Here heap is other malloc memory in use."
std::string meaning_for(const Tally& tally) {
  const std::vector<Check> checks = deciding_checks(*tally.typical);
  if (checks.empty()) return "";
  const Layer layer = checks.front().series->layer;
  return fmt::format("Here {} is {}.", name_of(layer), meaning_of(layer));
}

}  // namespace

void add_answer(Document& document, const Record& record, const Tallies& tallies) {
  const CaseNote note = record.note_for(tallies.front().cell.case_id);
  const Tallies first_variant =
      only(tallies, [&](const Tally& tally) { return tally.cell.variant == tallies.front().cell.variant; });
  // The manifest's explanation is of the results that it expects.
  const bool explained =
      std::ranges::any_of(tallies,
                          [](const Tally& tally) { return tally.typical->judged.status == Status::pass; }) &&
      std::ranges::none_of(first_variant,
                           [](const Tally& tally) { return tally.typical->judged.status == Status::fail; });
  const bool only_elsewhere = std::ranges::all_of(
      first_variant, [](const Tally& tally) { return tally.verdict() == Verdict::does_not_reproduce; });
  document.paragraph(sentences_on(first_variant) +
                     (explained ? (only_elsewhere ? " Where it does: " : " ") + note.answer : ""));
  document.paragraph(fix_for(record, note, tallies));
}

void add_conclusion(Document& document, const Record& record, const Tallies& tallies, std::size_t most_rows) {
  add_answer(document, record, tallies);
  Tallies shown = first_rows(tallies, most_rows);
  const Tally first = shown.front();
  const Tallies on_each_version = only(tallies, [&](const Tally& tally) { return tally.cell == first.cell; });
  if (first.setting == "libtorch " + first.torch) {
    document.paragraph("On " + first.torch + ":");
    for (Tally& tally : shown) tally.setting.clear();
  }
  add_variant_tables(document, shown);
  if (spans_versions(on_each_version)) {
    add_version_table(document, on_each_version, RowsBy::variant);
    shown.insert(shown.end(), on_each_version.begin(), on_each_version.end());
  }
  const std::string& changed = first.variant.changed;
  Strings notes = {legend_for(shown), meaning_for(first),
                   changed.empty() ? "" : "Changed from the report: " + changed + "."};
  std::erase(notes, "");
  document.paragraph(join(notes, " "));
}

}  // namespace memslope
