// A record's cells, gathered the way tables show them.
#pragma once

#include <functional>

#include "record/record.h"

namespace memslope {

// One cell's repeats.
struct Tally {
  std::vector<const Result*> repeats;
  const Result* typical = nullptr;  // the one with the worst status, or else the median peak
  CorpusCell cell;                  // outside the corpus, blank but for the allocator
  VariantNote variant;
  std::string allocator;  // as a column is headed: with glibc's version
  std::string setting;    // what tells its environment and profile from the record's others, if any
  bool rehearsed = false;
  std::string version;   // of its libtorch
  std::string source;    // who built that
  std::string torch;     // both together
  std::string fixed_by;  // set if its libtorch is one that has the case's bug mended
  std::string step;      // what its slopes are per

  [[nodiscard]] Verdict verdict() const { return typical->judged.verdict.value_or(Verdict::as_expected); }
};
using Tallies = std::vector<Tally>;

// In the record's order.
Tallies tallies_of(const Record& record);

template <typename Predicate>
Tallies only(Tallies tallies, Predicate keep) {
  std::erase_if(tallies, [&](const Tally& tally) { return !keep(tally); });
  return tallies;
}

// Splits tallies by a key, in order of first appearance.
template <typename KeyOf>
auto grouped(const Tallies& tallies, KeyOf key_of) {
  using Group = std::pair<std::decay_t<std::invoke_result_t<KeyOf, const Tally&>>, Tallies>;
  std::vector<Group> groups;
  for (const Tally& tally : tallies) {
    const auto key = std::invoke(key_of, tally);
    auto group = std::ranges::find(groups, key, &Group::first);
    if (group == groups.end()) group = groups.insert(group, {key, {}});
    group->second.push_back(tally);
  }
  return groups;
}

std::vector<const Result*> runs_in(const Tallies& tallies);
Strings allocators_in(const Tallies& tallies);

// A variant's or a case's name, with the device and the setting where they need saying.
std::string qualified(std::string name, const Tally& tally);

// The median over the repeats, with their range.
std::string peak_of(const Tally& tally);

// Empty unless the cells ran one at a time.
std::vector<double> times_of(const Tally& tally, double Timing::* figure);
std::string step_time_of(const Tally& tally, double Timing::* figure);
std::string time_ratio_of(const Tally& tally, const Tally& baseline);

}  // namespace memslope
