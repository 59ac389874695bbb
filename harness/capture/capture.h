// A capture holds all that was collected from one run. It is plain data, and a diagnosis needs nothing else.
#pragma once

#include <memory>

#include "capture/census.h"
#include "capture/peak_sample.h"
#include "capture/track.h"
#include "record/subject.h"

namespace memslope {

// Describes the libraries that the probe found in the tree's largest process. Processes that have made
// tensors are preferred.
struct Identity {
  LoadedAllocator allocator;
  std::string malloc_library;  // This and the next two are paths.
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

// Holds what a forked copy of one Python process found in its memory. Copies of a Capture share the tree at
// `top`.
struct TakenCensus {
  Moment moment;
  bool deep = false;
  std::shared_ptr<const RetentionNode> top;
};

struct Capture {
  WatchedRun run;  // A corpus cell leaves this field and the next two empty.
  int repeat = 0;
  Facts environment;

  Facts variables;  // Only the variables that tune allocators and libraries are kept.
  std::optional<Obstacle> obstacle;
  Ending ending;
  std::optional<int> exit_status;  // as a shell would give it
  std::string last_output;
  double seconds = 0;
  pid_t root = 0;
  pid_t last_to_step = 0;  // This process was the last to call memslope_step().
  Tracks by_step;
  Tracks by_time;  // This and `activity` are filled only for a watched program.
  ActivityCounters activity;
  std::vector<NamedPhase> named_phases;
  std::vector<RawFrame> frames;
  std::map<std::string, std::map<int, std::string>> source_lines;  // by file and number
  std::map<pid_t, SiteHistory> sites;
  std::map<pid_t, std::vector<TakenCensus>> censuses;
  std::optional<CensusTally> census_tally;
  std::map<pid_t, ProcessName> names;
  std::map<pid_t, double> held_at_exit;  // These are the tensors and heap of each Python as it began to exit.
  std::map<pid_t, double> held_earlier;  // Each running process held this much as the probe attached.
  std::string not_attached;              // This says why a running process has no probe.
  std::map<int, double> gpu_capacities;
  Peak peak;  // This has only the layers of the highest reading.
  std::vector<PeakSample> peaks;
  std::optional<PeakSample> refused_on_host;
  Track graph_pools;  // By time, the free memory of all GPUs that only CUDA graphs may use.
  std::vector<Caveat> caveats;
  std::uint64_t steps_marked = 0;
  std::uint64_t redraws = 0;
  double peak_footprint = 0;  // This also covers the polls between readings.
  double page_faults = 0;
  std::optional<Timing> timing;
  std::optional<Identity> identity;
  Cuda cuda = Cuda::not_loaded;  // CUDA is looked for only in a watched program.
};

// Holds the result of one `watch` command, which makes a run for each allocator and repeat.
struct Captures {
  std::string started;  // UTC, in ISO 8601
  std::vector<Capture> runs;
};

}  // namespace memslope
