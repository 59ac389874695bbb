#include <fmt/format.h>

#include "base/names.h"
#include "record/allocators.h"
#include "report/corpus/symptom_table.h"
#include "report/evidence.h"
#include "report/sections.h"
#include "report/words.h"
#include "suite/remedies.h"

namespace memslope {
namespace {

// Removes the columns that are empty below the header.
std::vector<Strings> without_empty_columns(std::vector<Strings> rows) {
  for (std::size_t column = rows.front().size(); column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const Strings& row) { return !row[column].empty(); }))
      continue;
    for (Strings& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  return rows;
}

// The first faulty variant in the same language and setting, under glibc; the machine's own glibc sorts
// first.
const Tally* baseline_for(const Tally& tally, const Tallies& tallies) {
  const auto found = std::ranges::find_if(tallies, [&](const Tally& other) {
    return other.setting == tally.setting && other.cell.device == tally.cell.device &&
           other.variant.python == tally.variant.python && other.variant.role != Role::remedy &&
           (other.variant.role != Role::control || other.cell.variant.empty()) &&
           allocator_family(other.cell.allocator) == glibc_family;
  });
  return found == tallies.end() ? nullptr : &*found;
}

// Every growing layer with its interval. Beside a symptom, its own series is left out.
std::string growth_with_interval(const Tally& tally, bool beside_asserted) {
  const Result& result = *tally.typical;
  const Series* main = result.observed.main_series();
  if (main == nullptr || !main->slope || (result.judged.status == Status::error && result.cell() != nullptr))
    return beside_asserted ? "" : growth_of(result);
  Strings parts;
  for (const Layer layer : result.judged.growing_layers) {
    const Series* series = result.observed.find(layer);
    const bool is_asserted = std::ranges::any_of(deciding_checks(result), [&](const Check& check) {
      return check.series == SeriesKey{layer} &&
             (check.figure == Figure::trend || check.figure == Figure::slope);
    });
    if (series != nullptr && !is_asserted)
      parts.push_back(name_of(layer) + " +" + describe_slope(*series, result.observed.axis));
  }
  if (parts.empty() && beside_asserted) return "";
  if (parts.empty()) parts.emplace_back(split(growth_of(result), ',').front());
  const auto agreeing = std::ranges::count(tally.repeats, result.judged.trend,
                                           [](const Result* run) { return run->judged.trend; });
  const bool all_agree = agreeing == std::ssize(tally.repeats);
  return join(parts, "; ") +
         (all_agree ? "" : fmt::format(", in {} of {} runs", agreeing, tally.repeats.size()));
}

// Where a case is about the allocator: which to choose for the first variant, and which has the best tail
// latency.
std::string allocator_choice(const Tallies& tallies) {
  const auto& checks = tallies.front().typical->judged.checks;
  const Tallies timed = only(tallies, [&](const Tally& tally) {
    return tally.cell.variant == tallies.front().cell.variant && tally.setting == tallies.front().setting &&
           tally.cell.device == Device::cpu && !times_of(tally, &Timing::p99_step_seconds).empty();
  });
  const auto ranked = ranked_allocators(runs_in(timed));
  if (checks.empty() || checks.front().series != SeriesKey{Layer::allocator} || ranked.size() < 2) return "";
  const auto latency = [](const Tally& tally) { return median(times_of(tally, &Timing::p99_step_seconds)); };
  const auto describe = [&](const Tally& tally) {
    return fmt::format("{} (peak {}, p99 {})", tally.allocator, peak_of(tally),
                       format_duration(latency(tally)));
  };
  const auto best = std::ranges::find(timed, ranked.front().allocator,
                                      [](const Tally& tally) { return tally.cell.allocator; });
  return fmt::format("The allocator to choose for memory: {}. The best tail latency: {}.", describe(*best),
                     describe(std::ranges::min(timed, {}, latency)));
}

}  // namespace

void add_costs(Document& document, const Tallies& tallies) {
  const auto milliseconds = [](const Tally& tally, double Timing::* figure) {
    const auto seconds = times_of(tally, figure);
    return seconds.empty() ? "" : format_number(median(seconds) * 1000);
  };
  for (const Tallies& alike : by_symptom(tallies)) {
    const SymptomFigure figure(alike);
    std::vector<Strings> rows = {{"variant", "allocator", figure.label().empty() ? "memory" : figure.label(),
                                  "peak footprint (MiB)", "step time (ms)", "p99 step time (ms)",
                                  "time vs glibc"}};
    for (const Tally& tally : alike) {
      const Tally* baseline = baseline_for(tally, alike);
      const Series* footprint = tally.typical->observed.main_series();
      rows.push_back({qualified(tally.cell.variant, tally), tally.allocator, figure.cell({tally}),
                      footprint != nullptr ? format_number(footprint->peak / mebibyte) : "",
                      milliseconds(tally, &Timing::step_seconds),
                      milliseconds(tally, &Timing::p99_step_seconds),
                      baseline != nullptr ? time_ratio_of(tally, *baseline) : ""});
    }
    document.table(without_empty_columns(rows));
  }
  document.paragraph(allocator_choice(tallies));
}

void add_other_growth(Document& document, const Tallies& tallies) {
  std::vector<Strings> rows = {{"variant", "allocator", "other growth (not asserted)"}};
  for (const Tally& tally : tallies) {
    if (const std::string growth = growth_with_interval(tally, true); !growth.empty())
      rows.push_back({qualified(tally.cell.variant, tally), tally.allocator, growth});
  }
  document.table(rows);
}

void add_run_costs(Document& document, const Tallies& tallies) {
  std::vector<Strings> rows = {{"variant", "allocator", "verdict", "memory", "peak footprint", "step time",
                                "p99 step time", "time vs glibc", "run time"}};
  for (const Tally& tally : tallies) {
    const Tally* baseline = baseline_for(tally, tallies);
    rows.push_back({qualified("", tally), tally.allocator, verdict_of(tally),
                    growth_with_interval(tally, false), peak_of(tally),
                    step_time_of(tally, &Timing::step_seconds),
                    step_time_of(tally, &Timing::p99_step_seconds),
                    baseline != nullptr ? time_ratio_of(tally, *baseline) : "",
                    format_duration(tally.typical->observed.seconds)});
  }
  document.table(without_empty_columns(rows));
}

Strings findings(const Tallies& tallies) {
  Strings sentences;
  if (tallies.front().typical->cell() == nullptr) {
    for (const Tally& tally : tallies) {
      const auto* run = std::get_if<WatchedRun>(&tally.typical->subject);
      sentences.push_back((run != nullptr ? run->command + ", under " + tally.allocator + ": " : "") +
                          growth_of(*tally.typical) + ".");
    }
    return sentences;
  }
  const Tallies reported =
      only(tallies, [&](const Tally& tally) { return tally.cell.variant == tallies.front().cell.variant; });
  for (const auto& [name, in_context] :
       grouped(reported, [](const Tally& tally) { return qualified(tally.cell.variant, tally); })) {
    Strings clauses;
    for (const auto& [verdict, same_verdict] : grouped(in_context, &Tally::verdict)) {
      Strings parts;
      for (const auto& [evidence, alike] :
           grouped(same_verdict, [](const Tally& tally) { return evidence_of(tally); }))
        parts.push_back(fmt::format("{} ({})", join(allocators_in(alike), ", "), evidence));
      clauses.push_back(fmt::format("{} under {}", verdict_of(same_verdict.front()), in_words(parts)));
    }
    sentences.push_back(
        fmt::format("{} ({}): {}.", in_context.front().cell.case_id, name, join(clauses, "; ")));
  }
  return sentences;
}

void add_variants(Document& document, const CaseNote& note) {
  document.paragraph(fmt::format(
      "The port is {}. {}", note.fidelity == Fidelity::faithful ? "faithful" : "an analogue", note.port));
  Strings items;
  for (const VariantNote& variant : note.variants) {
    std::string& item = items.emplace_back(fmt::format(
        "{} ({}): {}", variant.name, variant.planted ? "planted" : name_of(variant.role), variant.summary));
    if (!variant.remark.empty()) item += "; " + variant.remark;
    if (!variant.changed.empty()) item += ". Changed from the report: " + variant.changed;
  }
  if (!note.reproducer_changed.empty())
    items.push_back("repro.py is changed from the report: " + note.reproducer_changed +
                    ". `repro.py as_written` is not");
  document.list(items);
}

std::vector<Strings> series_table(const Observation& observed) {
  std::vector<Strings> rows = {{"series", "trend", "slope", "detectable slope", "peak"}};
  const auto add_row = [&](const std::string& name, const Series& series) {
    rows.push_back({name, name_of(series.trend), describe_slope(series, observed.axis),
                    series.slope ? format_slope(series.detectable_slope, series.unit, observed.axis) : "",
                    format_amount(series.peak, series.unit)});
  };
  for (const auto& [layer, series] : observed.series) {
    if (traits_of(layer).kind != LayerKind::aside || layer == Layer::unprobed || layer == Layer::earlier ||
        layer == observed.main_layer())
      add_row(name_of(layer), series);
  }
  for (const Gpu& gpu : observed.gpus) {
    for (const auto& [layer, series] : gpu.series) {
      if (observed.gpus.size() > 1) add_row(fmt::format("{} of GPU {}", name_of(layer), gpu.index), series);
    }
  }
  return rows;
}

void add_checks(Document& document, const Result& result) {
  std::vector<Strings> rows = {{"series", "expected", "measured", "check"}};
  for (std::size_t index = 0; index < result.prose.checks.size(); ++index) {
    const Check& check = result.judged.checks.at(index);
    const CheckProse& prose = result.prose.checks[index];
    rows.push_back({check.series ? name_of(*check.series) : "any layer", prose.expected, prose.measured,
                    name_of(check.status)});
  }
  document.table(rows);
}

}  // namespace memslope
