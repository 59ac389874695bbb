#include "suite/platform_setup.h"

#include <fmt/format.h>

#include "base/names.h"
#include "collect/identity.h"
#include "mask/text.h"
#include "os/host.h"
#include "os/variables.h"
#include "record/record.h"

namespace memslope {
namespace {

constexpr int seed = 1;

// Only what a program needs to find its libraries and its GPU: much else changes how memory is used.
const Strings kept_variables = {
    "PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};

// Set on most GPU machines, and read only by builds.
const Strings toolkit_variables = {"CUDA_HOME",     "CUDA_PATH",       "CUDA_VERSION",
                                   "CUDNN_VERSION", "PYTORCH_VERSION", "TORCH_CUDA_ARCH_LIST"};

Facts fixed_variables(int threads) {
  Facts variables = inherited_variables();
  std::erase_if(variables, [](const auto& variable) { return !has(kept_variables, variable.first); });
  variables["OMP_NUM_THREADS"] = variables["MKL_NUM_THREADS"] = std::to_string(threads);
  variables["OMP_WAIT_POLICY"] = "passive";  // spinning threads crawl beside a busy process
  return variables;
}

// From its NAME=VALUE lines.
Facts facts_printed_by(const Strings& words, Plan plan) {
  std::ranges::copy(words, std::back_inserter(plan.command));
  plan.planned_steps = 1;
  plan.timeout = 300;
  const Capture result = measure_cell(plan);
  if (!result.ending.is_clean()) {
    const std::string cause = result.exit_status ? fmt::format("ended with status {}", *result.exit_status)
                                                 : "did not run to its end";
    throw std::runtime_error(fmt::format("libtorch does not work here: {} {}\n{}", plan.command.front(),
                                         cause, result.last_output));
  }
  Facts facts;
  for (const auto line : split(result.last_output, '\n')) {
    const auto parts = split(line, '=');
    if (parts.size() > 1 && !has(parts[0], ' '))
      facts[std::string(parts[0])] = line.substr(parts[0].size() + 1);
  }
  return facts;
}

}  // namespace

bool rehearsal_is_wanted() { return lookup(inherited_variables(), "MEMSLOPE_STAND_IN") == "1"; }

Strings dropped_variables(const Facts& passed_on) {
  Strings dropped;
  for (const auto& [name, value] : tunables_in(inherited_variables())) {
    if (!has(kept_variables, name) && !has(toolkit_variables, name) && !passed_on.contains(name))
      dropped.push_back(name);
  }
  return dropped;
}

PlatformSetup::PlatformSetup(Platform platform, int threads, const Facts& chosen_variables,
                             const PythonFinder& find_python)
    : plan_{.variables = chosen_variables} {
  plan_.variables.merge(fixed_variables(threads));
  if (platform.device == Device::cpu) {
    plan_.variables["CUDA_VISIBLE_DEVICES"] = "";  // or a backward pass would start the driver
  } else if (rehearsal_is_wanted()) {
    plan_.cuda_stand_in = installation() / "tests" / stand_in_file;
  }

  // The loader would go on without it, to a real GPU.
  if (!plan_.cuda_stand_in.empty() && !exists(plan_.cuda_stand_in))
    environment_ = {{"no_cuda", "the stand-in is not installed; use ci/rehearse or memslope-torch"}};
  else if (platform.python)
    set_up_python(platform.device, find_python);
  else
    environment_ = describe_libtorch();
  if (platform.device == Device::cuda && environment_.contains("no_cuda"))
    obstacle_ = {Obstacle::Kind::unavailable, environment_.at("no_cuda")};
  if (environment_.contains("libtorch_folder"))
    add_torch_source(environment_, Path(environment_.at("libtorch_folder")));
  gpu_uuid_ = lookup(environment_, "gpu_uuid");
  for (const char* fact : {"no_cuda", "gpu_free", "gpu_uuid", "libtorch_folder"}) environment_.erase(fact);
  environment_.merge(machine_facts());
  if (is_rehearsal(environment_)) environment_.erase("gpu_driver");
  environment_["threads"] = std::to_string(threads);
  environment_["seed"] = std::to_string(seed);
  // Before its key is made from it: a digest would give a short secret away.
  for (const auto& [name, value] : chosen_variables) environment_["env " + name] = masked_value(name, value);
}

Plan PlatformSetup::plan(Facts variant_variables) const {
  Plan plan = plan_;
  variant_variables.merge(plan.variables);
  plan.variables = std::move(variant_variables);
  return plan;
}

double PlatformSetup::free_device_memory() const { return std::stod(describe_libtorch().at("gpu_free")); }

Facts PlatformSetup::describe_libtorch() const {
  const Path program = installation() / "lib/memslope/describe";
  if (!exists(program)) return {{"no_cuda", "this build has no libtorch"}};
  return facts_printed_by({program}, plan_);
}

// The C++ cases can do without a Python, so what is wrong with it stops only its own cells.
void PlatformSetup::set_up_python(Device device, const PythonFinder& find_python) try {
  const auto python = find_python();
  if (!python) {
    obstacle_ = {Obstacle::Kind::unavailable,
                 "this variant needs Python; set MEMSLOPE_PYTHON to one that has torch"};
    return;
  }
  plan_.command = {python->program};
  plan_.variables.insert(python->variables.begin(), python->variables.end());
  plan_.variables.emplace("PYTHONHASHSEED", std::to_string(seed));
  environment_ =
      facts_printed_by({installation() / "share/memslope/python/describe.py", name_of(device)}, plan_);
  if (!environment_.contains("libtorch"))
    throw std::runtime_error(python->program.string() + " has no torch");
  if (!python->pinned && lookup(machine_facts(), "pinned") != "wheel") environment_["pinned"] = "no";
} catch (const std::runtime_error& error) {
  obstacle_ = {Obstacle::Kind::harness_failed, error.what()};
}

}  // namespace memslope
