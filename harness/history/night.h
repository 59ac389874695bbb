// What a history needs of one record. A year of these fits in memory, and a year of records does not.
#pragma once

#include <memory>

#include "base/files.h"
#include "history/shifts.h"
#include "record/record.h"

namespace memslope {

// A figure that is followed from night to night: a live layer's slope, or a total's peak.
struct Gauge {
  Layer layer = Layer::footprint;
  Figure figure = Figure::slope;
  Unit unit = Unit::bytes;
  Axis axis = Axis::step;

  auto operator<=>(const Gauge&) const = default;
};

// How a cell came out, as far as noise does not decide that.
struct CellState {
  Status status = Status::pass;
  std::optional<bool> shows_symptom;
  std::optional<Verdict> verdict;  // for its words: noise may make a bounded rise an open one
};

// One cell in one night, over its repeats.
struct Sighting {
  std::string id;
  std::string name;  // the id, with what tells it from other runs of that id
  std::string setting;
  CellState state;
  std::vector<std::pair<Gauge, Level>> levels;
  std::shared_ptr<const Facts> environment;
  std::string loaded;  // the allocator, with its version
  std::string build;
  std::string command;

  // All that may explain a change.
  [[nodiscard]] Facts facts() const;
};

struct Night {
  std::string started;  // empty in the first release's records
  std::string file;
  std::vector<Sighting> cells;  // but for those that were skipped

  [[nodiscard]] const std::string& name() const { return started.empty() ? file : started; }
};

Night night_of(const Record& record);

// Oldest first, and each once. Those too old to say when they started come first, as given. Throws
// InputError.
std::vector<Night> read_nights(const std::vector<Path>& paths, int threads);

}  // namespace memslope
