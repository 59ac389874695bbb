// Under --step a command writes to terminals, and a terminal raises no SIGPIPE. Without it a program that
// ignores failed writes, as a shell's loop does, would outlive its reader for ever.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "probe/board.h"

namespace memslope {

// For standard output and error; none without --step.
using Terminals = std::vector<int>;

class BrokenPipe {
 public:
  BrokenPipe(Terminals terminals, probe::Outputs& outputs)
      : terminals_(std::move(terminals)), outputs_(outputs) {}
  BrokenPipe(const BrokenPipe&) = delete;
  BrokenPipe& operator=(const BrokenPipe&) = delete;
  ~BrokenPipe() { outputs_.may_close = true; }

  // Stops a terminal that nobody reads, and signals each thread that then waits to write to it. When one
  // survives that, or after ten seconds, the relay closes the terminal, and writes fail.
  void pass_on(const std::vector<pid_t>& members);

 private:
  Terminals terminals_;
  probe::Outputs& outputs_;
  std::optional<double> deadline_;
  std::set<pid_t> signalled_;
};

}  // namespace memslope
