#pragma once

#include "collect/measure.h"
#include "record/record.h"
#include "suite/case.h"

namespace memslope {

// What to run. An empty list means all.
struct Selection {
  Strings cases;
  Strings variants;
  std::vector<Device> devices;
  Strings allocators;
  Profile profile = Profile::quick;
  int repeats = 1;
};

// What a cell runs on.
struct Platform {
  Device device = Device::cpu;
  bool python = false;

  auto operator<=>(const Platform&) const = default;
};

// A cell that has yet to run.
struct Job {
  const Case* of_case = nullptr;
  const Variant* variant = nullptr;
  Device device = Device::cpu;
  Allocator allocator;
  Profile profile = Profile::quick;
  int repeat = 0;

  [[nodiscard]] std::string id() const;
  [[nodiscard]] CorpusCell cell() const {
    return {of_case->note.id, variant->note.name, device, allocator.name, profile};
  }
  [[nodiscard]] Platform platform() const { return {device, variant->note.python}; }
  [[nodiscard]] const Sizes& sizes() const { return variant->sizes.at(profile); }
  [[nodiscard]] double cost() const { return sizes().at("cost"); }
};

// Cheap cases first, and one whole matrix for each repeat, so that a slow spell of the machine does not hit
// all of a cell's repeats. Throws InputError for unknown names and for an empty selection.
std::vector<Job> jobs_for(const std::vector<Case>& cases, const Selection& selection);

std::vector<Platform> platforms_of(const std::vector<Job>& jobs);

// Reads "K/N". An empty text is the only shard.
Part parse_shard(const std::string& shard);

// Keeps the jobs of shard "K/N", or all if it is empty, and describes that part.
Part take_shard(std::vector<Job>& jobs, const std::string& shard);

}  // namespace memslope
