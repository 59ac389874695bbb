#pragma once

#include <unordered_map>

#include "capture/site_history.h"

namespace memslope {

// Reads the sampled stacks that a probe writes to its log, which probe/site_log.h describes.
class SiteReader {
 public:
  // Adds the log's new stacks to `history`. All processes share `frames`.
  void read_stacks(probe::SiteLog& log, SiteHistory& history, std::vector<RawFrame>& frames);

 private:
  SampledStack take_stack(std::string_view& bytes, std::vector<RawFrame>& frames);

  std::unordered_map<std::string, std::uint32_t> frame_numbers_;
};

// Adds the bytes that each stack holds now, if a floor is due.
void add_floor(const probe::SiteLog& log, Moment moment, SiteHistory& history);

// Adds how much of each stack's large blocks is not resident. It has the kernel walk their pages.
void add_untouched(const probe::SiteLog& log, pid_t process, double seconds, SiteHistory& history);

}  // namespace memslope
