// The one measuring path: corpus cells, tests and `watch` all come through here.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "capture/capture.h"
#include "measure/allocator.h"
#include "measure/outlook.h"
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
  bool takes_censuses = false;
  std::string step_pattern;         // output lines that count as steps
  std::uint64_t planned_steps = 0;  // if known, readings are spread evenly over them
  double timeout = unlimited;
  double max_memory = unlimited;
  bool alone = true;  // nothing else is measured meanwhile, so its times mean something

  // Called now and then with what there is so far, between readings. Returns the seconds until its next call.
  std::function<double(const Capture&)> on_progress;
  std::function<Outlook()> outlook = [] { return Outlook::open; };
};

// Every child that this process gains meanwhile counts as the command's, so it runs one command at a time.
Capture measure(const Plan& plan);

}  // namespace memslope
