// What a measurement saw, before anyone judges it.
#pragma once

#include <cstdint>
#include <optional>

#include "base/text.h"
#include "record/peak.h"
#include "trend/trend.h"

namespace memslope {

inline constexpr std::size_t recorded_samples = 128;

enum class Axis { step, second };

struct Rise {
  Stretch stretch;
  double height = 0;
  Interval slope;
};

struct TrendVerdict : Fit {
  std::optional<Stretch> judged;       // The slope is of this stretch, or else of the last half.
  bool released = false;               // The growth was given back after that.
  std::optional<Rise> transient_rise;  // This one is not counted: it was given back, brief, or is in doubt.
  double more_needed = 0;              // The run must go on for this long to settle a doubt.

  // Takes growth back. The slope that was measured stays, and lies below the detectable one.
  void call_flat(double least_slope) {
    trend = Trend::flat;
    released = false;
    detectable_slope = std::max({detectable_slope, least_slope, slope.value_or(Interval()).high});
  }
};

struct Series : TrendVerdict {
  Unit unit = Unit::bytes;
  Points samples;
};
using SeriesByLayer = std::map<Layer, Series>;

Series make_series(PointSpan points, Unit unit, double least_rise);
Series make_series(PointSpan points, Layer layer);

// Null where the series is absent.
const Series* find_series(const SeriesByLayer& series, Layer layer);

// These take null too.
bool grows(const Series* series);
double slope_of(const Series* series);

struct Process {
  int pid = 0;
  std::string name;
  bool root = false;
  SeriesByLayer series;
  std::string label;  // "loader worker 0 of rank 1"
  Points footprint;   // by time, through the whole run
  bool last_to_step = false;

  // One that is not has only the series with a passing rise.
  [[nodiscard]] bool is_judged_alone() const { return series.contains(Layer::rss); }
};

struct Gpu {
  int index = 0;
  std::optional<double> capacity;
  SeriesByLayer series;
};

struct Phase {
  enum class Kind { start_up, work, idle, loading, teardown };

  Kind kind = Kind::work;
  Stretch seconds;
  double steps = 0;
  double change = 0;  // of the footprint
  Trend trend = Trend::inconclusive;
};

// A part that the program named itself, over all the times that any process entered it.
struct NamedPhase {
  std::string name;
  double times = 0;
  double seconds = 0;
  Amounts change;
};

// A whole run by time, whatever its series go by.
struct Timeline {
  std::vector<Phase> phases;
  Points footprint;
  Points steps;
  std::vector<NamedPhase> named_phases;
  Points device;  // the tensors of all GPUs
};

// How the censuses of --explain went.
struct CensusTally {
  bool found_python = false;
  int taken = 0;
  int failed = 0;
  int timed_out = 0;
  int lacked_memory = 0;
  double missing_bytes = 0;  // the most that one of those was short of
  int unsafe_fork = 0;       // a copy could have moved pages that a device reads
  int unconfined = 0;        // the kernel offers no seccomp
  int not_started = 0;       // the kernel refused to make the copy
  int unanswered = 0;        // the process ran no Python meanwhile
};

struct LoadedAllocator {
  std::string name;
  std::string version;
  std::string library;
};

struct Timing {
  double step_seconds = 0;
  double p99_step_seconds = 0;
  bool alone = false;  // no other cell ran beside it
};

struct Ending {
  enum class Kind { exited, signalled, not_started, timed_out, out_of_memory, flooded, interrupted, running };

  Kind kind = Kind::exited;
  int code = 0;         // the exit status, the signal, or the errno of a failed start
  double limit = 0;     // that was reached, in seconds or bytes
  std::string program;  // that could not be started

  [[nodiscard]] bool is_clean() const { return kind == Kind::exited && code == 0; }

  // By an error or a limit of memory, and so perhaps for lack of it.
  [[nodiscard]] bool is_death() const {
    return kind == Kind::out_of_memory || kind == Kind::signalled || (kind == Kind::exited && code != 0);
  }
};

// Why there are no figures.
struct Obstacle {
  enum class Kind {
    unavailable,  // the detail is the build's or libtorch's own account
    allocator_not_installed,
    glibc_not_set_up,
    stand_in_is_no_gpu,
    harness_failed,  // the detail is the error's message
    supervisor_died,
    no_tensor_seen,
    probe_not_loaded,
    builtin_allocator,
    // For these three the detail names what served the program instead.
    malloc_not_replaced,
    memalign_not_replaced,
    other_glibc,
  };

  Kind kind = Kind::unavailable;
  std::string detail;
};

// What a reader must know to take the figures rightly.
enum class Caveat {
  no_probe,
  some_without_probe,
  backed_by_glibc,
  heap_not_counted,
  device_not_reported,
  no_tensors,
  heap_distrusted,
  allocated_unseen,
  unreadable_process,
  left_running,
  pattern_given_up,
  growth_after_steps,
  always_idle,
  rose_before_idling,
  device_memory_lost,
  untried_gpu,
  warming_up,
  earlier_memory_unseen,
  earlier_memory_replaced,
  lines_replace_earlier,
};

struct Observation {
  std::optional<Obstacle> obstacle;
  Ending ending;
  std::optional<int> exit_status;  // as a shell would give it
  double seconds = 0;
  Axis axis = Axis::step;
  double length = 0;  // of the judged run, in axis units
  std::uint64_t steps_marked = 0;
  std::uint64_t redraws = 0;  // of a progress bar, which matched --step and were not counted
  SeriesByLayer series;
  std::vector<Layer> lost_layers;  // that could not be measured to the end
  Amounts
      constants;  // series that never moved, as a brief record writes them; reading makes them series again
  std::vector<Process> processes;
  std::vector<Gpu> gpus;
  std::optional<Timeline> timeline;
  // Of the memory that ran out, or else of the one that held most. The host and each GPU have one.
  std::optional<Peak> peak;
  std::vector<Peak> other_peaks;
  double peak_footprint = 0;  // known even where a run is too short for series
  std::optional<LoadedAllocator> loaded;
  std::optional<CensusTally> censuses;
  std::vector<Caveat> caveats;
  std::string not_attached;  // why a process that was running has the kernel's figures alone
  std::optional<Timing> timing;
  double page_faults = 0;
  Facts variables;
  std::string build;
  std::string output;

  // Null where the series is absent.
  [[nodiscard]] const Series* find(Layer layer) const { return find_series(series, layer); }
  [[nodiscard]] const Series* find(SeriesKey key) const;

  // Returns whether the run ended for lack of memory.
  [[nodiscard]] bool ran_out() const {
    return ending.kind == Ending::Kind::out_of_memory ||
           (peak && peak->shortage && !peak->shortage->survived);
  }

  // The footprint, or what stands in for it.
  [[nodiscard]] std::optional<Layer> main_layer() const;
  [[nodiscard]] const Series* main_series() const;
};

}  // namespace memslope
