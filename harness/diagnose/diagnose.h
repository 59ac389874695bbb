// The one way from a capture to its result, for a live run and a replay alike. It uses no clock, file or
// process.
#pragma once

#include <set>

#include "capture/capture.h"
#include "diagnose/rules.h"
#include "record/result.h"

namespace memslope {

struct Diagnosis {
  Result result;                      // without its prose and its environment's key
  std::set<std::size_t> frames_used;  // by their place in the capture, so that a live run can resolve them
};

Diagnosis diagnose(const Capture& capture, Rules rules = {});

// A native frame that was not resolved keeps its library and its address.
std::vector<Frame> frames_of(const RawFrame& raw);

// Those of its findings and its peaks.
std::vector<Site*> sites_in(Result& result);

// Returns each rule without which the verdict would be another, and the result that it would then be.
std::vector<std::pair<Rule, Result>> deciding_rules(const Capture& capture);

}  // namespace memslope
