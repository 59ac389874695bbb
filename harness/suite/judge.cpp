#include "suite/judge.h"

#include <fmt/format.h>

#include <functional>

#include "measure/allocator.h"

namespace memslope {
namespace {

struct Outcome {
  Check check;
  bool gone = false;       // the growth that the row demands is not there, or not half of it
  bool undecided = false;  // the run was too short or too noisy to tell
};

const Series* series_for(const Expectation& row, const Cell& cell) {
  if (row.process.empty()) return find_series(cell.series, row.series);
  const auto process = std::ranges::find(cell.processes, row.process == "root", &Process::root);
  return process == cell.processes.end() ? nullptr : find_series(process->series, row.series);
}

Outcome check_trend(const Expectation& row, const Series& series, const std::string& axis) {
  Words names;
  for (const Trend trend : row.trends) names.emplace_back(name_of(trend));
  const bool holds = has(row.trends, series.trend);
  return {.check = {.expected = join(names, " or "),
                    .measured = fmt::format("{}, {}", name_of(series.trend), describe_slope(series, axis)),
                    .value = series.slope ? std::optional(series.slope->value) : std::nullopt,
                    .status = holds ? Status::pass : Status::fail},
          .gone = !holds && row.trends.front() == Trend::growing && series.trend != Trend::inconclusive,
          .undecided = series.trend == Trend::inconclusive};
}

Outcome check_bound(const char* name, const Bound& bound, std::optional<double> value,
                    const std::function<std::string(double)>& format) {
  Words limits;
  if (bound.min) limits.push_back("at least " + format(*bound.min));
  if (bound.max) limits.push_back("at most " + format(*bound.max));
  const bool holds = value && *value >= bound.min.value_or(*value) && *value <= bound.max.value_or(*value);
  return {.check = {.expected = fmt::format("{} {}", name, in_words(limits)),
                    .measured = value ? format(*value) : "too few samples",
                    .value = value,
                    .status = holds ? Status::pass : Status::fail},
          .gone = value && bound.min > 0 && *value < bound.min.value_or(0) / 2,
          .undecided = !value};
}

std::vector<Outcome> check_series(const Expectation& row, const Series& series, const std::string& axis) {
  std::vector<Outcome> outcomes;
  const auto amount = [&](double value) { return format_amount(value, series.unit); };
  const auto rate = [&](double value) { return format_slope(value, series.unit, axis); };
  const auto if_fitted = [&](double value) { return series.slope ? std::optional(value) : std::nullopt; };
  const auto add = [&](const char* name, const Bound& bound, std::optional<double> value, auto format) {
    if (bound.min || bound.max) outcomes.push_back(check_bound(name, bound, value, format));
  };
  if (!row.trends.empty()) outcomes.push_back(check_trend(row, series, axis));
  add("slope", row.slope, if_fitted(series.slope.value_or(Interval()).value), rate);
  add("early slope", row.early_slope, if_fitted(series.early_slope), rate);
  add("warm-up", row.warmup, if_fitted(series.warmup), amount);
  add("peak", row.peak, series.peak, amount);
  add("rise", row.rise,
      series.samples.empty() ? std::nullopt : std::optional(series.peak - series.samples.front().y), amount);
  return outcomes;
}

std::vector<Outcome> check_row(const Expectation& row, const Cell& cell, const Facts& environment) {
  if (is_rehearsal(environment) && !row.needs_gpu.empty()) {
    const Check check{.expected = "to be measured on a GPU",
                      .measured = "on the stand-in, which cannot show " + row.needs_gpu,
                      .status = Status::skip};
    return {{.check = check, .undecided = true}};
  }
  if (const Series* series = series_for(row, cell)) return check_series(row, *series, cell.axis);
  // Only what the kernel withholds is excused: a GPU job must not pass for want of device figures.
  const bool from_workload = row.series.starts_with("device") || row.series == "pinned" ||
                             (!row.process.empty() && cell.processes.size() < 2);
  const Check check{
      .expected = "to be measured",
      .measured = from_workload ? "absent" : "absent: this kernel or allocator does not give the figure",
      .status = from_workload ? Status::fail : Status::skip};
  return {{.check = check, .undecided = true}};
}

bool states_a_symptom(const Variant& variant) {
  return variant.note.role == Role::fault &&
         std::ranges::any_of(variant.expectations, [](const auto& device) {
           return std::ranges::any_of(device.second, is_symptom);
         });
}

// Under an allocator or on a device that the manifest says little of, no row may bound what grows elsewhere.
bool judges_the_symptom(const Variant& variant, const Cell& cell, const std::vector<Expectation>& rows) {
  return std::ranges::any_of(variant.expectations.at(cell.device), [&](const Expectation& symptom) {
    return is_symptom(symptom) && std::ranges::find(rows, symptom.series, &Expectation::series) != rows.end();
  });
}

std::string verdict_when_held(const Variant& variant, const std::vector<Expectation>& rows) {
  for (const Expectation& row : rows) {
    if (!row.says.empty()) return row.says;
  }
  if (variant.note.role == Role::guard)
    return std::string(verdicts::does_not_reproduce) + " (regression guard)";
  if (variant.note.role == Role::remedy) return verdicts::remedy_holds;
  if (!states_a_symptom(variant)) return verdicts::as_expected;
  return std::ranges::any_of(rows, is_symptom) ? verdicts::reproduces : verdicts::does_not_reproduce;
}

std::optional<double> median_figure(const ComparisonRule& rule, const std::string& id, const Facts& setting,
                                    const Record& record) {
  std::vector<double> values;
  for (const Cell& cell : record.cells) {
    if (cell.id != id || cell.status == Status::error ||
        (!rule.profile.empty() && cell.profile != rule.profile))
      continue;
    const Series* series = find_series(cell.series, rule.series);
    if (series == nullptr || record.environment_of(cell) != setting) continue;
    values.push_back(rule.figure == "peak" ? series->peak : series->early_slope);
  }
  return values.empty() ? std::nullopt : std::optional(median(values));
}

}  // namespace

std::vector<Expectation> expectations_for(const Variant& variant, const Cell& cell,
                                          const Facts& environment) {
  const auto rows = variant.expectations.find(cell.device);
  if (rows == variant.expectations.end()) return {};
  const std::string allocator = cell.loaded ? cell.loaded->name : allocator_family(cell.allocator);
  std::vector<Expectation> applying;
  std::ranges::copy_if(rows->second, std::back_inserter(applying), [&](const Expectation& row) {
    const Condition& when = row.when;
    return (when.allocators.empty() || has(when.allocators, allocator)) &&
           (when.profile.empty() || when.profile == cell.profile) &&
           in_range(lookup(environment, "glibc"), when.glibc) &&
           in_range(lookup(environment, "libtorch"), when.libtorch);
  });
  return applying;
}

bool is_symptom(const Expectation& row) {
  return has(row.trends, Trend::growing) || row.slope.min > 0 || row.early_slope.min > 0 ||
         row.warmup.min > 0 || row.peak.min > 0;
}

void judge(Cell& cell, const Variant& variant, const Facts& environment) {
  const auto rows = expectations_for(variant, cell, environment);
  Words failures;
  Words unmeasured;
  bool gone = false;
  bool decided = false;
  bool symptom_skipped = false;
  cell.checks.clear();
  for (const Expectation& row : rows) {
    for (Outcome& outcome : check_row(row, cell, environment)) {
      Check& check = outcome.check;
      check.series = row.process.empty() ? row.series : row.process + " " + row.series;
      const auto sentence =
          fmt::format("{}: expected {}; measured {}", check.series, check.expected, check.measured);
      if (check.status != Status::pass)
        (check.status == Status::fail ? failures : unmeasured).push_back(sentence);
      gone = gone || outcome.gone;
      decided = decided || (check.status == Status::fail && !outcome.undecided);
      const bool essential = is_symptom(row) || !row.needs_gpu.empty();
      symptom_skipped = symptom_skipped || (check.status == Status::skip && essential);
      cell.checks.push_back(std::move(check));
    }
  }

  const auto conclude = [&](Status status, const std::string& verdict, const Words& reasons) {
    std::tie(cell.status, cell.verdict, cell.reason) = std::tuple(status, verdict, join(reasons, "\n"));
  };
  if (rows.empty()) {
    conclude(Status::error, verdicts::not_measured, {"no expectation in the manifest applies to this cell"});
  } else if (gone && variant.note.role == Role::fault) {
    conclude(Status::fail, verdicts::no_longer_reproduces, failures);
  } else if (!failures.empty()) {
    conclude(Status::fail, decided ? verdicts::unexpected : verdicts::not_measured, failures);
  } else if (symptom_skipped || unmeasured.size() == cell.checks.size()) {
    conclude(Status::skip, verdicts::skipped, unmeasured);
  } else if (states_a_symptom(variant) && !judges_the_symptom(variant, cell, rows)) {
    conclude(Status::skip, verdicts::not_judged,
             {"the manifest does not bound the symptom for this device, allocator, version and profile"});
  } else {
    conclude(Status::pass, verdict_when_held(variant, rows), unmeasured);
  }
}

std::optional<Check> judge(const ComparisonRule& rule, const std::string& case_id,
                           const std::string& environment, const Record& record) {
  const Facts& facts = record.environments.at(environment);
  const auto of = median_figure(rule, case_id + "/" + rule.of, facts, record);
  const auto over = median_figure(rule, case_id + "/" + rule.over, facts, record);
  if (!of || !over || !in_range(lookup(facts, "glibc"), rule.glibc)) return std::nullopt;
  const auto format = [&](double value) {
    return rule.figure == "peak" ? format_amount(value) : format_slope(value, Unit::bytes, "step");
  };
  return Check{
      .series = rule.series,
      .expected = fmt::format("{} of {} at least {} times that of {}", replace_all(rule.figure, "_", " "),
                              rule.of, format_number(rule.min), rule.over),
      .measured = fmt::format("{} against {}", format(*of), format(*over)),
      .value = *over > 0 ? std::optional(*of / *over) : std::nullopt,
      .status = *of > 0 && *of >= rule.min * *over ? Status::pass : Status::fail};
}

void complete(Record& record) {
  std::ranges::sort(record.cases, {}, &CaseNote::id);
  const auto place_of = [&](const Cell& cell) {
    const auto note = std::ranges::find(record.cases, cell.case_id, &CaseNote::id);
    const auto variant =
        note == record.cases.end()
            ? 0
            : std::ranges::find(note->variants, cell.variant, &VariantNote::name) - note->variants.begin();
    const auto family =
        std::ranges::find(default_allocators, allocator_family(cell.allocator)) - default_allocators.begin();
    return std::tuple(cell.case_id, cell.device, variant, family, cell.allocator, cell.profile,
                      cell.environment, cell.repeat);
  };
  std::ranges::stable_sort(record.cells, {}, place_of);

  record.comparisons.clear();
  for (const CaseNote& note : record.cases) {
    for (const ComparisonRule& rule : note.comparisons) {
      for (const auto& [key, facts] : record.environments) {
        if (auto check = judge(rule, note.id, key, record))
          record.comparisons.push_back({note.id, key, *check});
      }
    }
  }
}

}  // namespace memslope
