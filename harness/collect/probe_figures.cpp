#include "collect/probe_figures.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "probe/residency.h"

namespace memslope {
namespace {

std::optional<std::vector<probe::Range>> mappings_of(const probe::ProcessState& process_state) {
  const probe::RangeSet& set = process_state.mappings;
  for (int attempt = 0; attempt < 1000 && process_state.knows_ranges && !set.overflowed(); ++attempt) {
    const auto version = set.version();
    const auto ranges = set.ranges();
    std::vector<probe::Range> copy(ranges.begin(), ranges.end());
    std::vector<probe::RangeChange> queued;
    const bool is_whole =
        process_state.mapping_changes.for_each([&](probe::RangeChange change) { queued.push_back(change); });
    if (!is_whole || version % 2 == 1 || set.overflowed() || version != set.version()) {
      std::this_thread::yield();
      continue;
    }
    std::size_t count = copy.size();
    copy.resize(count + queued.size());
    for (const probe::RangeChange change : queued) change_ranges(copy, count, change);
    copy.resize(count);
    return copy;
  }
  return std::nullopt;
}

std::optional<std::vector<probe::Range>> large_blocks_of(const probe::ProcessState& process_state) {
  const probe::BlockSet& set = process_state.large_blocks;
  if (!process_state.knows_ranges || set.overflowed()) return std::nullopt;
  std::vector<probe::Range> copy(set.capacity());
  copy.resize(set.ranges(copy).size());
  return copy;
}

void add_residency(ProbeFigures& figures, const probe::ProcessState& process_state, const Path& folder) {
  const Descriptor process(open(folder.c_str(), O_PATH | O_CLOEXEC));
  const auto pages = [&](auto count, const auto& ranges, std::int64_t inherited) {
    const auto bytes = ranges ? count(process.get(), *ranges) : std::nullopt;
    return bytes ? Amount(static_cast<double>(*bytes - inherited)) : std::nullopt;
  };
  figures.mapped = pages(probe::resident_bytes, mappings_of(process_state), process_state.mapped_at_fork);
  figures.untouched =
      pages(probe::untouched_bytes, large_blocks_of(process_state), process_state.untouched_at_fork);
}

GpuFigures figures_of_gpu(int type, int index, const probe::GpuCounters& counters,
                          const probe::ProcessState& process_state) {
  GpuFigures figures{.index = index,
                     .allocated = static_cast<double>(counters.allocated),
                     .reserved = static_cast<double>(counters.reserved),
                     .other = static_cast<double>(counters.other)};
  if (type != probe::Gpu::cuda || index >= std::ssize(process_state.gpu_properties)) return figures;
  const probe::GpuProperties& properties = process_state.gpu_properties.at(index);
  figures.identity = properties.identity;
  if (properties.capacity != 0) figures.capacity = static_cast<double>(properties.capacity);
  return figures;
}

std::vector<GpuFigures> gpus_of(const probe::Counters& counters, const probe::ProcessState& process_state) {
  std::vector<GpuFigures> gpus;
  for (const probe::Gpu& gpu : process_state.gpus) {
    if (gpu.key == 0) break;
    gpus.push_back(figures_of_gpu(gpu.type(), gpu.index(), counters.gpus.at(gpus.size()), process_state));
  }
  if (!process_state.reports_device) return gpus;

  // When a program reports its own device memory, it does not say which device it means.
  GpuFigures reported = gpus.size() == 1 ? gpus.front() : GpuFigures();
  if (gpus.empty()) reported = figures_of_gpu(probe::Gpu::cuda, 0, {}, process_state);
  reported.other = static_cast<double>(counters.device_other);
  reported.allocated = static_cast<double>(counters.device_allocated);
  reported.reserved = static_cast<double>(counters.device_reserved);
  return {reported};
}

// Returns whether the process still runs the executable that the probe attached in. A non-dumpable process
// hides its executable. So does a set-user-ID program, which drops the probe, but its /proc folder gets
// another owner.
bool still_runs_probe(const probe::ProcessState& process_state, const Path& folder) {
  struct stat status{};
  if (stat((folder / "exe").c_str(), &status) == 0) return status.st_ino == process_state.identity.executable;
  return errno == EACCES && stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid();
}

}  // namespace

GpuFigures figures_of_gpu(const probe::ProcessState& process_state, std::size_t place) {
  const probe::Gpu& gpu = process_state.gpus.at(place);
  return figures_of_gpu(gpu.type(), gpu.index(), process_state.counters().gpus.at(place), process_state);
}

std::vector<probe::Range> ranges_in(const probe::ProcessState& process_state) {
  std::vector<probe::Range> all;
  for (const auto& ranges : {mappings_of(process_state), large_blocks_of(process_state)}) {
    if (ranges) all.insert(all.end(), ranges->begin(), ranges->end());
  }
  return all;
}

std::vector<probe::Range> mappings_in(const probe::ProcessState& process_state) {
  return mappings_of(process_state).value_or(std::vector<probe::Range>());
}

void take_counters(ProbeFigures& figures, const probe::Counters& counters,
                   const probe::ProcessState& process_state) {
  const auto known_if = [](bool known, auto bytes) {
    return known ? Amount(static_cast<double>(bytes)) : std::nullopt;
  };
  // A tensor that the probe lost track of is counted as heap.
  figures.tensors = known_if(!process_state.lost_tensors, counters.tensors);
  figures.heap = known_if(!process_state.lost_tensors && process_state.identity.counts_heap, counters.heap);
  figures.native_heap = known_if(figures.heap.has_value(), counters.heap - counters.python_objects);
  figures.traffic = static_cast<double>(counters.traffic);
  figures.anonymous_at_fork = static_cast<double>(process_state.anonymous_at_fork);
  figures.earlier = static_cast<double>(process_state.earlier_bytes);
  figures.own_bytes = static_cast<double>(process_state.probe_bytes.load());

  const bool counts_devices = process_state.uses_devices && !process_state.lost_devices;
  // PyTorch's caching allocator reports its totals. All else is summed from blocks, whose sizes must be
  // known.
  const bool knows_blocks = !process_state.frees_earlier_device_blocks;
  const bool has_cache =
      std::ranges::any_of(process_state.gpus, [](const probe::Gpu& gpu) { return gpu.reserved > 0; });
  const bool knows_tensors =
      process_state.reports_device ||
      (counts_devices && process_state.counts_device_tensors && (knows_blocks || has_cache));
  const bool counts_cuda = counts_devices && process_state.sees_cuda_runtime && knows_blocks;
  figures.gpus = process_state.reports_device || counts_devices ? gpus_of(counters, process_state)
                                                                : std::vector<GpuFigures>();
  figures.device_allocated = known_if(knows_tensors, counters.device_allocated);
  figures.device_reserved = known_if(knows_tensors, counters.device_reserved);
  figures.device_other = known_if(
      counts_cuda && (process_state.reports_device ? counters.device_other > 0 : !figures.gpus.empty()),
      counters.device_other);
  figures.pinned = known_if(process_state.reports_pinned || counts_cuda, counters.pinned);
  figures.lost_devices = process_state.lost_devices && !process_state.reports_device;
  figures.uses_other_gpu = process_state.uses_other_gpu;
}

// The supervisor maps each ProcessState too, so a page that both have used counts half for the process.
double share_of_state(const probe::ProcessState& process_state, const Path& folder) {
  constexpr std::uint64_t shared_and_present = 1ULL << 63U | 1ULL << 61U;
  constexpr std::uint64_t exclusive = 1ULL << 56U;
  const std::size_t page = getpagesize();
  std::vector<std::uint64_t> entries(sizeof(probe::ProcessState) / page);
  const Descriptor pagemap(open((folder / "pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  const auto offset = static_cast<off_t>(process_state.identity.state_address / page * sizeof(std::uint64_t));
  if (pread(pagemap.get(), entries.data(), std::span(entries).size_bytes(), offset) < 0) return 0;
  double pages = 0;
  for (const std::uint64_t entry : entries) {
    if ((entry & shared_and_present) == shared_and_present) pages += (entry & exclusive) != 0 ? 1 : 0.5;
  }
  return pages * static_cast<double>(page);
}

std::optional<ProbeFigures> read_probe_figures(const probe::ProcessState& process_state, const Path& folder) {
  if (!still_runs_probe(process_state, folder)) return std::nullopt;
  ProbeFigures figures;
  take_counters(figures, process_state.counters(), process_state);
  // Without malloc's calls to go by, an allocator's mappings cannot be told from the program's.
  if (process_state.identity.counts_heap) add_residency(figures, process_state, folder);
  return figures;
}

}  // namespace memslope
