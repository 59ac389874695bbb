#include <fmt/format.h>

#include "base/names.h"
#include "report/prose.h"
#include "report/words.h"

namespace memslope {
namespace {

CheckProse prose_of_gap(const Check& check) {
  switch (*check.gap) {
    case Check::Gap::needs_gpu:
      return {"to be measured on a GPU", "on the stand-in, which cannot show " + check.needs_gpu};
    case Check::Gap::not_reported:
      return {"to be measured", "absent"};
    case Check::Gap::withheld:
      break;
  }
  return {"to be measured", "absent: this kernel or allocator does not give the figure"};
}

std::string as_symptom(const std::string& bound, Presence known) {
  switch (known) {
    case Presence::shows:
      return bound;
    case Presence::absent:
      return "not the symptom (" + bound + ")";
    case Presence::unknown:
      break;
  }
  return "either way (the symptom: " + bound + ")";
}

std::string why_unjudged(const Judgement& judged) {
  if (!judged.shows_symptom)
    return "the manifest does not bound the symptom for this device, allocator, version and profile";
  return fmt::format(
      "the symptom {} in this run, but the manifest asserts neither for this allocator, version and profile",
      *judged.shows_symptom ? "shows" : "does not show");
}

std::string reason_for_cell(const Result& result, const std::vector<CheckProse>& checks) {
  const Observation& observed = result.observed;
  const Judgement& judged = result.judged;
  if (!observed.ending.is_clean()) return "the workload " + words_for(observed.ending);
  if (observed.obstacle) return words_for(*observed.obstacle, result.allocator());
  if (judged.checks.empty()) return "no expectation in the manifest applies to this cell";
  if (judged.verdict == Verdict::not_judged) return why_unjudged(judged);
  const bool failed = std::ranges::find(judged.checks, Status::fail, &Check::status) != judged.checks.end();
  Strings sentences;
  for (std::size_t index = 0; index < checks.size(); ++index) {
    const Check& check = judged.checks[index];
    if (check.status != (failed ? Status::fail : Status::skip)) continue;
    sentences.push_back(fmt::format("{}: expected {}; measured {}",
                                    name_of(check.series.value_or(SeriesKey())), checks[index].expected,
                                    checks[index].measured));
  }
  return join(sentences, "\n");
}

// A record's `verdict` says "reproduces" of a leak too, and its `outcome` tells them apart.
std::string recorded_verdict(const Result& result) {
  const Verdict verdict = result.judged.verdict.value_or(Verdict::not_measured);
  return words_for(verdict == Verdict::leak ? Verdict::reproduces : verdict);
}

}  // namespace

CheckProse prose_of(const Check& check, const Observation& observed) {
  if (check.gap) return prose_of_gap(check);
  // A skipped cell keeps its checks, but not its series.
  const Series* series = observed.find(check.series.value());
  const Unit unit = traits_of(check.series->layer).unit;
  const Figure figure = check.figure.value();
  const auto format = [&](double value) { return format_figure(value, figure, unit, observed.axis); };
  CheckProse prose{.measured = check.value ? format(*check.value) : "too few samples"};
  if (figure == Figure::trend) {
    prose.expected = join(names_of(check.trends), " or ");
    if (series != nullptr)
      prose.measured = name_of(series->trend) + ", " + describe_slope(*series, observed.axis);
  } else {
    Strings limits;
    if (check.bound.min) limits.push_back("at least " + format(*check.bound.min));
    if (check.bound.max) limits.push_back("at most " + format(*check.bound.max));
    prose.expected = words_for(figure) + " " + in_words(limits);
  }
  if (check.symptom) prose.expected = as_symptom(prose.expected, *check.symptom);
  return prose;
}

Prose prose_of_cell(const Result& result) {
  Prose prose{.verdict = recorded_verdict(result)};
  for (const Check& check : result.judged.checks) prose.checks.push_back(prose_of(check, result.observed));
  prose.reason = reason_for_cell(result, prose.checks);
  if (const auto demand = result.judged.unmet_demand)
    prose.reason.insert(
        0, demand == Demand::gpu ? "MEMSLOPE_REQUIRE_CUDA=1, but " : "a rehearsal may not skip this cell: ");
  for (const Caveat caveat : result.observed.caveats) prose.notes.push_back(words_for(caveat, result));
  return prose;
}

void word_comparisons(Record& record) {
  for (Comparison& comparison : record.comparisons) {
    const Figure figure = comparison.check.figure.value();
    const auto format = [&](double value) { return format_figure(value, figure, Unit::bytes, Axis::step); };
    comparison.prose = {fmt::format("{} of {} at least {} times that of {}", words_for(figure), comparison.of,
                                    format_number(comparison.check.bound.min.value()), comparison.over),
                        format(comparison.of_value) + " against " + format(comparison.over_value)};
  }
}

}  // namespace memslope
