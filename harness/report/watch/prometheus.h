// A watched job's figures in Prometheus's text format. docs/monitoring.md lists them.
#pragma once

#include <ctime>

#include "capture/track.h"
#include "record/result.h"

namespace memslope {

// In both, every series gets the `labels`, and the result is null if there is none.
std::string metrics_while_running(const Result* so_far, const Tracks& by_time, const Facts& labels,
                                  std::time_t now);

// It has only what stays true: no amount, slope or forecast.
std::string metrics_after_end(const Result* result, const Facts& labels, std::time_t now);

}  // namespace memslope
