#include "suite/cell_runner.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cmath>

#include "measure/machine.h"
#include "measure/summary.h"
#include "suite/judge.h"

namespace memslope {
namespace {

constexpr double usable_share = 0.7;  // of the memory that a leaking workload's steps are fitted to

Path workload_of(const Job& job) { return installation() / "lib/memslope/cases" / job.of_case->note.id; }

// Held by one cell at a time, across all runs on the machine.
Descriptor lock_gpu() {
  const char* path = "/tmp/memslope-gpu.lock";
  Descriptor lock(open(path, O_RDONLY | O_CLOEXEC));  // O_CREAT is refused on another user's file
  if (!lock) lock = Descriptor(open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0444));
  if (!lock || flock(lock.get(), LOCK_EX) != 0) throw_errno(std::string("cannot lock ") + path);
  return lock;
}

double steps_that_fit(const std::vector<Expectation>& rows, const char* series, double memory) {
  double steps = unlimited;
  for (const Expectation& row : rows) {
    const double per_step = row.slope.min.value_or(0);
    if (row.series == series && per_step > 0)
      steps = std::min(steps, std::floor(usable_share * memory / per_step));
  }
  return std::max(steps, 1.0);
}

Words assignments(const Facts& variables) {
  Words words;
  for (const auto& [name, value] : variables) words.push_back(join({name, value}, "="));
  return words;
}

void set_unmeasured(Cell& cell, Status status, const std::string& reason) {
  cell.status = status;
  cell.reason = reason;
  cell.verdict = status == Status::skip ? verdicts::skipped : verdicts::not_measured;
}

Cell blank_cell(const Job& job) {
  return {.id = job.id(),
          .case_id = job.of_case->note.id,
          .variant = job.variant->note.name,
          .device = job.device,
          .allocator = job.allocator.name,
          .profile = job.profile,
          .repeat = job.repeat};
}

Record record_of(Cell cell, const Job& job, const Facts& environment) {
  anonymise(cell);
  Record record{.cases = {job.of_case->note}};
  cell.environment = record.add_environment(environment);
  record.cells.push_back(std::move(cell));
  return record;
}

bool gpu_is_required(const Job& job) {
  return job.device == "cuda" && lookup(inherited_variables(), "MEMSLOPE_REQUIRE_CUDA") == "1";
}

// A rehearsal is there to run every CUDA cell, so only the manifest can excuse one.
void refuse_unexcused_skip(Cell& cell, const Job& job, const Facts& environment) {
  if (cell.status != Status::skip || job.device != "cuda" ||
      !(rehearsal_is_wanted() || is_rehearsal(environment)))
    return;
  const auto rows = expectations_for(*job.variant, cell, environment);
  const auto excused = std::ranges::count_if(rows, [](const auto& row) { return !row.needs_gpu.empty(); });
  if (excused == 0 || excused != std::ranges::count(cell.checks, Status::skip, &Check::status))
    set_unmeasured(cell, Status::fail, "a rehearsal may not skip this cell: " + cell.reason);
}

void drop_figures(Cell& cell) {
  cell.series.clear();
  cell.processes.clear();
  cell.growing_layers.clear();
  cell.timing.reset();
  cell.trend = Trend::inconclusive;
}

}  // namespace

CellRunner::CellRunner(Conditions conditions) : conditions_(std::move(conditions)) {
  for (const auto& device : conditions_.devices)
    setups_.try_emplace(device, device, conditions_.threads, conditions_.variables);
}

std::optional<std::string> CellRunner::reason_to_skip(const Job& job) const {
  if (auto excuse = try_read(workload_of(job).string() + ".skipped")) return excuse;
  if (const auto& why = setups_.at(job.device).why_unusable(); !why.empty()) return why;
  if (gpu_is_required(job) && is_rehearsal(environment(job))) return "the stand-in is no GPU";
  if (!job.allocator.missing.empty()) return job.allocator.missing;
  return std::nullopt;
}

std::string CellRunner::build_of(const Job& job) {
  std::string content;
  for (const Path& file : {workload_of(job), job.of_case->folder / "case.toml", job.allocator.library,
                           installation() / "lib/memslope/libmemslope-probe.so"}) {
    static std::map<Path, std::string> digests;
    if (!digests.contains(file)) digests[file] = digest(try_read(file).value_or(""));
    content += digests[file];
  }
  return digest(content);
}

Plan CellRunner::plan_for(const Job& job, const Cell& cell) const {
  Sizes sizes = job.sizes();
  sizes.erase("cost");
  const DeviceSetup& setup = setups_.at(job.device);
  const auto rows = expectations_for(*job.variant, cell, setup.environment());
  double& steps = sizes.at("steps");
  if (job.profile == "full") steps = std::min(steps, steps_that_fit(rows, "tensors", conditions_.max_memory));
  if (job.device == "cuda")
    steps = std::min(steps, steps_that_fit(rows, "device_tensors", setup.free_device_memory()));
  Facts arguments = {{"variant", cell.variant},
                     {"device", job.device},
                     {"profile", job.profile},
                     {"threads", setup.environment().at("threads")},
                     {"seed", setup.environment().at("seed")},
                     {"data", installation() / "share/memslope/data"}};
  for (const auto& [name, size] : sizes) arguments[name] = fmt::format("{:.0f}", size);

  Plan plan = setup.plan(job.variant->variables);
  plan.command = assignments(arguments);
  plan.command.insert(plan.command.begin(), workload_of(job));
  plan.allocator = job.allocator;
  // A workload with a time budget may stop at any step.
  plan.planned_steps = sizes.contains("seconds") ? 0 : static_cast<std::uint64_t>(steps);
  plan.timeout = conditions_.timeout.value_or(300 + 10 * job.cost());
  plan.max_memory = conditions_.max_memory;
  return plan;
}

void CellRunner::measure_into(Cell& cell, Facts& environment, const Job& job) const {
  const Descriptor gpu = job.device == "cuda" && !is_rehearsal(environment) ? lock_gpu() : Descriptor();
  const Plan plan = plan_for(job, cell);
  const Measurement measurement = measure(plan);
  summarise(measurement, cell);
  cell.variables.merge(tunables_in(plan.variables));
  if (is_rehearsal(environment)) cell.timing.reset();  // its kernels take no time
  if (cell.timing) cell.timing->alone = conditions_.alone;
  if (measurement.identity) add_loaded(environment, *measurement.identity);

  const auto trouble = trouble_with(measurement, plan);
  const auto wrong_allocator = mismatch(job.allocator, measurement.identity);
  if (wrong_allocator) drop_figures(cell);
  if (trouble || wrong_allocator) {
    cell.output = measurement.last_output;
    return set_unmeasured(cell, Status::error,
                          trouble ? "the workload " + *trouble : wrong_allocator.value_or(""));
  }
  // A CUDA cell may have no tensor on the host, and then malloc is all that its allocator serves.
  if (job.device == "cpu" &&
      !(measurement.identity->tensor_from_malloc || measurement.identity->tensor_from_elsewhere)) {
    drop_figures(cell);
    return set_unmeasured(cell, Status::error,
                          "the probe saw no tensor allocated, so nothing shows which allocator serves them");
  }
  cell.notes = notes_on(*measurement.identity);
  judge(cell, *job.variant, environment);
  if (cell.verdict == verdicts::skipped) drop_figures(cell);
}

Record CellRunner::run(const Job& job) const {
  Cell cell = blank_cell(job);
  Facts environment = this->environment(job);
  if (const auto reason = reason_to_skip(job)) {
    const bool required = gpu_is_required(job);
    set_unmeasured(cell, required ? Status::fail : Status::skip,
                   (required ? "MEMSLOPE_REQUIRE_CUDA=1, but " : "") + *reason);
  } else {
    cell.build = build_of(job);
    cell.variables = job.variant->variables;
    cell.variables.insert(conditions_.variables.begin(), conditions_.variables.end());
    try {
      measure_into(cell, environment, job);
    } catch (const std::exception& error) {
      set_unmeasured(cell, Status::error, error.what());
    }
  }
  refuse_unexcused_skip(cell, job, environment);
  return record_of(std::move(cell), job, environment);
}

Record CellRunner::give_up(const Job& job, const std::string& reason) const {
  Cell cell = blank_cell(job);
  set_unmeasured(cell, Status::error, reason);
  return record_of(std::move(cell), job, environment(job));
}

}  // namespace memslope
