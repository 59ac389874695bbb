#pragma once

#include <mutex>

#include "capture/site_history.h"
#include "os/helper_process.h"
#include "record/finding.h"

namespace memslope {

// Resolves native frames to source frames by asking memslope-symbols. Create it before a measurement starts,
// or the helper would count as part of the measured tree.
class Symbols {
 public:
  // Files are looked for as the running process sees them, if there is one.
  explicit Symbols(pid_t running = 0);

  // If less than `bytes` is free, makes the helper drop its tables, and resolves no new frame until a later
  // call finds room. The tables take hundreds of MiB from the same limit as the watched program.
  void leave_free(double bytes);

  // Fills in `raw.resolved`, and returns whether this call added any frames.
  bool resolve(RawFrame& raw);

  // Returns the text of the frame's source line, or "" if the file cannot be read.
  [[nodiscard]] std::string source_line_of(const Frame& frame) const;

 private:
  [[nodiscard]] std::string path_of(const std::string& file) const;
  std::vector<Frame> ask(const RawFrame& raw);
  void send_question(std::uint64_t address, const std::string& library);
  std::string read_field();

  std::mutex mutex_;
  Descriptor root_;  // of a process in another mount namespace
  HelperProcess helper_;
  bool has_failed_ = false;
  bool has_room_ = true;
  bool has_tables_ = false;
  std::string unread_;
  std::map<std::pair<std::string, std::uint64_t>, std::vector<Frame>> known_;
};

}  // namespace memslope
