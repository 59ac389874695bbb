// Puts the results of watched runs into a record, with their words and advice.
#pragma once

#include <future>

#include "record/record.h"
#include "suite/case.h"

namespace memslope {

// The cases, and their published results. They take a third of a second to read, so that begins as soon as a
// program has a cause.
class Corpus {
 public:
  using Loaded = std::shared_future<std::pair<std::vector<Case>, Record>>;

  const Loaded& load();

 private:
  Loaded loaded_;
};

bool needs_leads(const Result& result);

// Returns it as it stands in the record.
const Result& add_result(Record& record, Result result, const Facts& environment);

// Adds the allocator that did best, where there were several, and the cases that have the same mechanism.
void add_advice(Record& record, Corpus& corpus);

}  // namespace memslope
