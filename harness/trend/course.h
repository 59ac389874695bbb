// The trend of a run that nobody designed as a steady loop. docs/method.md has the rule.
#pragma once

#include "trend/rises.h"
#include "trend/trend.h"

namespace memslope {

enum class Finish {
  open,   // the samples stop, and the program need not
  clean,  // a short last rise may be its checkpoint
  death,  // any last rise may be the cause
};

// Of a run: a rise that is shorter is too little to go by.
inline constexpr double shortest_rise_share = 0.05;

struct TrendThresholds {
  double least_rise = 0;    // as for fit_trend
  double least_height = 0;  // of a rise that fit_trend does not find
  double shortest_rise = 0;
  Finish finish = Finish::open;
  bool ends_at_work = false;  // no teardown can be among the points, so a level at their end is a real one
};

struct TrendVerdict : Fit {
  std::optional<Stretch> judged;       // what the slope is of, if not the last half
  bool released = false;               // the growth was given back after that
  std::optional<Rise> transient_rise;  // one that was given back or brief, and is not counted as growth
};

void count_as_growth(TrendVerdict& verdict, const Rise& rise);

TrendVerdict fit_verdict(PointSpan points, const TrendThresholds& thresholds);

// The same for the floor of points that were taken among temporaries.
TrendVerdict fit_floor(PointSpan points, const TrendThresholds& thresholds);

}  // namespace memslope
