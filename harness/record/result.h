#pragma once

#include "record/finding.h"
#include "record/subject.h"

namespace memslope {

struct CheckProse {
  std::string expected;
  std::string measured;
};

// The sentences that a record keeps for its readers. report/ writes them, and code only ever displays them.
struct Prose {
  std::string verdict;
  std::string reason;
  std::vector<CheckProse> checks;  // one for each of the judgement's
  Strings notes;
  std::size_t details = 0;  // This many of the last notes are only for the long report.
};

// Each part is made from those above it, and not changed afterwards.
struct Result {
  std::string id;
  Subject subject;
  std::string environment;  // a key of the record's environments
  int repeat = 0;
  Observation observed;
  Judgement judged;
  std::vector<Finding> findings;
  Prose prose;

  // Null unless it is of the corpus.
  [[nodiscard]] const CorpusCell* cell() const { return std::get_if<CorpusCell>(&subject); }

  // As the user named it; a log has none.
  [[nodiscard]] std::string allocator() const {
    if (const auto* run = std::get_if<WatchedRun>(&subject)) return run->allocator;
    return cell() != nullptr ? cell()->allocator : "";
  }
};

}  // namespace memslope
