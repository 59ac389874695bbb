#include "collect/reading.h"

#include <cmath>
#include <functional>

namespace memslope {
namespace {

double own_size(const KernelFigures& kernel) {
  return kernel.rss_anon.value_or(kernel.rss) + kernel.rss_shmem.value_or(0);
}

// Detects a child between vfork and exec, which shows its parent's memory under another pid. A forked child
// differs from its parent at least in its file pages, which fork does not copy.
bool shares_parents_memory(const KernelFigures& child, const std::vector<ProcessReading>& tree) {
  return std::ranges::any_of(tree, [&](const ProcessReading& other) {
    const auto same = [&](Amount KernelFigures::* field) {
      return child.*field && child.*field == other.kernel.*field;
    };
    return child.parent == other.pid && same(&KernelFigures::address_space) &&
           same(&KernelFigures::rss_file) && same(&KernelFigures::page_tables);
  });
}

std::vector<ProcessReading> read_kernel(const std::vector<pid_t>& members, bool with_rollup) {
  std::vector<ProcessReading> tree;
  for (const pid_t process : members) {
    auto kernel = read_kernel_figures(living_folder(process), with_rollup);
    if (kernel && !shares_parents_memory(*kernel, tree)) tree.push_back({process, std::move(*kernel), {}});
  }
  return tree;
}

std::vector<ProcessReading> largest_first(std::vector<ProcessReading> tree, const SharedStateFile& shared) {
  std::ranges::stable_sort(tree, std::greater(), [&](const ProcessReading& process) {
    const auto* process_state = shared.state_of(process.pid);
    return own_size(process.kernel) -
           (process_state != nullptr ? static_cast<double>(process_state->anonymous_at_fork) : 0);
  });
  return tree;
}

// Estimates a process's shares of pages from its RSS if they cannot be read. Another user's process, such as
// sudo, shows only its status, and would otherwise make every layer absent.
void estimate_if_unreadable(ProcessReading& process) {
  static const bool kernel_has_shares = read_kernel_figures("/proc/self", true)->pss_anon.has_value();
  KernelFigures& kernel = process.kernel;
  if (kernel.pss_anon || !kernel_has_shares) return;
  kernel.pss_anon = kernel.anonymous = kernel.rss_anon;
  kernel.pss_shmem = kernel.rss_shmem;
  kernel.pss_file = kernel.rss_file;
  process.estimated = true;
}

double code_loaded_by(const ProcessReading& process, const SharedStateFile& shared) {
  const auto* process_state = shared.state_of(process.pid);
  return process.kernel.libraries.value_or(0) / mebibyte +
         (process_state != nullptr ? static_cast<double>(process_state->python_files_opened) : 0);
}

std::optional<ProcessReading> read_process_again(const ProcessReading& last, const SharedStateFile& shared) {
  // Some change in shared memory is allowed, because the probe's own notes fill shared pages one by one.
  constexpr double most_shared_lag = 64 * kibibyte;
  const KernelFigures& before = last.kernel;
  if (last.estimated || !before.pss_anon || before.pss_anon != before.anonymous) return std::nullopt;
  const Path folder = living_folder(last.pid);
  auto kernel = read_kernel_figures(folder, false);
  if (!kernel || std::abs(kernel->rss_shmem.value_or(0) - before.rss_shmem.value_or(0)) > most_shared_lag)
    return std::nullopt;
  kernel->rss_shmem = before.rss_shmem;
  kernel->pss_anon = kernel->anonymous = kernel->rss_anon;
  kernel->pss_shmem = before.pss_shmem;
  // File pages are never judged, so new ones may count in full until the next walk.
  if (before.pss_file)
    kernel->pss_file =
        std::max(*before.pss_file + kernel->rss_file.value_or(0) - before.rss_file.value_or(0), 0.0);
  kernel->descriptors = read_activity(folder).descriptors;
  const auto* process_state = shared.state_of(last.pid);
  return ProcessReading{last.pid, *kernel,
                        process_state != nullptr ? read_probe_figures(*process_state, folder) : std::nullopt};
}

}  // namespace

std::vector<ProcessReading> read_tree(const std::vector<pid_t>& members, const SharedStateFile& shared) {
  std::vector<ProcessReading> tree = read_kernel(members, true);
  for (ProcessReading& process : tree) {
    const auto* process_state = shared.state_of(process.pid);
    if (process_state == nullptr) continue;
    const Path folder = living_folder(process.pid);
    process.probe = read_probe_figures(*process_state, folder);
    // The probe's own shared memory is not the program's.
    if (Amount& bytes = process.kernel.pss_shmem; bytes && process.probe)
      bytes = std::max(*bytes - share_of_state(*process_state, folder), 0.0);
  }
  // A process that has ended meanwhile is dropped, because it has the kernel's figures without the probe's.
  std::erase_if(tree, [](const ProcessReading& process) { return !has_memory(living_folder(process.pid)); });
  for (ProcessReading& process : tree) estimate_if_unreadable(process);
  return largest_first(std::move(tree), shared);
}

std::optional<std::vector<ProcessReading>> read_again(const std::vector<ProcessReading>& last,
                                                      const SharedStateFile& shared) {
  std::vector<ProcessReading> tree;
  for (const ProcessReading& process : last) {
    auto reading = read_process_again(process, shared);
    if (!reading) return std::nullopt;
    tree.push_back(std::move(*reading));
  }
  return largest_first(std::move(tree), shared);
}

QuickPoll quick_poll(const std::vector<pid_t>& members, const SharedStateFile& shared) {
  QuickPoll polled;
  const auto tree = largest_first(read_kernel(members, false), shared);
  for (const ProcessReading& process : tree) {
    polled.least_footprint = std::max(polled.least_footprint, process.kernel.rss_anon.value_or(0));
    polled.living.push_back(process.pid);
    polled.most_footprint += own_size(process.kernel);
  }
  if (!tree.empty()) polled.code_loaded = code_loaded_by(tree.front(), shared);
  return polled;
}

}  // namespace memslope
