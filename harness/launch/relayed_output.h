#pragma once

#include <sys/types.h>

#include "launch/shared_state_file.h"
#include "os/broken_pipe.h"

namespace memslope {

// Sends a command's output through memslope-relay, which counts the lines that are steps. The command writes
// to pseudo-terminals, because Python buffers its lines when it writes to a pipe.
class RelayedOutput {
 public:
  // Throws InputError for a bad pattern.
  RelayedOutput(const std::string& pattern, const SharedStateFile& shared_state);
  RelayedOutput(const RelayedOutput&) = delete;
  RelayedOutput& operator=(const RelayedOutput&) = delete;

  // Waits until all that was written so far has been passed on. The relay keeps running for as long as any
  // process can write more.
  ~RelayedOutput();

  [[nodiscard]] int output() const { return output_.get(); }
  [[nodiscard]] int errors() const { return errors_.get(); }

  // Returns whether the command has written something that has not been searched for steps yet.
  [[nodiscard]] bool is_behind() const;

  // Sends SIGPIPE to writers whose output has lost its reader. Call it every few milliseconds, with the
  // command's processes, until let_go() is called.
  void tend(const std::vector<pid_t>& members);
  void let_go();

 private:
  probe::Outputs& outputs_;
  Descriptor output_;
  Descriptor errors_;
  // These are polled but never read. The terminals stay open for as long as these are open.
  std::array<Descriptor, 2> relays_ends_;
  BrokenPipe broken_pipe_;
  Descriptor control_;
  pid_t relay_ = 0;
};

}  // namespace memslope
