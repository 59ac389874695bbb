#include <iostream>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/results_folder.h"
#include "os/cgroup.h"
#include "os/host.h"
#include "record/json.h"
#include "report/evidence.h"
#include "report/prose.h"
#include "report/words.h"
#include "suite/comparisons.h"
#include "suite/manifest.h"

namespace memslope {
namespace {

Progress progress_for(const std::vector<Job>& jobs, const CellRunner& runner, int at_once) {
  std::size_t cells = 0;
  double cost = 0;
  for (const Job& job : jobs) {
    if (runner.reason_to_skip(job)) continue;
    ++cells;
    cost += job.cost();
  }
  return {cells, cost, at_once};
}

}  // namespace

// Each needs up to 1 GiB.
int usual_jobs(int threads) {
  constexpr int most = 4;
  const auto by_memory = static_cast<int>(std::min<double>(most, memory_limit() / 2 / (1.5 * gibibyte)));
  return std::max(1, std::min(usable_cores() / threads, by_memory));
}

ExitStatus run_command(RunOptions options, const Timer& timer) {
  const MeasuringOptions& measuring = options.measuring;
  options.selection.allocators = measuring.allocators;
  options.selection.repeats = measuring.repeats;
  const std::vector<Case> cases = load_cases();
  std::vector<Job> jobs = jobs_for(cases, options.selection);
  const bool rehearsing = rehearsal_is_wanted() && std::ranges::count(jobs, Device::cuda, &Job::device) > 0;
  Part part = take_shard(jobs, options.shard);
  // A rehearsed shard must not fill the gap of a GPU's.
  if (rehearsing) part.matrix = digest(part.matrix + stand_in_gpu);
  if (options.resume && measuring.out.empty())
    throw InputError("--resume needs the --out of the run to resume");
  if (options.dry_run) {
    for (const Job& job : jobs) print(job.id() + "\n");
    return ExitStatus::as_expected;
  }

  ResultsFolder folder(measuring.out);
  int at_once = options.jobs > 0 ? options.jobs : usual_jobs(options.threads);
  if (options.jobs == 0 && options.selection.profile == Profile::full)
    at_once = 1;  // It takes whatever there is.
  if (timer || jobs.size() == 1) at_once = 1;
  std::cerr << note_on_dropped_variables(dropped_variables(measuring.variables));
  const CellRunner runner({.platforms = platforms_of(jobs),
                           .threads = options.threads,
                           .variables = measuring.variables,
                           .timeout = measuring.timeout,
                           .max_memory = measuring.max_memory.value_or(memory_limit() / 2 / at_once),
                           .alone = at_once == 1});
  Record record{.started = utc_now()};
  if (options.resume && exists(folder.record_file())) {
    record = resume(read_record(folder.record_file()), runner, jobs);
    folder.resume();
    std::cerr << "Keeping " << record.cells.size() << " finished cells.\n";
  }
  record.parts = {part};
  record.parts.front().finished = record.cells.size();

  bool whole = false;
  {
    Progress progress = progress_for(jobs, runner, at_once);
    const auto finished = [&](const Job& job, Record result) {
      Result& cell = result.cells.front();
      cell.prose = prose_of_cell(cell);
      record.absorb(result);
      record.parts.front().finished = record.cells.size();
      if (runner.reason_to_skip(job)) return;
      folder.save_record(record);
      const bool rehearsed = job.device == Device::cuda && rehearsal_is_wanted();
      progress.finished(cell.id + (rehearsed ? " on the stand-in: " : ": ") + verdict_of(cell), job.cost());
    };
    whole = timer ? timer(runner, jobs, finished) : run_jobs(runner, jobs, at_once, finished);
  }
  complete(record);
  word_comparisons(record);
  folder.save_with_reports(record);
  // When timing, standard output is Google Benchmark's.
  if (const std::string table = render(as_saved(record), Format::text); timer)
    std::cerr << table;
  else
    print(table);
  std::cerr << "Results are in " << folder.path().string() << "\n";
  const ExitStatus status = exit_status_of(record);
  if (whole) return status;
  std::cerr << "Interrupted. To go on, add: " << shell_line({"--resume", "--out", folder.path()}) << "\n";
  return status == ExitStatus::finding ? status : ExitStatus::no_answer;
}

}  // namespace memslope
