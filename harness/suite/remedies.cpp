#include "suite/remedies.h"

#include "record/allocators.h"

namespace memslope {
namespace {

// The runs that differ from the faulty one in nothing but the variant and the allocator.
std::vector<const Result*> runs_beside(const Result& faulty, const Record& record) {
  std::vector<const Result*> runs;
  const CorpusCell& like = *faulty.cell();
  const Facts setting = setting_of(record.environment_of(faulty));
  for (const Result& run : record.cells) {
    const CorpusCell* cell = run.cell();
    if (cell != nullptr && cell->case_id == like.case_id && cell->device == like.device &&
        cell->profile == like.profile && setting_of(record.environment_of(run)) == setting)
      runs.push_back(&run);
  }
  return runs;
}

// On a GPU, what matters is mostly its own memory.
std::optional<double> median_peak(const std::vector<const Result*>& runs) {
  std::vector<double> peaks;
  for (const Result* run : runs) {
    const auto& checks = run->judged.checks;
    const bool on_device =
        !checks.empty() && checks.front().series && has(device_layers, checks.front().series->layer);
    if (const Series* total = run->observed.find(on_device ? Layer::device : Layer::footprint))
      peaks.push_back(total->peak);
  }
  return peaks.empty() ? std::nullopt : std::optional(median(peaks));
}

}  // namespace

std::vector<Candidate> ranked_allocators(const std::vector<const Result*>& runs) {
  std::map<std::string, std::vector<const Result*>> by_allocator;
  for (const Result* run : runs) by_allocator[run->allocator()].push_back(run);
  std::vector<Candidate> candidates;
  for (const auto& [allocator, alike] : by_allocator) {
    const bool growing = std::ranges::any_of(
        alike, [](const Result* run) { return has(run->judged.growing_layers, Layer::allocator); });
    if (const auto peak = median_peak(alike)) candidates.push_back({allocator, growing, *peak});
  }
  std::ranges::stable_sort(candidates, {},
                           [](const Candidate& each) { return std::pair(each.grows, each.peak); });
  return candidates;
}

std::vector<Candidate> ranked_complete_runs(const std::vector<Result>& runs) {
  std::vector<const Result*> complete;
  for (const Result& run : runs) {
    if (run.observed.exit_status == 0 || run.observed.ending.kind == Ending::Kind::timed_out)
      complete.push_back(&run);
  }
  return ranked_allocators(complete);
}

std::vector<Cure> cures_for(const CaseNote& note, const Result* faulty, const Record& record) {
  const auto beside = faulty != nullptr ? runs_beside(*faulty, record) : std::vector<const Result*>();
  const auto runs_of = [&](const std::string& variant, const std::string& allocator) {
    std::vector<const Result*> runs = beside;
    std::erase_if(runs, [&](const Result* run) {
      return run->cell()->variant != variant || run->allocator() != allocator;
    });
    return runs;
  };
  const auto all_are = [](const std::vector<const Result*>& runs, Verdict verdict) {
    return std::ranges::all_of(runs, [&](const Result* run) { return run->judged.verdict == verdict; });
  };
  const CorpusCell cell = faulty != nullptr ? *faulty->cell() : CorpusCell();
  const double faulty_peak = median_peak(runs_of(cell.variant, cell.allocator)).value_or(0);

  const bool python = note.variant(faulty != nullptr ? cell.variant : std::string(reported_variant)).python;
  std::vector<Cure> cures;
  for (const VariantNote& variant : note.variants) {
    const auto runs = runs_of(variant.name, cell.allocator);
    if (variant.role == Role::remedy && variant.python == python && all_are(runs, Verdict::remedy_holds))
      cures.push_back({.summary = variant.summary, .peak = median_peak(runs), .faulty_peak = faulty_peak});
  }
  std::vector<const Result*> healthy;
  for (const auto& allocator : default_allocators()) {
    const auto runs = runs_of(cell.variant, allocator);
    if (allocator != glibc_family && all_are(runs, Verdict::does_not_reproduce))
      healthy.insert(healthy.end(), runs.begin(), runs.end());
  }
  for (const Candidate& candidate : ranked_allocators(healthy))
    cures.push_back({.allocator = candidate.allocator, .peak = candidate.peak, .faulty_peak = faulty_peak});
  return cures;
}

}  // namespace memslope
