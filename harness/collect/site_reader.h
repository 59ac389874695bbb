#pragma once

#include <unordered_map>

#include "capture/site_history.h"

namespace memslope {

// Reads the sampled stacks that a probe writes to its log, which probe/site_log.h describes.
class SiteReader {
 public:
  // Adds the log's new stacks to `history`, and the bytes that each stack holds now. All processes share
  // `frames`.
  void read(probe::SiteLog& log, Moment moment, SiteHistory& history, std::vector<RawFrame>& frames);

 private:
  SampledStack take_stack(std::string_view& bytes, std::vector<RawFrame>& frames);

  std::unordered_map<std::string, std::uint32_t> frame_numbers_;
};

}  // namespace memslope
