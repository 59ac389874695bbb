#include <unistd.h>

#include <cmath>
#include <csignal>
#include <iostream>

#include "base/clock.h"
#include "cli/commands.h"
#include "cli/job_folder.h"
#include "cli/live_status.h"
#include "cli/metrics_file.h"
#include "cli/results_folder.h"
#include "cli/watch_record.h"
#include "collect/measure.h"
#include "collect/symbols.h"
#include "diagnose/cause/explain.h"
#include "diagnose/diagnose.h"
#include "os/cgroup.h"
#include "os/host.h"
#include "os/procfs.h"
#include "os/variables.h"

namespace memslope {
namespace {

void check_usage(const WatchOptions& options) {
  if (options.command.empty() == (options.pid == 0))
    throw InputError("watch needs either `-- COMMAND...` or `--pid PID`");
  if (options.pid == 0) return;
  const MeasuringOptions& measuring = options.measuring;
  if (!measuring.allocators.empty() || !measuring.variables.empty() || measuring.repeats > 1 ||
      !options.step_pattern.empty() || options.passes_status) {
    throw InputError(
        "--allocator, --env, --pass-status, --repeat and --step need a command to start; they "
        "cannot change a running process");
  }
  const std::string pid = std::to_string(options.pid);
  if (!read_kernel_figures(living_folder(options.pid), false))
    throw InputError("there is no running process " + pid);
  if (!try_read(living_folder(options.pid) / "maps"))
    throw InputError("process " + pid +
                     " is another user's; its memory cannot be read. Run the same command with sudo");
}

Plan plan_for(const WatchOptions& options, const Allocator& allocator) {
  Plan plan{.command = options.command,
            .variables = options.measuring.variables,
            .allocator = allocator,
            .timeout = options.measuring.timeout.value_or(unlimited),
            .max_memory = options.measuring.max_memory.value_or(unlimited),
            .running_process = options.pid,
            .is_invited = options.from_inside,
            .takes_censuses = options.explain,
            .step_pattern = options.step_pattern};
  if (options.pid == 0) plan.variables.merge(inherited_variables());
  return plan;
}

// Tried on a trivial program, so that no long run is spent on an allocator that does not take.
std::optional<Obstacle> why_unusable(const Plan& plan) {
  if (plan.allocator.missing) return plan.allocator.missing;
  if (plan.allocator.name.empty()) return std::nullopt;
  return mismatch(
      plan.allocator,
      measure_cell(
          {.command = {"/bin/true"}, .variables = plan.variables, .allocator = plan.allocator, .timeout = 60})
          .identity);
}

std::string command_text(const WatchOptions& options) {
  if (options.pid != 0)
    return read_kernel_figures(living_folder(options.pid), false).value_or(KernelFigures()).name;
  std::string text;
  for (const auto& [name, value] : options.measuring.variables)
    text += name + "=" + shell_line({value}) + " ";
  return text + shell_line(options.command);
}

// Adds what only this machine can tell: the names of the frames that a diagnosis uses, and its lines' text.
Result diagnose_live(Capture& capture, const WatchedRun& run, int repeat, Symbols& symbols) {
  capture.run = run;
  add_ranks(capture);
  capture.repeat = repeat;
  capture.environment = machine_facts();
  if (capture.identity) add_loaded(capture.environment, *capture.identity);
  if (capture.cuda == Cuda::stand_in) capture.environment["gpu"] = stand_in_gpu;
  while (true) {
    Diagnosis diagnosis = diagnose(capture);
    bool has_changed = false;
    for (const std::size_t frame : diagnosis.frames_used)
      has_changed |= symbols.resolve(capture.frames[frame]);
    for (const Site* site : sites_in(diagnosis.result)) {
      const auto [line, is_new] = capture.source_lines[site->own.file].try_emplace(site->own.line);
      if (is_new) line->second = symbols.source_line_of(site->own);
      has_changed |= is_new;
    }
    if (!has_changed) return std::move(diagnosis.result);
  }
}

// The runs of one `watch`, and their results.
struct Session {
  std::optional<Node> node;
  Captures captures{utc_now()};
  Record record{.started = captures.started};

  const Result& add(Capture capture, Result result) {
    return add_result(record, std::move(result), captures.runs.emplace_back(std::move(capture)).environment);
  }

  // The capture goes last, since it is the largest file and the disk may be nearly full.
  void save(ResultsFolder& folder) const {
    folder.save_with_reports(record);
    folder.save_captures(captures);
  }
};

// memslope is killed with its container, so only what it has saved by then is left.
void advise_on_container(const WatchOptions& options) {
  constexpr double share_of_limit = 0.9;
  const double limit = memory_limit();
  if (options.quiet || options.pid != 0 || !options.measuring.out.empty() ||
      options.measuring.max_memory.value_or(unlimited) < limit || !is_killed_as_a_whole())
    return;
  std::cerr << "memslope: at " << format_amount(limit)
            << " the kernel kills this whole container, and memslope with it. "
            << "To have a report then, pass --out with a folder on a volume, or --max-memory "
            << std::lround(share_of_limit * limit / mebibyte) << "MiB\n";
}

// Returns false if the user has asked to stop.
bool watch_once(const WatchOptions& options, const Allocator& allocator, int repeat, Session& session,
                std::optional<ResultsFolder>& folder, Corpus& corpus, Symbols& symbols) {
  Plan plan = plan_for(options, allocator);
  const double limit = memory_limit("/", options.pid != 0 ? std::to_string(options.pid) : "self");
  const WatchedRun run{.allocator = allocator.name,
                       .command = command_text(options),
                       .attached = options.pid != 0,
                       .from_inside = options.from_inside,
                       .steps_by_output = !options.step_pattern.empty(),
                       .step_pattern = options.step_pattern,
                       .max_slope = options.max_slope,
                       .max_peak = options.max_peak,
                       .memory_limit = std::min(limit, plan.max_memory),
                       .node = session.node};
  MetricsFile metrics(options.measuring.out, session.node);
  const auto add_to = [&](Session& some, Capture capture) -> const Result& {
    Result result = diagnose_live(capture, run, repeat, symbols);
    return some.add(std::move(capture), std::move(result));
  };
  if (const auto unusable = why_unusable(plan)) {
    add_to(session, {.obstacle = unusable});
    return true;
  }
  constexpr double room_for_the_program = 2 * gibibyte;
  symbols.leave_free(room_for_the_program);
  std::atomic<DiagnosisState> diagnosis_state = DiagnosisState::open;
  MainLines main_lines;
  plan.diagnosis_state = [&] { return diagnosis_state.load(); };
  const auto judge_so_far = [&](const Capture& so_far) {
    symbols.leave_free(room_for_the_program);
    Session draft = session;
    Result result = add_to(draft, so_far);
    diagnosis_state =
        main_lines.reconsider(diagnosis_state_of(result.findings, result.observed, so_far), result.findings);
    metrics.update(result, so_far);
    if (needs_leads(result)) corpus.load();
    if (folder) draft.save(*folder);
    return result;
  };
  std::optional<LiveStatus> live_status(std::in_place, judge_so_far, options.quiet, limit);
  plan.on_progress = [&](const Capture& so_far) { return live_status->take(so_far); };
  Capture capture = measure_job(plan);
  live_status.reset();
  symbols.leave_free(0);
  const Ending::Kind ending = add_to(session, std::move(capture)).observed.ending.kind;
  metrics.end(&session.record.cells.back());
  return ending != Ending::Kind::interrupted && ending != Ending::Kind::not_started;
}

// Of the first run that failed.
ExitStatus status_of_program(const Record& record) {
  for (const Result& run : record.cells) {
    if (run.observed.exit_status != 0)
      return run.observed.exit_status ? static_cast<ExitStatus>(*run.observed.exit_status)
                                      : ExitStatus::no_answer;
  }
  return ExitStatus::as_expected;
}

}  // namespace

ExitStatus watch_command(const WatchOptions& options) {
  check_usage(options);
  const MeasuringOptions& measuring = options.measuring;
  const auto allocators =
      measuring.allocators.empty() ? std::vector<Allocator>(1) : find_allocators(measuring.allocators);
  Session session{this_node(options.command, measuring.variables)};
  std::optional<ResultsFolder> folder;
  if (!measuring.out.empty()) folder.emplace(measuring.out, session.node);
  advise_on_container(options);

  // Ctrl-C also ends a `tee` that reads the output, which must not cost the verdict. Unlike SIG_IGN, a
  // handler does not pass to the program.
  if (std::signal(SIGPIPE, [](int) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
  Corpus corpus;
  Symbols symbols(options.pid);
  bool going_on = true;
  for (int repeat = 0; repeat < measuring.repeats; ++repeat) {
    for (const Allocator& allocator : allocators) {
      if (going_on && allocators.size() > 1) std::cerr << "memslope: under " << allocator.name << '\n';
      going_on = going_on && watch_once(options, allocator, repeat, session, folder, corpus, symbols);
    }
  }
  Record& record = session.record;
  add_advice(record, corpus);

  const std::string report = "\n" + render(as_saved(record), Format::text, options.details);
  if (!write_all(STDOUT_FILENO, report)) write_all(STDERR_FILENO, report);

  if (folder) session.save(*folder);
  return options.passes_status ? status_of_program(record) : exit_status_of(record);
}

}  // namespace memslope
