#include "measure/reading.h"

#include <functional>

namespace memslope {
namespace {

double own_size(const Figures& figures) {
  return figure(figures, "RssAnon").value_or(figures.at("VmRSS")) + figure(figures, "RssShmem").value_or(0);
}

// Between vfork and exec a child is its parent's memory under another number. A forked child differs at
// least in its file pages, which fork does not copy.
bool shares_parents_memory(const Figures& child, const std::vector<ProcessReading>& tree) {
  return std::ranges::any_of(tree, [&](const ProcessReading& other) {
    const auto same = [&](const char* name) {
      return child.contains(name) && figure(child, name) == figure(other.kernel.figures, name);
    };
    return figure(child, "PPid") == other.pid && same("VmSize") && same("RssFile") && same("VmPTE");
  });
}

std::vector<ProcessReading> read_kernel(const std::vector<pid_t>& members, bool with_rollup) {
  std::vector<ProcessReading> tree;
  for (const pid_t process : members) {
    auto kernel = read_kernel_figures(proc_folder(process), with_rollup);
    if (kernel && !shares_parents_memory(kernel->figures, tree))
      tree.push_back({process, std::move(*kernel), {}});
  }
  return tree;
}

std::vector<ProcessReading> largest_first(std::vector<ProcessReading> tree, const SharedBoard& board) {
  std::ranges::stable_sort(tree, std::greater(), [&](const ProcessReading& process) {
    const auto* slot = board.slot_of(process.pid);
    return own_size(process.kernel.figures) -
           (slot != nullptr ? static_cast<double>(slot->anonymous_at_fork) : 0);
  });
  return tree;
}

double code_loaded_by(const ProcessReading& process, const SharedBoard& board) {
  const auto* slot = board.slot_of(process.pid);
  return figure(process.kernel.figures, "VmLib").value_or(0) +
         (slot != nullptr ? static_cast<double>(slot->python_files_opened) : 0);
}

}  // namespace

std::vector<ProcessReading> read_tree(const std::vector<pid_t>& members, const SharedBoard& board) {
  std::vector<ProcessReading> tree = read_kernel(members, true);
  for (ProcessReading& process : tree) {
    if (const auto* slot = board.slot_of(process.pid))
      process.probe = read_probe_figures(*slot, proc_folder(process.pid));
  }
  // Another user's process, such as sudo, shows only its status, and would make every layer absent.
  const auto is_readable = [](const ProcessReading& process) {
    return process.kernel.figures.contains("Pss_Anon");
  };
  if (std::ranges::any_of(tree, is_readable)) std::erase_if(tree, std::not_fn(is_readable));
  return largest_first(std::move(tree), board);
}

Sample sample_of(const std::vector<ProcessReading>& tree, const SharedBoard& board, double x) {
  constexpr std::size_t most_processes = 16;
  Sample sample{.x = x, .layers = layers_of(tree), .code_loaded = code_loaded_by(tree.front(), board)};
  for (const ProcessReading& process : std::span(tree).first(std::min(tree.size(), most_processes))) {
    sample.processes.push_back({process.pid, process.kernel.name, series_of(process)});
  }
  return sample;
}

Glance glance_at(const std::vector<pid_t>& members, const SharedBoard& board) {
  Glance glance;
  const auto tree = largest_first(read_kernel(members, false), board);
  for (const ProcessReading& process : tree) {
    const Figures& figures = process.kernel.figures;
    glance.least_footprint = std::max(glance.least_footprint, figure(figures, "RssAnon").value_or(0));
    glance.most_footprint += own_size(figures);
  }
  if (!tree.empty()) glance.code_loaded = code_loaded_by(tree.front(), board);
  return glance;
}

Identity identity_in(const probe::Slot& slot) {
  const auto text = [](const auto& field) {
    return std::string(field.begin(), std::ranges::find(field, '\0'));
  };
  Identity identity{
      .allocator = {text(slot.identity.allocator), text(slot.identity.allocator_version), {}},
      .malloc_library = text(slot.identity.malloc_library),
      .aligned_malloc_library = text(slot.identity.aligned_malloc_library),
      .c10_library = text(slot.identity.c10_library),
      .glibc = text(slot.identity.glibc_version),
      .counts_heap = slot.identity.counts_heap,
      .backed_by_glibc = slot.identity.backed_by_glibc,
      .tensor_from_malloc = slot.tensor_from_malloc,
      .tensor_from_elsewhere = slot.tensor_from_elsewhere,
  };
  // The probe may have seen it under a name that lasts only as long as the run.
  std::error_code error;
  if (const Path real = canonical(identity.malloc_library, error); !error) {
    if (identity.aligned_malloc_library == identity.malloc_library) identity.aligned_malloc_library = real;
    identity.malloc_library = real;
  }
  identity.allocator.library = identity.malloc_library.filename();
  if (identity.allocator.name.empty()) identity.allocator.name = identity.allocator.library;
  if (identity.tensor_from_elsewhere) identity.allocator = {"builtin", "", identity.c10_library.filename()};
  return identity;
}

Cuda cuda_in(pid_t process) {
  const std::string maps = try_read(proc_folder(process) / "maps").value_or("");
  const auto is_mapped = [&](const char* name) { return maps.find(name) != std::string::npos; };
  if (is_mapped(stand_in_file)) return Cuda::stand_in;
  return is_mapped("/libcuda.so") || is_mapped("/libcudart") ? Cuda::real : Cuda::not_loaded;
}

}  // namespace memslope
