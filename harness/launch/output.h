#pragma once

#include <atomic>
#include <thread>

#include "base/files.h"

namespace memslope {

// Reads a workload's output on a separate thread, so that the workload never blocks, and keeps the last part.
class CapturedOutput {
 public:
  CapturedOutput();
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput() { finish(); }

  [[nodiscard]] int command_end() const { return command_end_.get(); }

  // Starts reading. Call it after the command has been started with command_end() as its output.
  void start();

  // Reads what is still in the pipe, and returns the last part of the output.
  std::string finish();

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void read_until_finished();

  Descriptor our_end_;
  Descriptor command_end_;
  std::string last_;
  std::atomic<std::size_t> bytes_ = 0;
  std::atomic<bool> finishing_ = false;
  std::thread reader_;
};

}  // namespace memslope
