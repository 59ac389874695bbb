// What an observation means. It holds no sentence: report/ words it.
#pragma once

#include "record/observation.h"

namespace memslope {

enum class Status { pass, fail, skip, error };

// Of a corpus cell. "pass" beside a leak would mislead.
enum class Verdict {
  // The symptom shows, where it is known to.
  leak,
  bounded_rise,
  false_alarm,
  reproduces,  // and the manifest does not say which of those three it is
  planted_fault_caught,
  no_cure,
  // The symptom is absent, as it should be.
  does_not_reproduce,  // here; it does in another setting
  not_reproduced,      // in any setting on this device
  remedy_holds,
  as_expected,
  // The manifest is contradicted.
  no_longer_reproduces,
  unexpected,
  // There is no answer.
  not_measured,
  not_judged,
  skipped,
};

bool is_reproduction(Verdict verdict);

enum class Figure { trend, slope, early_slope, warmup, peak, rise };

// Nothing where the series is too short for it. A trend's figure is its slope.
std::optional<double> figure_of(const Series& series, Figure figure);

struct Bound {
  std::optional<double> min;
  std::optional<double> max;

  [[nodiscard]] bool holds(double value) const {
    return value >= min.value_or(value) && value <= max.value_or(value);
  }
};

// What a manifest says of its symptom in one setting.
enum class Presence { shows, absent, unknown };

struct Check {
  enum class Gap { not_reported, withheld, needs_gpu };

  std::optional<SeriesKey> series;  // none where any layer could have failed it
  std::optional<Figure> figure;     // none beside a gap, and in the first release's records
  Bound bound;
  std::vector<Trend> trends;
  std::optional<Presence> symptom;  // set where the bound is the case's symptom
  std::optional<Gap> gap;           // why there was nothing to check
  std::string needs_gpu;            // the manifest's account of that gap
  std::optional<double> value;
  Status status = Status::pass;
};

// When a watched program would reach its memory limit, or how much of what it allocated it has yet to fill.
struct Forecast {
  double left = 0;  // in axis units
  double seconds = 0;
  std::optional<double> untouched;
  double limit = 0;
  std::optional<int> gpu;  // whose memory that is
};

// What turned a skip into a failure.
enum class Demand { gpu, rehearsal };

struct Judgement {
  Status status = Status::error;
  std::optional<Verdict> verdict;     // corpus cells have one
  std::optional<bool> shows_symptom;  // where there is one, and it could be measured
  Trend trend = Trend::inconclusive;
  std::vector<Layer> growing_layers;  // bytes before counts, steepest first
  std::vector<Check> checks;
  std::optional<Demand> unmet_demand;
  std::optional<Forecast> forecast;  // the soonest, of the host and the GPUs
  std::vector<Forecast> later_forecasts;
};

// The trend and the growing layers, with which every judgement starts.
Judgement judge_growth(const Observation& observed);

}  // namespace memslope
