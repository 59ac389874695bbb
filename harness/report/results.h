// A record's cells, gathered the way tables show them.
#pragma once

#include "record/record.h"

namespace memslope {

// One cell's repeats.
struct Result {
  std::vector<const Cell*> repeats;
  const Cell* typical = nullptr;  // the one with the worst status, or else the median peak
  std::string allocator;          // as a column is headed: with glibc's version
  std::string setting;            // what tells its environment and profile from the record's others, if any
  bool rehearsed = false;
};
using Results = std::vector<Result>;

// In the record's order.
Results results_of(const Record& record);

template <typename Predicate>
Results only(Results results, Predicate keep) {
  std::erase_if(results, [&](const Result& result) { return !keep(*result.typical); });
  return results;
}

// Splits results by a key, in order of first appearance.
template <typename Key>
std::vector<std::pair<std::string, Results>> grouped(const Results& results, Key key_of) {
  std::vector<std::pair<std::string, Results>> groups;
  for (const Result& result : results) {
    const std::string key = key_of(result);
    auto group = std::ranges::find(groups, key, &std::pair<std::string, Results>::first);
    if (group == groups.end()) group = groups.insert(group, {key, {}});
    group->second.push_back(result);
  }
  return groups;
}

// The footprint, or whatever stands in for it; null if there is none.
const Series* main_series(const Cell& cell);

// "heap +8.16 KiB/step", or "levels off at 612 MiB (allocator)".
std::string finding_of(const Cell& cell);

// "reproduces", or "reproduces (glibc 2.36); does not reproduce (others)".
std::string verdict_of(const Results& results);

// The median over the repeats, with their range.
std::string peak_of(const Result& result);

// Empty unless the cells ran one at a time.
std::vector<double> times_of(const Result& result, double Timing::* figure);
std::string step_time_of(const Result& result, double Timing::* figure);
std::string time_ratio_of(const Result& result, const Result& baseline);

}  // namespace memslope
