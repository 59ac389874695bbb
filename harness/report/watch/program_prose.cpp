#include <fmt/format.h>

#include "base/names.h"
#include "diagnose/growth/verdict.h"
#include "report/prose.h"
#include "report/watch/diagnosis.h"
#include "report/words.h"

namespace memslope {
namespace {

CheckProse prose_of_gate(const Check& check, const Observation& observed) {
  const double most = check.bound.max.value();
  if (check.figure == Figure::peak)
    return {"a peak of at most " + format_amount(most), format_amount(check.value.value())};
  const std::string expected = "growth of at most " + format_slope(most, Unit::bytes, observed.axis);
  if (check.status == Status::error) return {expected, name_of(Trend::inconclusive)};
  if (!check.series) return {expected, "no growth"};
  // The gate may have gone by one process, or by a rise that was given back.
  const Series* series = observed.find(*check.series);
  return {expected, slope_of(series) == check.value ? describe_slope(*series, observed.axis)
                                                    : format_slope(*check.value, Unit::bytes, observed.axis)};
}

std::string what_judging_takes(const WatchedRun& run, const Observation& observed) {
  if (run.steps_by_output && observed.steps_marked >= fewest_samples)
    return "its steps went by too fast for --step. Run more of them, or mark them with memslope.step().";
  return fmt::format("that takes {} steps, or a few seconds after start-up.", fewest_samples);
}

std::string reason_for_run(const WatchedRun& run, const Observation& observed) {
  if (observed.obstacle) return words_for(*observed.obstacle, run.allocator) + ".";
  const Ending& ending = observed.ending;
  const std::string how = words_for(ending);
  if (ending.kind == Ending::Kind::not_started) return "The command " + how + ".";
  const bool too_short =
      !observed.ran_out() && !(observed.peak && observed.peak->shortage) &&
      std::ranges::none_of(observed.series, [](const auto& entry) { return entry.second.slope.has_value(); });
  const std::string duration = format_duration(observed.seconds);
  if (too_short && has_failed(ending))
    return fmt::format("The program failed before it could be judged: it {} after {}.", how, duration);
  std::string reason = fmt::format("The program {} after {}.", how, duration);
  if (run.from_inside && ending.kind == Ending::Kind::interrupted) {
    reason = "The block ended after " + duration + ".";
  } else if (run.attached && ending.kind != Ending::Kind::running) {
    reason = ending.is_clean() ? "The process ended after " + duration + "."
                               : fmt::format("Watching {} after {}; the process runs on.", how, duration);
  } else if (ending.kind != Ending::Kind::exited && observed.exit_status) {
    reason += fmt::format(" Its exit status was {}.", *observed.exit_status);
  }
  return too_short ? reason + " The run is too short to judge: " + what_judging_takes(run, observed) : reason;
}

}  // namespace

Prose prose_of_watched_run(const Result& result) {
  const auto& run = std::get<WatchedRun>(result.subject);
  Prose prose{.reason = reason_for_run(run, result.observed)};
  add_diagnosis(prose, result);
  for (const Check& check : result.judged.checks)
    prose.checks.push_back(prose_of_gate(check, result.observed));
  return prose;
}

Prose prose_of_log(const Result& result) {
  const auto& log = std::get<FittedLog>(result.subject);
  Prose prose{.notes = log.assumptions};
  prose.notes.insert(prose.notes.begin(), fmt::format("Fitted {} values of '{}'.", log.values, log.column));
  const Series& series = *result.observed.main_series();
  if (series.transient_rise)
    prose.notes.push_back(sentence_on_transient_rise("It", series, result.observed.axis));
  if (series.trend == Trend::growing && series.judged) {
    prose.notes.push_back(fmt::format("The slope is that of the rise from {} to {} on the log's axis{}.",
                                      format_number(series.judged->from), format_number(series.judged->to),
                                      series.released ? ", which fell without having levelled off" : ""));
  }
  if (result.judged.trend != Trend::inconclusive) return prose;
  prose.reason = series.slope
                     ? "The log does not show whether memory is bounded." + how_much_longer(result.observed)
                     : fmt::format("The log is too short: it has {} of the {} values that a trend needs.",
                                   log.values, fewest_samples);
  return prose;
}

}  // namespace memslope
