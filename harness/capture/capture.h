// All that was collected of one run. It is plain data, and a diagnosis needs nothing else.
#pragma once

#include <memory>

#include "capture/census.h"
#include "capture/site_history.h"
#include "capture/track.h"
#include "record/subject.h"

namespace memslope {

// What the probe found in the tree's largest process.
struct Identity {
  LoadedAllocator allocator;
  std::string malloc_library;  // paths
  std::string aligned_malloc_library;
  std::string c10_library;
  std::string glibc;
  bool counts_heap = false;
  bool backed_by_glibc = false;
  bool tensor_from_malloc = false;
  bool tensor_from_elsewhere = false;
};

enum class Cuda { not_loaded, real, stand_in };

struct ProcessName {
  std::string name;
  std::string label;
};

// What a copy of one Python process found in it. Copies of a capture share the tree.
struct TakenCensus {
  Moment moment;
  bool deep = false;
  std::shared_ptr<const RetentionNode> top;
};

struct Capture {
  WatchedRun run;  // a corpus cell leaves these three empty
  int repeat = 0;
  Facts environment;

  Facts variables;  // those that tune allocators and libraries
  std::optional<Obstacle> obstacle;
  Ending ending;
  std::optional<int> exit_status;  // as a shell would give it
  std::string last_output;
  double seconds = 0;
  pid_t root = 0;
  pid_t last_to_step = 0;  // by memslope_step()
  Tracks by_step;
  Tracks by_time;  // of a watched program only, as is the effort
  ActivityCounters activity;
  std::vector<NamedPhase> named_phases;
  std::vector<RawFrame> frames;
  std::map<std::string, std::map<int, std::string>> source_lines;  // by file and number
  std::map<pid_t, SiteHistory> sites;
  std::map<pid_t, std::vector<TakenCensus>> censuses;
  std::optional<CensusTally> census_tally;
  std::map<pid_t, ProcessName> names;
  std::map<int, double> gpu_capacities;
  Peak peak;
  std::vector<Caveat> caveats;
  std::uint64_t steps_marked = 0;
  std::uint64_t redraws = 0;
  double peak_footprint = 0;  // also from the polls between readings
  double page_faults = 0;
  std::optional<Timing> timing;
  std::optional<Identity> identity;
  Cuda cuda = Cuda::not_loaded;  // looked for in a watched program only
};

// What one `watch` leaves: a run for each allocator and repeat.
struct Captures {
  std::string started;  // UTC, in ISO 8601
  std::vector<Capture> runs;
};

}  // namespace memslope
