#pragma once

#include "measure/outlook.h"
#include "sites/growing_sites.h"

namespace memslope {

// The findings of a watched run, with their sites, holders and causes.
std::vector<Finding> explained_findings(const Observation& observed, const Capture& capture,
                                        const FrameNamer& name);

Outlook outlook_of(const std::vector<Finding>& findings, const Observation& observed, const Capture& capture);

// The lines that have led a run's growth, from one judgement to the next.
class MainLines {
 public:
  // Growth that a new line has just taken over is not explained: the censuses may have seen only the old one.
  Outlook reconsider(Outlook outlook, const std::vector<Finding>& findings);

 private:
  std::vector<Frame> lines_;
};

}  // namespace memslope
