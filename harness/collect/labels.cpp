#include "collect/labels.h"

#include <fmt/format.h>

namespace memslope {
namespace {

constexpr std::string_view loader_worker_name = "pt_data_worker";

// Returns the rank variable of torchrun, Lightning, Open MPI, MPICH or Slurm as NAME=NUMBER, or "" if the
// process has none.
std::string rank_of(pid_t process) {
  const std::string variables = try_read(living_folder(process) / "environ").value_or("");
  for (const std::string_view name :
       {"RANK=", "LOCAL_RANK=", "OMPI_COMM_WORLD_RANK=", "PMI_RANK=", "SLURM_PROCID="}) {
    for (const auto entry : split(variables, '\0')) {
      if (entry.starts_with(name)) return std::string(entry);
    }
  }
  return "";
}

}  // namespace

std::map<pid_t, std::string> Labels::of(std::span<const ProcessReading> tree, pid_t root) {
  std::map<pid_t, const KernelFigures*> in_order_of_birth;
  for (const ProcessReading& process : tree) in_order_of_birth[process.pid] = &process.kernel;
  std::erase_if(roles_, [&](const auto& entry) { return !in_order_of_birth.contains(entry.first); });

  for (const auto& [pid, kernel] : in_order_of_birth) {
    Role& role = roles_[pid];
    // The rank is read again, because a child may still call exec with other variables.
    if (role.name != kernel->name || role.rank.empty()) {
      role.rank = rank_of(pid);
      role.name = kernel->name;
      if (role.name == loader_worker_name && !role.worker) role.worker = first_free_worker(role.rank);
    }
    const auto parent = roles_.find(static_cast<pid_t>(kernel->parent.value_or(0)));
    role.is_first_of_rank = parent == roles_.end() || parent->second.rank != role.rank;
    if (parent != roles_.end() && role.is_first_of_rank && !role.rank.empty())
      parent->second.is_launcher = true;
  }

  std::map<pid_t, std::string> labels;
  for (const auto& [pid, role] : roles_) {
    std::string& label = labels[pid];
    label = pid == root ? "main process" : fmt::format("{} (pid {})", role.name, pid);
    if (role.worker) label = fmt::format("loader worker {}", *role.worker);
    if (role.rank.empty() || role.is_launcher) continue;
    const std::string rank = "rank " + role.rank.substr(role.rank.find('=') + 1);
    label = role.is_first_of_rank && !role.worker ? rank : fmt::format("{} of {}", label, rank);
  }
  return labels;
}

int Labels::first_free_worker(const std::string& rank) const {
  for (int number = 0;; ++number) {
    const auto is_taken = [&](const auto& entry) {
      return entry.second.rank == rank && entry.second.worker == number;
    };
    if (std::ranges::none_of(roles_, is_taken)) return number;
  }
}

}  // namespace memslope
