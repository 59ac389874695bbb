#include "suite/comparisons.h"

#include "record/allocators.h"
#include "suite/case.h"

namespace memslope {
namespace {

std::optional<double> median_figure(const ComparisonRule& rule, const std::string& id,
                                    const Facts& environment, const Record& record) {
  std::vector<double> values;
  for (const Result& result : record.cells) {
    if (result.id != id || result.cell() == nullptr || result.judged.status == Status::error) continue;
    const Series* series = result.observed.find(rule.layer);
    const Profile profile = result.cell()->profile;
    if (series == nullptr || rule.profile.value_or(profile) != profile ||
        record.environment_of(result) != environment)
      continue;
    if (const auto value = figure_of(*series, rule.figure)) values.push_back(*value);
  }
  return values.empty() ? std::nullopt : std::optional(median(values));
}

}  // namespace

std::optional<Comparison> judge(const ComparisonRule& rule, const std::string& case_id,
                                const std::string& environment, const Record& record) {
  const Facts& facts = record.environments.at(environment);
  const auto of = median_figure(rule, case_id + "/" + rule.of, facts, record);
  const auto over = median_figure(rule, case_id + "/" + rule.over, facts, record);
  if (!of || !over || !in_range(lookup(facts, "glibc"), rule.glibc)) return std::nullopt;
  const Check check{.series = SeriesKey{rule.layer},
                    .figure = rule.figure,
                    .bound = {.min = rule.min},
                    .value = *over > 0 ? std::optional(*of / *over) : std::nullopt,
                    .status = *of > 0 && *of >= rule.min * *over ? Status::pass : Status::fail};
  return Comparison{case_id, environment, check, rule.of, rule.over, *of, *over};
}

void complete(Record& record) {
  std::ranges::sort(record.cases, {}, &CaseNote::place);
  const Strings families = default_allocators();
  Strings environments;  // by libtorch's version
  for (const auto& [key, facts] : record.environments) environments.push_back(key);
  std::ranges::stable_sort(environments, [&](const std::string& left, const std::string& right) {
    return compare_versions(lookup(record.environments.at(left), "libtorch"),
                            lookup(record.environments.at(right), "libtorch")) < 0;
  });
  const auto place_of = [&](const Result& result) {
    const CorpusCell cell =
        result.cell() != nullptr ? *result.cell() : CorpusCell{.allocator = result.allocator()};
    const auto note = std::ranges::find(record.cases, cell.case_id, &CaseNote::id);
    const auto variant =
        note == record.cases.end()
            ? 0
            : std::ranges::find(note->variants, cell.variant, &VariantNote::name) - note->variants.begin();
    const auto family = std::ranges::find(families, allocator_family(cell.allocator)) - families.begin();
    return std::tuple(note - record.cases.begin(), cell.case_id, cell.device, variant, family, cell.allocator,
                      cell.profile, std::ranges::find(environments, result.environment), result.repeat);
  };
  std::ranges::stable_sort(record.cells, {}, place_of);

  record.comparisons.clear();
  for (const CaseNote& note : record.cases) {
    for (const ComparisonRule& rule : note.comparisons) {
      for (const auto& [key, facts] : record.environments) {
        if (auto comparison = judge(rule, note.id, key, record)) record.comparisons.push_back(*comparison);
      }
    }
  }
}

}  // namespace memslope
