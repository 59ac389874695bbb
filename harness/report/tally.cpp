#include "report/tally.h"

#include <fmt/format.h>

#include <set>

#include "base/names.h"
#include "record/allocators.h"

namespace memslope {
namespace {

double peak_in(const Result* result) {
  const Series* main = result->observed.main_series();
  return main != nullptr ? main->peak : 0;
}

const Result* typical_of(std::vector<const Result*> repeats) {
  for (const Status bad : {Status::fail, Status::error}) {
    const auto found =
        std::ranges::find(repeats, bad, [](const Result* result) { return result->judged.status; });
    if (found != repeats.end()) return *found;
  }
  // A claim that memory stops must hold in every repeat.
  const auto open = [](const Result* result) { return result->judged.verdict == Verdict::reproduces; };
  if (std::ranges::any_of(repeats, open)) std::erase_if(repeats, std::not_fn(open));
  std::ranges::stable_sort(repeats, {}, peak_in);
  return repeats[repeats.size() / 2];
}

CorpusCell cell_of(const Result& result) {
  return result.cell() != nullptr ? *result.cell() : CorpusCell{.allocator = result.allocator()};
}

std::string allocator_label(const Result& result, const Facts& environment) {
  if (const auto& loaded = result.observed.loaded; loaded && loaded->name == builtin_allocator)
    return loaded->name;
  return result.allocator() == glibc_family ? std::string(trim("glibc " + lookup(environment, "glibc")))
                                            : result.allocator();
}

// By environment key. Facts that people choose are named; a case's environments on one device and in one
// language that differ otherwise are numbered.
Facts setting_labels(const Record& record, const CorpusCell& like, bool python) {
  std::map<std::string, std::set<Facts>> settings_by_label;
  Facts labels;
  for (const auto& [key, facts] : record.environments) {
    const auto is_here = [&](const Result& result) {
      return result.environment == key && cell_of(result).case_id == like.case_id &&
             cell_of(result).device == like.device;
    };
    if (facts.contains("python") != python || std::ranges::none_of(record.cells, is_here)) continue;
    Strings words;
    if (is_rehearsal(facts)) words.emplace_back(stand_in_gpu);
    const auto add_if_it_differs = [&](const char* name, auto value_in) {
      const auto differs = [&](const auto& other) {
        return !has(Strings{"", value_in(facts)}, value_in(other.second));
      };
      if (!value_in(facts).empty() && std::ranges::any_of(record.environments, differs))
        words.push_back(join({name, value_in(facts)}, " "));
    };
    add_if_it_differs("libtorch", torch_of);
    add_if_it_differs("threads", [](const Facts& some) { return lookup(some, "threads"); });
    for (const auto& [name, value] : facts) {
      if (name.starts_with("env ")) words.push_back(name.substr(4) + "=" + value);
    }
    labels[key] = join(words, ", ");
    settings_by_label[labels[key]].insert(setting_of(facts));
  }
  for (auto& [key, label] : labels) {
    const std::set<Facts>& alike = settings_by_label[label];
    const auto number = std::distance(alike.begin(), alike.find(setting_of(record.environments.at(key)))) + 1;
    if (alike.size() > 1) label += fmt::format("{}set-up {}", label.empty() ? "" : ", ", number);
  }
  return labels;
}

// A variant's own variable outranks --env, and its row must not pass for a trial of the other value.
std::string with_overrides(std::string label, const Result& result, const Facts& environment) {
  for (const auto& [name, value] : result.observed.variables) {
    const auto chosen = environment.find("env " + name);
    if (chosen == environment.end() || chosen->second == value) continue;
    const std::string assignment = join({name, chosen->second}, "=");
    label = replace_all(label, assignment, assignment + " (overridden by the variant)");
  }
  return label;
}

}  // namespace

Tallies tallies_of(const Record& record) {
  std::map<std::tuple<std::string, Device, bool>, Facts> settings;
  const bool mixed_profiles = std::ranges::any_of(record.cells, [&](const Result& result) {
    return cell_of(result).profile != cell_of(record.cells.front()).profile;
  });
  Tallies tallies;
  std::map<Strings, std::size_t> places;
  for (const Result& result : record.cells) {
    const CorpusCell cell = cell_of(result);
    const Facts& environment = record.environment_of(result);
    const CaseNote note = record.note_for(cell.case_id);
    const bool python = environment.contains("python");
    Facts& labels = settings[{cell.case_id, cell.device, python}];
    if (labels.empty()) labels = setting_labels(record, cell, python);
    Tally tally{.cell = cell,
                .variant = note.variant(cell.variant),
                .allocator = allocator_label(result, environment),
                .setting = with_overrides(labels.at(result.environment), result, environment),
                .rehearsed = is_rehearsal(environment),
                .version = lookup(environment, "libtorch"),
                .source = torch_source(environment),
                .torch = torch_of(environment),
                .step = python && !note.python_step.empty() ? note.python_step : "step"};
    // A variant with a remark has a story of its own.
    if (compare_versions(tally.version, note.fixed_by) >= 0 && tally.variant.remark.empty())
      tally.fixed_by = note.fixed_by;
    if (mixed_profiles) tally.setting += (tally.setting.empty() ? "" : ", ") + name_of(cell.profile);
    const auto [place, added] =
        places.try_emplace({result.id, tally.allocator, tally.setting}, tallies.size());
    if (added) tallies.push_back(tally);
    tallies[place->second].repeats.push_back(&result);
  }
  for (Tally& tally : tallies) tally.typical = typical_of(tally.repeats);
  return tallies;
}

std::vector<const Result*> runs_in(const Tallies& tallies) {
  std::vector<const Result*> runs;
  for (const Tally& tally : tallies) runs.insert(runs.end(), tally.repeats.begin(), tally.repeats.end());
  return runs;
}

Strings allocators_in(const Tallies& tallies) {
  Strings allocators;
  for (const Tally& tally : tallies) add_once(allocators, tally.allocator);
  return allocators;
}

std::string qualified(std::string name, const Tally& tally) {
  if (tally.cell.device == Device::cuda) name += " on cuda";
  if (!tally.setting.empty()) name += (name.empty() ? "" : ", ") + tally.setting;
  return name;
}

std::string peak_of(const Tally& tally) {
  std::vector<double> peaks;
  for (const Result* result : tally.repeats) {
    if (result->observed.main_series() != nullptr) peaks.push_back(peak_in(result));
  }
  if (peaks.empty()) return "";
  const auto [lowest, highest] = std::ranges::minmax(peaks);
  std::string middle = format_amount(median(peaks));
  if (format_amount(lowest) == format_amount(highest)) return middle;
  const double scale = bytes_per(split(middle, ' ').back()).value_or(1);
  return fmt::format("{} ({} to {})", middle, format_number(lowest / scale), format_number(highest / scale));
}

std::vector<double> times_of(const Tally& tally, double Timing::* figure) {
  std::vector<double> seconds;
  for (const Result* run : tally.repeats) {
    const auto& timing = run->observed.timing;
    if (timing && timing->alone && run->judged.status != Status::error) seconds.push_back(*timing.*figure);
  }
  return seconds;
}

std::string step_time_of(const Tally& tally, double Timing::* figure) {
  const auto seconds = times_of(tally, figure);
  return seconds.empty() ? "" : format_duration(median(seconds));
}

std::string time_ratio_of(const Tally& tally, const Tally& baseline) {
  const auto seconds = times_of(tally, &Timing::step_seconds);
  const auto baseline_seconds = times_of(baseline, &Timing::step_seconds);
  if (seconds.empty() || baseline_seconds.empty()) return "";
  const double unit = median(baseline_seconds);
  const auto [fastest, slowest] = std::ranges::minmax(seconds);
  const std::string spread =
      seconds.size() > 1 ? fmt::format("{:.2f} to {:.2f}", fastest / unit, slowest / unit) : "one run";
  return fmt::format("{:.2f}× ({})", median(seconds) / unit, spread);
}

}  // namespace memslope
