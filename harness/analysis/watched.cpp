#include "analysis/watched.h"

#include <fmt/format.h>

#include "analysis/diagnosis.h"
#include "measure/summary.h"
#include "record/layers.h"

namespace memslope {
namespace {

Words what_was_not_measured(const Cell& cell, const Measurement& measurement, const Plan& plan) {
  Words notes;
  const Series* unprobed = find_series(cell.series, "unprobed");
  if (plan.running_process != 0) {
    notes.emplace_back(
        "The probe cannot be loaded into a running process, so these are the kernel's figures alone.");
  } else if (!measurement.identity) {
    notes.emplace_back(
        "The probe did not load: the program is static, or clears LD_PRELOAD. These are the kernel's figures "
        "alone.");
  } else if (unprobed != nullptr && unprobed->peak > resident_rise) {
    notes.emplace_back(
        "The probe did not load in every process. The others have the kernel's figures alone, as "
        "`unprobed`.");
  }
  if (measurement.identity) std::ranges::copy(notes_on(*measurement.identity), std::back_inserter(notes));
  if (measurement.cuda != Cuda::not_loaded && !cell.series.contains("device")) {
    notes.emplace_back(
        "The program loaded CUDA, but device memory was not measured. Add this line to each step:\n"
        "ctypes.CDLL(None).memslope_device(ctypes.c_uint64(torch.cuda.memory_allocated()), "
        "ctypes.c_uint64(torch.cuda.memory_reserved()))");
  }
  if (cell.axis == "second" && (!plan.step_pattern.empty() || measurement.steps_marked > 0)) {
    notes.push_back(fmt::format("Only {} steps were {}, too few to go by, so the run was sampled by time.",
                                measurement.steps_marked,
                                plan.step_pattern.empty() ? "marked" : "matched by --step"));
  }
  return notes;
}

// The steepest growth in bytes, in any layer or total.
Check check_slope(const Cell& cell, double max_slope) {
  Check check{.series = "any layer",
              .expected = "growth of at most " + format_slope(max_slope, Unit::bytes, cell.axis),
              .measured = "no growth"};
  Words names = cell.growing_layers;
  names.insert(names.end(), {"footprint", "rss", "device"});
  for (const auto& name : names) {
    const Series* series = find_series(cell.series, name);
    if (series == nullptr || series->trend != Trend::growing || series->unit != Unit::bytes || !series->slope)
      continue;
    if (check.value >= series->slope->value) continue;
    check.series = name;
    check.value = series->slope->value;
    check.measured = describe_slope(*series, cell.axis);
  }
  if (cell.trend == Trend::inconclusive)
    std::tie(check.status, check.measured) = std::pair(Status::error, "inconclusive");
  if (check.value > max_slope) check.status = Status::fail;
  return check;
}

Check check_peak(double peak, double max_peak) {
  return {"footprint", "a peak of at most " + format_amount(max_peak), format_amount(peak), peak,
          peak > max_peak ? Status::fail : Status::pass};
}

// Ctrl-C and a time limit are how a service's watch ends.
bool has_failed(const Measurement& measurement) {
  if (measurement.ending == Ending::interrupted || measurement.ending == Ending::timed_out) return false;
  return measurement.ending != Ending::exited || measurement.code != 0;
}

Status status_for(const Cell& cell, const Measurement& measurement) {
  std::vector<Status> statuses;
  for (const Check& check : cell.checks) statuses.push_back(check.status);
  if (cell.checks.empty() && cell.trend == Trend::growing) statuses.push_back(Status::fail);
  if (cell.checks.empty() && cell.trend == Trend::inconclusive) statuses.push_back(Status::error);
  if (has(statuses, Status::fail)) return Status::fail;
  return has(statuses, Status::error) || has_failed(measurement) ? Status::error : Status::pass;
}

std::string reason_for(const Cell& cell, const Measurement& measurement, const Plan& plan) {
  const auto trouble = trouble_with(measurement, plan);
  if (measurement.ending == Ending::not_started) return "The command " + trouble.value_or("") + ".";
  const bool too_short =
      std::ranges::none_of(cell.series, [](const auto& entry) { return entry.second.slope.has_value(); });
  const std::string duration = format_duration(measurement.seconds);
  if (too_short && has_failed(measurement) && measurement.ending != Ending::out_of_memory) {
    return fmt::format("The program failed before it could be judged: it {} after {}.", trouble.value_or(""),
                       duration);
  }
  std::string reason =
      fmt::format("The program {} after {}.", trouble.value_or("exited with status 0"), duration);
  if (plan.running_process != 0) {
    reason = trouble ? fmt::format("Watching {} after {}; the process runs on.", *trouble, duration)
                     : "The process ended after " + duration + ".";
  } else if (measurement.ending != Ending::exited && measurement.exit_status) {
    reason += fmt::format(" Its exit status was {}.", *measurement.exit_status);
  }
  if (too_short) {
    reason +=
        fmt::format(" The run is too short to judge: that takes {} steps, or a few seconds after start-up.",
                    fewest_samples);
  }
  return reason;
}

std::string line_for(const Allocator& allocator, const std::string& command) {
  if (!allocator.glibc_folder.empty()) {
    return shell_line(
               {allocator.glibc_folder / "ld-linux-x86-64.so.2", "--library-path", allocator.glibc_folder}) +
           " " + command;
  }
  if (allocator.library.empty()) return command;
  if (!has(allocator.library.string(), ' '))
    return "LD_PRELOAD=" + shell_line({allocator.library}) + " " + command;
  // LD_PRELOAD would split the path at its space.
  return fmt::format("LD_LIBRARY_PATH={}\"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\" LD_PRELOAD={} {}",
                     shell_line({allocator.library.parent_path()}),
                     shell_line({allocator.library.filename()}), command);
}

}  // namespace

void judge_watched(Cell& cell, const Measurement& measurement, const Plan& plan, const Gate& gate,
                   double memory_limit) {
  if (measurement.ending != Ending::not_started) {
    if (gate.max_slope) cell.checks.push_back(check_slope(cell, *gate.max_slope));
    if (gate.max_peak) cell.checks.push_back(check_peak(measurement.peak_footprint, *gate.max_peak));
    cell.notes = diagnose(cell, std::min(memory_limit, plan.max_memory));
    if (!cell.series.empty())
      std::ranges::copy(what_was_not_measured(cell, measurement, plan), std::back_inserter(cell.notes));
  }
  cell.status = status_for(cell, measurement);
  cell.reason = reason_for(cell, measurement, plan);
}

Words allocator_advice(const std::vector<Cell>& cells, const std::vector<Allocator>& allocators,
                       double timeout) {
  struct Candidate {
    bool grows = false;
    double peak = 0;
    const Allocator* allocator = nullptr;
  };
  std::vector<Candidate> candidates;
  for (const Allocator& allocator : allocators) {
    Candidate candidate{.allocator = &allocator};
    std::vector<double> peaks;
    for (const Cell& cell : cells) {
      const Series* footprint = find_series(cell.series, "footprint");
      // A run that was cut short has a low peak for the wrong reason, unless all had the same time limit.
      const bool complete = cell.exit_status == 0 || cell.seconds >= timeout;
      if (cell.allocator != allocator.name || footprint == nullptr || !complete) continue;
      peaks.push_back(footprint->peak);
      candidate.grows = candidate.grows || has(cell.growing_layers, "allocator");
    }
    if (peaks.empty()) continue;
    candidate.peak = median(peaks);
    candidates.push_back(candidate);
  }
  if (candidates.size() < 2) return {};
  const auto [best, worst] = std::ranges::minmax(
      candidates, {}, [](const Candidate& each) { return std::pair(each.grows, each.peak); });
  constexpr double worthwhile = 1.1;
  std::string remark =
      worst.peak < worthwhile * best.peak ? ". So small a difference may not be worth a change" : "";
  if (worst.grows && !best.grows) remark = ", which was still growing";
  return {fmt::format("{} did best, with a peak of {} against {} under {}{}. To use it outside memslope:",
                      best.allocator->name, format_amount(best.peak), format_amount(worst.peak),
                      worst.allocator->name, remark),
          line_for(*best.allocator, cells.front().command)};
}

}  // namespace memslope
