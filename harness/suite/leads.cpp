#include "suite/leads.h"

#include "record/allocators.h"

namespace memslope {
namespace {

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

std::optional<Resemblance> resemblance_to(const std::string& case_id, Layer layer,
                                          const std::vector<Case>& cases, const Record& measured) {
  const auto found = std::ranges::find(cases, case_id, [](const Case& each) { return each.note.id; });
  if (found == cases.end()) return std::nullopt;
  const Result* known = measured_under_glibc(measured, case_id, found->variants.front().note.name);
  return Resemblance{found->note, layer, cures_for(found->note, known, measured)};
}

}  // namespace memslope
