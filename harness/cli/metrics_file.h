// Keeps the file for Prometheus in a results folder up to date.
#pragma once

#include "base/files.h"
#include "capture/capture.h"
#include "record/result.h"

namespace memslope {

inline constexpr const char* metrics_file_name = "memslope.prom";

// From its start to its end the file says that the job is running. A failure to write it is never an error.
class MetricsFile {
 public:
  // With an empty `out` there is no file.
  MetricsFile(const Path& out, const std::optional<Node>& node);
  MetricsFile(const MetricsFile&) = delete;
  MetricsFile& operator=(const MetricsFile&) = delete;
  ~MetricsFile() { end(nullptr); }

  void update(const Result& so_far, const Capture& capture) const;

  // The result is null if there is none. Later calls change nothing.
  void end(const Result* result) noexcept;

 private:
  void write(const std::string& text) const;

  Path file_;
  Facts labels_;
};

}  // namespace memslope
