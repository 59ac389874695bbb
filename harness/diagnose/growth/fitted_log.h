// Judges the series of a log.
#pragma once

#include "diagnose/rules.h"
#include "logs/log.h"
#include "record/result.h"

namespace memslope {

// Those that grow come first. Of series that are too short for a trend, only a log's longest is kept.
std::vector<Result> fit_log(std::vector<LogSeries> log, Rules rules = {});

}  // namespace memslope
