#pragma once

#include "measure/measure.h"
#include "suite/manifest.h"

namespace memslope {

// What to run. An empty list means all.
struct Selection {
  Words cases;
  Words variants;
  Words devices;
  Words allocators;
  std::string profile = "quick";
  int repeats = 1;
};

// A cell that has yet to run.
struct Job {
  const Case* of_case = nullptr;
  const Variant* variant = nullptr;
  std::string device;
  Allocator allocator;
  std::string profile;
  int repeat = 0;

  [[nodiscard]] std::string id() const;
  [[nodiscard]] const Sizes& sizes() const { return variant->sizes.at(profile); }
  [[nodiscard]] double cost() const { return sizes().at("cost"); }
};

// Cheap cases first, and one whole matrix for each repeat, so that a slow spell of the machine does not hit
// all of a cell's repeats. Throws InputError for unknown names and for an empty selection.
std::vector<Job> jobs_for(const std::vector<Case>& cases, const Selection& selection);

Words devices_of(const std::vector<Job>& jobs);

// Keeps the jobs of shard "K/N", or all if it is empty, and describes that part.
Part take_shard(std::vector<Job>& jobs, const std::string& shard);

}  // namespace memslope
