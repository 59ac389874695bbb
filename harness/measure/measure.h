// The one measuring path: corpus cells, tests and `watch` all come through here.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "measure/allocator.h"
#include "measure/outlook.h"
#include "measure/procfs.h"
#include "measure/site_history.h"
#include "measure/track.h"

namespace memslope {

struct Measurement;

struct Plan {
  Words command;
  Facts variables;  // the command's whole environment, but for the probe's own
  Allocator allocator;
  Path cuda_stand_in;         // preloaded, unless empty
  pid_t running_process = 0;  // observe this instead of starting a command

  // The user's own program: it keeps the terminal, gets the signals, is also sampled by time, and what it
  // leaves running is left alone. Any other command's output is captured and its tree is killed at the end.
  bool foreground = false;
  bool takes_censuses = false;
  std::string step_pattern;         // output lines that count as steps
  std::uint64_t planned_steps = 0;  // if known, readings are spread evenly over them
  double timeout = unlimited;
  double max_memory = unlimited;
  bool alone = true;  // nothing else is measured meanwhile, so its times mean something

  // Called now and then with what there is so far, between readings. Returns the seconds until its next call.
  std::function<double(const Measurement&)> on_progress;
  std::function<Outlook()> outlook = [] { return Outlook::open; };
};

struct ProcessName {
  std::string name;
  std::string label;
};

// What a copy of one Python process found in it.
struct TakenCensus {
  Moment moment;
  bool deep = false;
  std::shared_ptr<const std::string> json;
};

struct Measurement {
  Ending ending;
  std::optional<int> exit_status;  // as a shell would give it
  std::string last_output;
  double seconds = 0;
  pid_t root = 0;
  pid_t last_to_step = 0;  // by memslope_step()
  Tracks by_step;
  Tracks by_time;  // of a foreground program only, as is the effort
  Effort effort;
  std::vector<NamedPhase> named_phases;
  std::vector<RawFrame> frames;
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
  std::vector<double> step_seconds;
  std::optional<Identity> identity;
  Cuda cuda = Cuda::not_loaded;  // looked for in a foreground program only
};

// Every child that this process gains meanwhile counts as the command's, so it runs one command at a time.
Measurement measure(const Plan& plan);

}  // namespace memslope
