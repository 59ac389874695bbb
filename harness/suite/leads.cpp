#include "suite/leads.h"

#include <ranges>

#include "record/allocators.h"

namespace memslope {
namespace {

bool shows_growth_in(const Variant& variant, Layer layer) {
  const auto asserted = growth_asserted_by(variant, has(device_layers, layer) ? Device::cuda : Device::cpu);
  // What a live leak does to the allocator is no lead for a program whose live memory is flat.
  const bool leaks = has(asserted, SeriesKey{Layer::tensors}) || has(asserted, SeriesKey{Layer::heap});
  return variant.note.role == Role::fault && !variant.note.planted && has(asserted, SeriesKey{layer}) &&
         !(layer == Layer::allocator && leaks);
}

// A false alarm does not grow, so it is no lead for a program that does.
bool is_false_alarm(const Variant& variant) {
  return variant.symptom && variant.symptom->nature == Nature::false_alarm;
}

const Result* measured_under_glibc(const Record& measured, const std::string& case_id,
                                   const std::string& variant) {
  const CorpusCell wanted{.case_id = case_id, .variant = variant, .allocator = std::string(glibc_family)};
  const auto found = std::ranges::find_if(measured.cells, [&](const Result& result) {
    return result.cell() != nullptr && *result.cell() == wanted &&
           result.observed.find(Layer::footprint) != nullptr;
  });
  return found != measured.cells.end() ? &*found : nullptr;
}

}  // namespace

// What cures one library's leak says nothing of another's.
bool may_have_leads(const Finding& finding) {
  return !finding.negligible && finding.cause != Cause::unknown && finding.cause != Cause::native;
}

std::vector<Resemblance> resemblances_to(const std::vector<Finding>& findings, const std::vector<Case>& cases,
                                         const Record& measured) {
  constexpr std::size_t leads_per_layer = 2;
  constexpr std::size_t layers_followed = 2;
  std::vector<Resemblance> leads;
  Strings taken;
  for (const Finding& finding : findings | std::views::take(layers_followed)) {
    if (!may_have_leads(finding)) continue;
    const bool is_minor = traits_of(finding.layer).unit == Unit::bytes &&
                          finding.slope.value < findings.front().slope.value / 10;
    if (is_minor && findings.front().cause != Cause::fragmentation) continue;
    std::multimap<double, Resemblance> by_distance;
    for (const Case& each : cases) {
      const auto fault = std::ranges::find_if(
          each.variants, [&](const Variant& variant) { return shows_growth_in(variant, finding.layer); });
      if (each.note.cause != finding.cause || fault == each.variants.end() || is_false_alarm(*fault) ||
          has(taken, each.note.id))
        continue;
      const Result* known = measured_under_glibc(measured, each.note.id, fault->note.name);
      const double ratio =
          known != nullptr ? slope_of(known->observed.find(finding.layer)) / finding.slope.value : 0;
      by_distance.emplace(ratio > 0 ? std::max(ratio, 1 / ratio) : unlimited,
                          Resemblance{each.note, finding.layer, cures_for(each.note, known, measured)});
    }
    for (const auto& [distance, lead] : by_distance | std::views::take(leads_per_layer)) {
      leads.push_back(lead);
      taken.push_back(lead.note.id);
    }
  }
  return leads;
}

}  // namespace memslope
