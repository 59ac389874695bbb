#include "collect/identity.h"

#include "record/allocators.h"

namespace memslope {

Identity identity_in(const probe::ProcessState& process_state) {
  const auto text = [](const auto& field) {
    return std::string(field.begin(), std::ranges::find(field, '\0'));
  };
  Identity identity{
      .allocator = {text(process_state.identity.allocator),
                    text(process_state.identity.allocator_version),
                    {}},
      .malloc_library = text(process_state.identity.malloc_library),
      .aligned_malloc_library = text(process_state.identity.aligned_malloc_library),
      .c10_library = text(process_state.identity.c10_library),
      .glibc = text(process_state.identity.glibc_version),
      .counts_heap = process_state.identity.counts_heap,
      .backed_by_glibc = process_state.identity.backed_by_glibc,
      .tensor_from_malloc = process_state.tensor_from_malloc,
      .tensor_from_elsewhere = process_state.tensor_from_elsewhere,
  };
  // The path is resolved, because the probe may have seen the library under a name that lasts only for the
  // run.
  std::error_code error;
  if (const Path real = canonical(Path(identity.malloc_library), error); !error) {
    if (identity.aligned_malloc_library == identity.malloc_library) identity.aligned_malloc_library = real;
    identity.malloc_library = real;
  }
  identity.allocator.library = Path(identity.malloc_library).filename();
  if (identity.allocator.name.empty()) identity.allocator.name = identity.allocator.library;
  if (identity.tensor_from_elsewhere)
    identity.allocator = {std::string(builtin_allocator), "", Path(identity.c10_library).filename()};
  return identity;
}

std::optional<Identity> identity_of(const std::vector<ProcessReading>& tree, const SharedStateFile& shared) {
  const probe::ProcessState* largest = nullptr;
  for (const ProcessReading& process : tree) {
    const auto* process_state = shared.state_of(process.pid);
    if (process_state == nullptr || !process.probe) continue;
    if (process_state->tensor_from_malloc || process_state->tensor_from_elsewhere)
      return identity_in(*process_state);
    if (&process == &tree.front()) largest = process_state;
  }
  return largest != nullptr ? std::optional(identity_in(*largest)) : std::nullopt;
}

Cuda cuda_in(pid_t process) {
  const std::string maps = try_read(living_folder(process) / "maps").value_or("");
  const auto is_mapped = [&](const char* name) { return maps.find(name) != std::string::npos; };
  if (is_mapped(stand_in_file)) return Cuda::stand_in;
  // Only the driver counts: importing a CUDA build of torch maps the runtime, on any machine.
  return is_mapped("/libcuda.so") ? Cuda::real : Cuda::not_loaded;
}

}  // namespace memslope
