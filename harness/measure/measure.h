// The one measuring path: corpus cells, tests and `watch` all come through here.
#pragma once

#include <cstdint>

#include "measure/allocator.h"
#include "measure/procfs.h"

namespace memslope {

struct Plan {
  Words command;
  Facts variables;  // the command's whole environment, but for the probe's own
  Allocator allocator;
  Path cuda_stand_in;         // preloaded, unless empty
  pid_t running_process = 0;  // observe this instead of starting a command

  // The user's own program: it keeps the terminal, gets the signals, is also sampled by time, and what it
  // leaves running is left alone. Any other command's output is captured and its tree is killed at the end.
  bool foreground = false;
  std::string step_pattern;         // output lines that count as steps
  std::uint64_t planned_steps = 0;  // if known, readings are spread evenly over them
  double timeout = unlimited;
  double max_memory = unlimited;
};

struct ProcessSample {
  pid_t pid = 0;
  std::string name;
  Figures series;
};

struct Sample {
  double x = 0;
  Figures layers;
  std::vector<ProcessSample> processes;  // largest first
  double code_loaded = 0;                // changes whenever the largest process loads a library or module
};
using Samples = std::vector<Sample>;

enum class Ending { exited, signalled, not_started, timed_out, out_of_memory, flooded, interrupted };

enum class Cuda { not_loaded, real, stand_in };
inline constexpr const char* stand_in_file = "libmemslope-stand-in.so";

struct Measurement {
  Ending ending = Ending::exited;
  int code = 0;                    // the exit status, the signal, or the errno of a failed start
  std::optional<int> exit_status;  // as a shell would give it
  std::string last_output;
  double seconds = 0;
  pid_t root = 0;
  Samples by_step;
  Samples by_time;
  std::uint64_t steps_marked = 0;
  double peak_footprint = 0;  // also from the polls between readings
  double page_faults = 0;
  std::vector<double> step_seconds;
  std::optional<Identity> identity;
  Cuda cuda = Cuda::not_loaded;  // looked for in a foreground program only
};

// Every child that this process gains meanwhile counts as the command's, so it runs one command at a time.
Measurement measure(const Plan& plan);

// This process's own environment.
Facts inherited_variables();

}  // namespace memslope
