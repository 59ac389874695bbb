// `memslope run`, with Google Benchmark driving the cells. It takes the flags of both.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <iostream>

#include "cli/commands.h"

namespace memslope {
namespace {

// NOLINTBEGIN(readability-redundant-string-cstr): Google Benchmark 1.7, as in Debian 12, takes only C strings
void report_to(benchmark::State& state, const Result& result) {
  const Observation& observed = result.observed;
  if (result.judged.status == Status::error)
    return state.SkipWithError("it could not be measured; the summary says why");
  if (!observed.timing) return state.SkipWithError("no step was timed, as in any rehearsal");
  state.SetIterationTime(observed.timing->step_seconds);
  state.counters["p99_step_seconds"] = observed.timing->p99_step_seconds;
  state.counters["page_faults"] = observed.page_faults;
  if (const Series* footprint = observed.find(Layer::footprint))
    state.counters["peak_footprint"] = {footprint->peak, {}, benchmark::Counter::kIs1024};
}

// A repetition is one fresh process, and its time is the mean of that process's steps after warm-up.
bool time_jobs(const CellRunner& runner, const std::vector<Job>& jobs, const JobHandler& finished) {
  std::map<std::string, std::vector<Job>> repeats;
  for (const Job& job : jobs) {
    if (runner.reason_to_skip(job))
      finished(job, runner.run(job));
    else
      repeats[job.id()].insert(repeats[job.id()].begin(), job);
  }
  bool going_on = true;
  for (auto& [id, waiting] : repeats) {
    const auto time_next = [&, &waiting = waiting](benchmark::State& state) {
      if (waiting.empty()) return state.SkipWithError("every repetition of this cell has run already");
      while (state.KeepRunning()) {
        going_on =
            going_on && run_jobs(runner, {waiting.back()}, 1, [&](const Job& job, const Record& result) {
              finished(job, result);
              report_to(state, result.cells.front());
            });
        if (!going_on) state.SkipWithError("interrupted");
        waiting.pop_back();
      }
    };
    benchmark::RegisterBenchmark(id.c_str(), time_next)
        ->UseManualTime()
        ->Iterations(1)
        ->Repetitions(static_cast<int>(waiting.size()))
        ->Unit(benchmark::kMillisecond);
  }
  if (!repeats.empty()) benchmark::RunSpecifiedBenchmarks();
  return going_on;
}
// NOLINTEND(readability-redundant-string-cstr)

// Google Benchmark would spend the cell's repetitions on it.
bool asks_for_warm_up(std::span<char*> words) {
  constexpr std::string_view flag = "--benchmark_min_warmup_time=";
  const char* seconds = std::getenv("BENCHMARK_MIN_WARMUP_TIME");
  for (const char* word : words) {
    if (std::string_view(word).starts_with(flag)) seconds = word + flag.size();
  }
  return seconds != nullptr && std::strtod(seconds, nullptr) > 0;
}

}  // namespace
}  // namespace memslope

int main(int count, char** words) {
  // Interleaved, so that a slow spell of the machine does not hit all of a cell's repetitions.
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::vector<char*> arguments(words, words + count++);
  arguments.insert(arguments.begin() + 1, interleave.data());
  if (memslope::asks_for_warm_up(arguments)) {
    std::cerr << "memslope: --benchmark_min_warmup_time does not apply: each repetition is a fresh process, "
                 "and its "
                 "first tenth is left out of the time\n";
    return static_cast<int>(memslope::ExitStatus::bad_input);
  }
  benchmark::Initialize(&count, arguments.data());
  memslope::Strings rest(arguments.begin(), arguments.begin() + count);
  rest.front() = "run";
  return memslope::command_line(rest, memslope::time_jobs);
}
