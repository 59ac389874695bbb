#pragma once

#include "sites/growing_sites.h"

namespace memslope {

// The findings of a watched run, with their sites, holders and causes.
std::vector<Finding> explained_findings(const Observation& observed, const Measurement& measurement,
                                        const FrameNamer& name);

Outlook outlook_of(const std::vector<Finding>& findings, const Observation& observed,
                   const Measurement& measurement);

}  // namespace memslope
