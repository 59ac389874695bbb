#pragma once

#include <mutex>

#include "capture/site_history.h"
#include "os/helper_process.h"
#include "record/finding.h"

namespace memslope {

// Names native frames by asking memslope-symbols.
// Make it before the measurement, whose tree its process would otherwise join.
class Symbols {
 public:
  Symbols();

  // The helper's tables take hundreds of MiB, from the same limit as the watched program. While less than
  // this is free, it drops them, and names no new frame.
  void leave_free(double bytes);

  // Returns whether the frame has gained its names.
  bool resolve(RawFrame& raw);

 private:
  std::vector<Frame> ask(const RawFrame& raw);
  void send_question(std::uint64_t address, const std::string& library);
  std::string read_field();

  std::mutex mutex_;
  HelperProcess helper_;
  bool has_failed_ = false;
  bool has_room_ = true;
  bool has_tables_ = false;
  std::string unread_;
  std::map<std::pair<std::string, std::uint64_t>, std::vector<Frame>> known_;
};

// Empty where the file cannot be read.
std::string source_line_of(const Frame& frame);

}  // namespace memslope
