#include "report/conclusion.h"

#include <fmt/format.h>

#include "base/names.h"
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
      return "it does not reproduce";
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

// "glibc 2.36 and jemalloc", or "glibc 2.36 (libtorch 2.5.1; libtorch 2.10.0)"
std::string places_of(const Tallies& alike, const Tallies& all) {
  Words places;
  for (const auto& [allocator, here] : grouped(alike, &Tally::allocator)) {
    Words settings;
    for (const Tally& tally : here) add_once(settings, std::string(trim(qualified("", tally))));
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
  Words sentences;
  for (const auto& [clause, alike] : groups)
    sentences.push_back(fmt::format("Under {}, {}.", places_of(alike, first_variant), clause));
  const VariantNote& variant = first_variant.front().variant;
  if (variant.name != reported_variant)
    sentences.insert(sentences.begin(), "With the variant " + variant.name + ":");
  return join(sentences, " ");
}

// Only cures that this record shows are given with a figure.
std::string fix_for(const Record& record, const CaseNote& note, const Tallies& tallies) {
  const auto faulty =
      std::ranges::find_if(tallies, [](const Tally& tally) { return is_reproduction(tally.verdict()); });
  if (faulty == tallies.end()) return "";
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
  Words ways;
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

// The first variant under every allocator, then each other under one: the first that shows the symptom.
std::vector<Words> small_table(const Tallies& tallies, std::size_t most_rows) {
  const auto shown =
      std::ranges::find_if(tallies, [](const Tally& tally) { return is_reproduction(tally.verdict()); });
  const Tally& first = shown != tallies.end() ? *shown : tallies.front();
  const std::string& allocator = first.allocator;
  Tallies chosen = only(tallies, [&](const Tally& tally) { return tally.allocator == allocator; });
  // Of several versions, a maintainer wants the newest that has the fault.
  std::string newest = first.setting;
  for (const Tally& tally : chosen) {
    if (tally.cell == first.cell && is_reproduction(tally.verdict())) newest = tally.setting;
  }
  std::ranges::stable_partition(chosen, [&](const Tally& tally) { return tally.setting == newest; });
  std::ranges::copy_if(tallies, std::back_inserter(chosen), [&](const Tally& tally) {
    return tally.allocator != allocator && tally.cell.variant == tallies.front().cell.variant;
  });
  // Where rows must go, the report itself and its first twin stay.
  const auto twin = std::ranges::find_if(chosen, [](const Tally& tally) {
    return tally.variant.role == Role::remedy || tally.variant.role == Role::control;
  });
  if (twin != chosen.end()) std::rotate(chosen.begin() + (twin == chosen.begin() ? 0 : 1), twin, twin + 1);
  if (chosen.size() > 2)
    std::stable_partition(chosen.begin() + 2, chosen.end(), [&](const Tally& tally) {
      return tally.cell.variant == tallies.front().cell.variant;
    });
  chosen.resize(std::min(chosen.size(), most_rows));
  std::ranges::stable_sort(chosen, {}, &Tally::typical);  // back into the record's order

  std::vector<Words> rows = {{"variant", "allocator", "verdict", "measured"}};
  for (const Tally& tally : chosen) {
    const bool altered = tally.variant.planted || !tally.variant.changed.empty();
    rows.push_back({qualified(tally.cell.variant +
                                  (altered ? (tally.variant.planted ? " (planted)" : " (changed)") : ""),
                              tally),
                    tally.allocator, verdict_of(*tally.typical), evidence_of(tally)});
  }
  return rows;
}

// "The symptom is heap +8 KiB/step or more (heap: other malloc memory in use)."
std::string caption_for(const Tallies& tallies) {
  Words bounds;
  for (const Tally& tally : tallies) {
    if (const std::string bound = symptom_bound(*tally.typical); !bound.empty()) {
      const Layer layer = tally.typical->judged.checks.front().series->layer;
      add_once(bounds, fmt::format("{} or more ({} is {})", bound, name_of(layer), meaning_of(layer)));
    }
  }
  return bounds.empty() ? "" : "The symptom is " + join(bounds, "; or ") + ".";
}

}  // namespace

void add_conclusion(Document& document, const Record& record, const Tallies& tallies, std::size_t most_rows) {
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
  const auto is_about_the_symptom = [&](const Tally& tally) {
    return symptom_bound(*tallies.front().typical).empty() || !symptom_bound(*tally.typical).empty();
  };
  document.table(small_table(only(tallies, is_about_the_symptom), most_rows));
  const std::string& changed = first_variant.front().variant.changed;
  document.paragraph(std::string(
      trim(caption_for(tallies) + (changed.empty() ? "" : " Changed from the report: " + changed + "."))));
}

}  // namespace memslope
