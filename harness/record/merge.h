#pragma once

#include "record/record.h"

namespace memslope {

// Identical cells count once, and comparisons are left for the caller to make again. Throws InputError for
// two different results under one key.
Record merge(const std::vector<Record>& records);

// Of one matrix that was dealt into `of` shards; at most most_missing_named of them.
struct MissingShards {
  std::vector<int> shards;
  int of = 0;
};
inline constexpr std::size_t most_missing_named = 50;

struct Gaps {
  std::vector<Part> unfinished;
  std::vector<MissingShards> missing;

  [[nodiscard]] bool empty() const { return unfinished.empty() && missing.empty(); }
};

Gaps gaps_in(const Record& record);

// For publication: keeps `samples` of each first repeat's tree, and only the ends of every other series.
void shrink(Record& record, std::size_t samples);

// For keeping many: of the series that no check names, leaves out those that are only shown or are one
// process's, and shortens those that never moved.
void make_brief(Record& record);

}  // namespace memslope
