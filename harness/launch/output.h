#pragma once

#include <atomic>
#include <thread>

#include "base/files.h"

namespace memslope {

// Reads a workload's output on a thread of its own, so that it never blocks, and keeps the end.
class CapturedOutput {
 public:
  CapturedOutput();
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput() { finish(); }

  [[nodiscard]] int command_end() const { return command_end_.get(); }

  // After the command has been started with its end.
  void start();

  // Reads what is still there, and returns the end of the output.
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
