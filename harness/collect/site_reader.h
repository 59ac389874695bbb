#pragma once

#include <unordered_map>

#include "capture/site_history.h"

namespace memslope {

// The supervisor's side of probe/site_log.h.
class SiteReader {
 public:
  // Adds the log's new stacks, and what each holds now. All processes share the `frames`.
  void read(probe::SiteLog& log, Moment moment, SiteHistory& history, std::vector<RawFrame>& frames);

 private:
  SampledStack take_stack(std::string_view& bytes, std::vector<RawFrame>& frames);

  std::unordered_map<std::string, std::uint32_t> frame_numbers_;
};

}  // namespace memslope
