#include "suite/matrix.h"

#include <charconv>

#include "base/names.h"
#include "record/allocators.h"

namespace memslope {
namespace {

void require_known(const std::string& kind, const Strings& names, const Strings& valid) {
  for (const auto& name : names) {
    if (!has(valid, name)) throw unknown_name(kind, name, valid);
  }
}

bool is_chosen(const auto& choice, const auto& value) { return choice.empty() || has(choice, value); }

std::vector<const Case*> chosen_cases(const std::vector<Case>& cases, const Selection& selection) {
  Strings ids;
  Strings variants;
  std::vector<const Case*> chosen;
  for (const Case& each : cases) {
    ids.push_back(each.note.id);
    if (!is_chosen(selection.cases, each.note.id)) continue;
    chosen.push_back(&each);
    for (const VariantNote& variant : each.note.variants) add_once(variants, variant.name);
  }
  require_known("case", selection.cases, ids);
  require_known("variant", selection.variants, variants);
  std::ranges::stable_sort(chosen, {}, [&](const Case* each) {
    const auto& sizes = each->variants.front().sizes;
    return sizes.contains(selection.profile) ? sizes.at(selection.profile).at("cost") : 0;
  });
  return chosen;
}

int whole_number(std::string_view text) {
  int number = 0;
  return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : 0;
}

}  // namespace

std::string Job::id() const {
  return join({of_case->note.id, variant->note.name, name_of(device), allocator.name}, "/");
}

std::vector<Job> jobs_for(const std::vector<Case>& cases, const Selection& selection) {
  const std::vector<Allocator> allocators =
      find_allocators(selection.allocators.empty() ? default_allocators() : selection.allocators);

  std::vector<Job> once;
  for (const Case* each : chosen_cases(cases, selection)) {
    for (const Variant& variant : each->variants) {
      for (const auto& [device, rows] : variant.expectations) {
        if (!is_chosen(selection.variants, variant.note.name) || !is_chosen(selection.devices, device) ||
            !variant.sizes.contains(selection.profile))
          continue;
        for (const Allocator& allocator : allocators) {
          if (!is_chosen(variant.allocators, allocator_family(allocator.name))) continue;
          once.push_back({each, &variant, device, allocator, selection.profile});
        }
      }
    }
  }
  if (once.empty())
    throw InputError(
        "no cell has this variant, device, allocator and profile; `memslope list` shows what each variant "
        "runs on");

  std::vector<Job> jobs;
  for (int repeat = 0; repeat < selection.repeats; ++repeat) {
    for (const Job& job : once) jobs.emplace_back(job).repeat = repeat;
  }
  return jobs;
}

std::vector<Platform> platforms_of(const std::vector<Job>& jobs) {
  std::vector<Platform> used;
  for (const Job& job : jobs) add_once(used, job.platform());
  return used;
}

Part parse_shard(const std::string& shard) {
  if (shard.empty()) return {};
  const auto numbers = split(shard, '/');
  const Part part{.shard = whole_number(numbers.front()), .shards = whole_number(numbers.back())};
  if (numbers.size() != 2 || part.shard < 1 || part.shard > part.shards)
    throw InputError("--shard '" + shard + "' is not K/N with K from 1 to N");
  return part;
}

Part take_shard(std::vector<Job>& jobs, const std::string& shard) {
  Part part = parse_shard(shard);
  std::string matrix;
  for (const Job& job : jobs) matrix += job.id() + name_of(job.profile);
  part.matrix = digest(matrix);

  // Each job goes to the shard with the least work so far. CUDA cells are dealt apart, as they are often
  // skipped.
  std::map<Device, std::vector<double>> loads;
  std::erase_if(jobs, [&](const Job& job) {
    auto& load = loads[job.device];
    load.resize(std::min(static_cast<std::size_t>(part.shards), jobs.size()));
    const auto lightest = std::ranges::min_element(load);
    *lightest += job.cost();
    return lightest - load.begin() + 1 != part.shard;
  });
  part.cells = jobs.size();
  return part;
}

}  // namespace memslope
