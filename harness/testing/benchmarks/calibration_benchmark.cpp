// Usage: calibration_benchmark RECORD. Prints the tables of error rates; exits 1 if one misses its target.
#include <fmt/format.h>

#include <iostream>

#include "record/json.h"
#include "testing/support/job_shapes.h"
#include "testing/support/shapes.h"
#include "trend/line.h"

namespace memslope {
namespace {

constexpr std::size_t examples = 2000;

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

bool calibrate_on_shapes(bool growing) {
  fmt::print("| {} shape: called growing, inconclusive{} |", growing ? "growing" : "bounded",
             growing ? ", interval right" : "");
  for (const std::size_t samples : calibrated_counts) fmt::print(" {} samples |", samples);
  fmt::print("\n|{}|\n", join(Strings(calibrated_counts.size() + 1, "---"), "|"));
  bool on_target = true;
  for (const Shape& shape : generated_shapes()) {
    if (shape.grows != growing) continue;
    fmt::print("| {} |", shape.name);
    for (const std::size_t samples : calibrated_counts) {
      const Rates rates = rates_for(shape, samples, examples);
      const bool met = meets_targets(shape, rates);
      on_target = on_target && (met || samples < samples_for_every_target);
      fmt::print(" {}, {}{}{} |", percent(rates.growing), percent(rates.inconclusive),
                 growing ? ", " + percent(rates.covered) : "", met ? "" : " ✗");
    }
    fmt::print("\n");
  }
  fmt::print("\n");
  return on_target;
}

bool calibrate_on_jobs() {
  constexpr std::size_t runs = 1000;
  fmt::print("| job, watched by time | truth | called growing | inconclusive |\n|---|---|---|---|\n");
  bool on_target = true;
  for (const JobShape& shape : job_shapes()) {
    const JobRates rates = rates_for(shape, runs);
    const bool met = shape.grows ? rates.growing >= 0.99 : rates.growing <= 0.01 && rates.inconclusive <= 0.1;
    on_target = on_target && met;
    fmt::print("| {} | {} | {}{} | {} |\n", shape.name, shape.grows ? "grows" : "healthy",
               percent(rates.growing), met ? "" : " ✗", percent(rates.inconclusive));
  }
  fmt::print("\n");
  return on_target;
}

// By what the manifest knows of the workload, and not by any trend that was fitted.
std::optional<std::string> bounded_kind(const Result& result) {
  if (result.judged.verdict == Verdict::bounded_rise) return "a bounded rise";
  if (result.judged.verdict == Verdict::false_alarm) return "a false alarm";
  if (result.judged.checks.empty() || result.judged.checks.front().symptom != Presence::absent)
    return std::nullopt;
  return result.observed.processes.size() > 1 ? "no symptom, several processes" : "no symptom, one process";
}

// With a line added that rises by twenty times the noise, or by twenty times the least rise that counts.
Example with_leak(Points points) {
  const double noise =
      std::max(fit_line(part_of(points, late_window.from, late_window.to, 3)).noise, resident_rise);
  const double slope = 20 * noise / points.back().x;
  for (Point& point : points) point.y += slope * point.x;
  return {points, slope};
}

// Their true slope is not known exactly, so they set no target.
void calibrate_on_cells(const Record& record) {
  struct Kind {
    std::vector<Trend> trends;
    std::vector<Example> leaking;
  };
  std::map<std::string, Kind> kinds;
  for (const Result& result : record.cells) {
    const auto kind = bounded_kind(result);
    const Series* footprint = result.observed.find(Layer::footprint);
    if (!kind || footprint == nullptr) continue;
    kinds[*kind].trends.push_back(footprint->trend);
    if (footprint->samples.size() >= fewest_samples)
      kinds[*kind].leaking.push_back(with_leak(footprint->samples));
  }
  if (kinds.empty()) throw InputError("the record has no bounded cell");
  fmt::print(
      "| recorded footprint | runs | called growing | inconclusive | with a line added: series | called "
      "growing |\n|---|---|---|---|---|---|\n");
  for (const auto& [name, kind] : kinds) {
    const auto share = [&](Trend trend) {
      return percent(static_cast<double>(std::ranges::count(kind.trends, trend)) /
                     static_cast<double>(kind.trends.size()));
    };
    fmt::print("| {} | {} | {} | {} | {} | {} |\n", name, kind.trends.size(), share(Trend::growing),
               share(Trend::inconclusive), kind.leaking.size(),
               percent(rates_of(kind.leaking, resident_rise).growing));
  }
}

}  // namespace
}  // namespace memslope

int main(int count, char** words) {
  try {
    if (count != 2) throw std::invalid_argument("usage: calibration_benchmark RECORD");
    const memslope::Record record = memslope::read_record(words[1]);
    const bool few_false_alarms = memslope::calibrate_on_shapes(false);
    const bool few_misses = memslope::calibrate_on_shapes(true);
    const bool jobs_are_right = memslope::calibrate_on_jobs();
    memslope::calibrate_on_cells(record);
    return few_false_alarms && few_misses && jobs_are_right ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
