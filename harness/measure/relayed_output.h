#pragma once

#include <sys/types.h>

#include "base/files.h"

namespace memslope {

// Sends a command's output through memslope-relay, which counts the lines that are steps. The command sees
// terminals, since Python holds its lines back from a pipe.
class RelayedOutput {
 public:
  // Throws InputError for a bad pattern.
  RelayedOutput(const std::string& pattern, const Path& board);
  RelayedOutput(const RelayedOutput&) = delete;
  RelayedOutput& operator=(const RelayedOutput&) = delete;

  // Returns when all that was written so far has been passed on. The relay stays for as long as any process
  // can write more.
  ~RelayedOutput();

  [[nodiscard]] int output() const { return output_.get(); }
  [[nodiscard]] int errors() const { return errors_.get(); }

 private:
  Descriptor output_;
  Descriptor errors_;
  Descriptor control_;
  pid_t relay_ = 0;
};

}  // namespace memslope
