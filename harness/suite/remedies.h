// What helped, by the measurements in a record.
#pragma once

#include "record/record.h"

namespace memslope {

// One allocator's runs of one workload.
struct Candidate {
  std::string allocator;
  bool grows = false;  // in its `allocator` layer
  double peak = 0;     // the median of the footprint's
};

// The one rule by which allocators are recommended, best first: the lowest peak among those whose `allocator`
// layer does not grow. Runs without a footprint are left out.
std::vector<Candidate> ranked_allocators(const std::vector<const Result*>& runs);

// Best first. A run that was cut short has a low peak for the wrong reason, unless by the time limit that all
// had.
std::vector<Candidate> ranked_complete_runs(const std::vector<Result>& runs);

// A remedy of the manifest, or another allocator.
struct Cure {
  std::string summary;
  std::string allocator;
  std::optional<double> peak;  // of the footprint; none if the record does not show the cure
  double faulty_peak = 0;
};

// Those that were measured beside the faulty cell and failed are left out. `faulty` may be null.
std::vector<Cure> cures_for(const CaseNote& note, const Result* faulty, const Record& record);

}  // namespace memslope
