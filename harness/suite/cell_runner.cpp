#include "suite/cell_runner.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cmath>

#include "base/names.h"
#include "diagnose/growth/observe.h"
#include "mask/mask.h"
#include "os/host.h"
#include "os/variables.h"
#include "suite/judge.h"

namespace memslope {
namespace {

constexpr double usable_share = 0.7;  // of the memory that a leaking workload's steps are fitted to

Path workload_of(const Job& job) {
  if (job.variant->note.python) return job.of_case->folder / "repro.py";
  return installation() / "lib/memslope/cases" / job.of_case->note.id;
}

// Held by one cell at a time, across all runs on that GPU.
Descriptor lock_gpu(const std::string& uuid) {
  const std::string path = "/tmp/memslope-gpu-" + digest(uuid) + ".lock";
  Descriptor lock(open(path.c_str(), O_RDONLY | O_CLOEXEC));  // O_CREAT is refused on another user's file
  if (!lock) lock = Descriptor(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0444));
  if (!lock || flock(lock.get(), LOCK_EX) != 0) throw_errno("cannot lock " + path);
  return lock;
}

// Why a cell cannot be built or run here, whatever its device.
std::optional<std::string> missing_library(const Job& job, const Facts& environment) {
  if (auto excuse = try_read(workload_of(job).string() + ".skipped")) return excuse;
  for (const auto& [library, range] : job.variant->needs) {
    if (!environment.contains(library) || !in_range(environment.at(library), range))
      return fmt::format("this variant needs {}{}", library, range.empty() ? " in its Python" : range);
  }
  return std::nullopt;
}

double steps_that_fit(const Expectations& rows, Layer layer, double memory) {
  double steps = unlimited;
  for (const Expectation& row : rows) {
    const double per_step =
        row.bounds.contains(Figure::slope) ? row.bounds.at(Figure::slope).min.value_or(0) : 0;
    if (row.series.layer == layer && per_step > 0)
      steps = std::min(steps, std::floor(usable_share * memory / per_step));
  }
  return std::max(steps, 1.0);
}

Strings assignments(const Facts& variables) {
  Strings words;
  for (const auto& [name, value] : variables) words.push_back(join({name, value}, "="));
  return words;
}

bool gpu_is_required(const Job& job) {
  return job.device == Device::cuda && lookup(inherited_variables(), "MEMSLOPE_REQUIRE_CUDA") == "1";
}

// A rehearsal is there to run every CUDA cell, so only the manifest, or a missing library, can excuse one.
std::optional<Demand> demand_against_skipping(const Job& job, const Setting& setting,
                                              const Judgement& judged) {
  if (judged.status != Status::skip || job.device != Device::cuda) return std::nullopt;
  if (gpu_is_required(job) && judged.checks.empty()) return Demand::gpu;
  const auto excused = std::ranges::count(judged.checks, Check::Gap::needs_gpu, &Check::gap);
  const bool is_excused =
      excused > 0 && excused == std::ranges::count(judged.checks, Status::skip, &Check::status);
  return (rehearsal_is_wanted() || setting.rehearsed) && !is_excused ? std::optional(Demand::rehearsal)
                                                                     : std::nullopt;
}

Observation without_figures(Observation observed) {
  observed.series.clear();
  observed.processes.clear();
  observed.timing.reset();
  return observed;
}

Record record_of(const Job& job, const Observation& observed, const Facts& environment) {
  const Setting setting = setting_for(job.cell(), observed.loaded, environment);
  Judgement judged = judge(*job.variant, setting, observed);
  const bool skipped = judged.verdict == Verdict::skipped;
  const bool lacks_library =
      observed.obstacle && observed.obstacle->detail == missing_library(job, environment);
  if (const auto demand = demand_against_skipping(job, setting, judged); demand && !lacks_library)
    std::tie(judged.status, judged.verdict, judged.unmet_demand) =
        std::tuple(Status::fail, Verdict::not_measured, demand);
  Record record{.cases = {job.of_case->note}};
  record.cells = {Result{.id = job.id(),
                         .subject = job.cell(),
                         .environment = record.add_environment(environment),
                         .repeat = job.repeat,
                         .observed = skipped ? without_figures(observed) : observed,
                         .judged = judged}};
  return masked(std::move(record));
}

}  // namespace

CellRunner::CellRunner(Conditions conditions) : conditions_(std::move(conditions)) {
  for (const Platform platform : conditions_.platforms)
    setups_.try_emplace(platform, platform, conditions_.threads, conditions_.variables);
}

std::optional<Obstacle> CellRunner::reason_to_skip(const Job& job) const {
  using enum Obstacle::Kind;
  if (const auto& obstacle = setups_.at(job.platform()).obstacle()) return obstacle;
  if (gpu_is_required(job) && is_rehearsal(environment(job))) return Obstacle{stand_in_is_no_gpu};
  if (auto library = missing_library(job, environment(job))) return Obstacle{unavailable, *library};
  if (auto errors = try_read(workload_of(job).string() + ".failed"))
    return Obstacle{harness_failed, "this case does not compile against this libtorch:\n" + *errors};
  return job.allocator.missing;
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

Plan CellRunner::plan_for(const Job& job) const {
  Sizes sizes = job.sizes();
  sizes.erase("cost");
  const PlatformSetup& setup = setups_.at(job.platform());
  const auto rows =
      applying(job.variant->expectations, setting_for(job.cell(), std::nullopt, setup.environment()));
  double& steps = sizes.at("steps");
  if (job.profile == Profile::full)
    steps = std::min(steps, steps_that_fit(rows, Layer::tensors, conditions_.max_memory));
  if (job.device == Device::cuda && !job.variant->note.python)
    steps = std::min(steps, steps_that_fit(rows, Layer::device_tensors, setup.free_device_memory()));
  Facts arguments = {
      {"variant", job.variant->note.name},      {"device", name_of(job.device)},
      {"profile", name_of(job.profile)},        {"threads", setup.environment().at("threads")},
      {"seed", setup.environment().at("seed")}, {"data", installation() / "share/memslope/data"}};
  for (const auto& [name, size] : sizes) arguments[name] = fmt::format("{:.0f}", size);

  Plan plan = setup.plan(job.variant->variables);
  plan.command.push_back(workload_of(job));
  std::ranges::copy(assignments(arguments), std::back_inserter(plan.command));
  plan.allocator = job.allocator;
  // A workload with a time budget may stop at any step.
  plan.planned_steps = sizes.contains("seconds") ? 0 : static_cast<std::uint64_t>(steps);
  plan.timeout = conditions_.timeout.value_or(300 + 10 * job.cost());
  plan.max_memory = conditions_.max_memory;
  plan.alone = conditions_.alone;
  return plan;
}

Observation CellRunner::observe_job(const Job& job, Facts& environment) const {
  const PlatformSetup& setup = setups_.at(job.platform());
  const Descriptor gpu =
      job.device == Device::cuda && !is_rehearsal(environment) ? lock_gpu(setup.gpu_uuid()) : Descriptor();
  const Plan plan = plan_for(job);
  const Capture capture = measure_cell(plan);
  const auto& identity = capture.identity;
  if (identity) add_loaded(environment, *identity);

  Observation observed = observe_cell(capture);
  observed.build = build_of(job);
  observed.variables.insert(job.variant->variables.begin(), job.variant->variables.end());
  observed.variables.insert(conditions_.variables.begin(), conditions_.variables.end());
  if (is_rehearsal(environment)) observed.timing.reset();  // its kernels take no time
  if (!setup.counts_tensors()) {
    if (observed.series.erase(Layer::tensors) > 0) observed.caveats.push_back(Caveat::no_tensors);
    return observed;
  }
  // A CUDA cell may have no tensor on the host, and then malloc is all that its allocator serves.
  if (job.device == Device::cuda || observed.obstacle || !observed.ending.is_clean() ||
      identity->tensor_from_malloc || identity->tensor_from_elsewhere)
    return observed;
  observed.obstacle = {Obstacle::Kind::no_tensor_seen};
  return without_figures(observed);
}

Record CellRunner::run(const Job& job) const {
  if (auto obstacle = reason_to_skip(job)) return give_up(job, *obstacle);
  try {
    Facts environment = this->environment(job);
    const Observation observed = observe_job(job, environment);
    return record_of(job, observed, environment);
  } catch (const std::exception& error) {
    return give_up(job, {Obstacle::Kind::harness_failed, error.what()});
  }
}

Record CellRunner::give_up(const Job& job, Obstacle obstacle) const {
  return record_of(job, {.obstacle = std::move(obstacle)}, environment(job));
}

}  // namespace memslope
