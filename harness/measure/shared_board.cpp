#include "measure/shared_board.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <thread>

#include "probe/residency.h"

namespace memslope {
namespace {

// A file larger than the limit would raise SIGXFSZ, even one in memory.
probe::Layout layout_within_limit() {
  constexpr std::size_t enough_slots = 32;
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlim_t room = limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur, probe::slot_offset({}, 0));
  const std::size_t bytes =
      room / sizeof(probe::Slot) >= enough_slots ? sizeof(probe::Slot) : probe::slot_without_ranges;
  return {probe::Layout::expected_signature, std::min<rlim_t>(room / bytes, probe::most_slots), bytes};
}

std::optional<std::vector<probe::Range>> copy_of(const probe::RangeSet& set, const probe::Slot& slot) {
  for (int attempt = 0; attempt < 1000 && slot.knows_ranges && !set.overflowed(); ++attempt) {
    const auto version = set.version();
    const auto ranges = set.ranges();
    std::vector<probe::Range> copy(ranges.begin(), ranges.end());
    if (version % 2 == 0 && !set.overflowed() && version == set.version()) return copy;
    std::this_thread::yield();
  }
  return std::nullopt;
}

std::optional<std::vector<probe::Range>> copy_of(const probe::BlockSet& set, const probe::Slot& slot) {
  if (!slot.knows_ranges || set.overflowed()) return std::nullopt;
  std::vector<probe::Range> copy(set.capacity());
  copy.resize(set.ranges(copy).size());
  return copy;
}

void add_residency(ProbeFigures& figures, const probe::Slot& slot, const Path& folder) {
  const Descriptor process(open(folder.c_str(), O_PATH | O_CLOEXEC));
  const auto pages = [&](auto count, const auto& set, std::int64_t inherited) {
    const auto ranges = copy_of(set, slot);
    const auto bytes = ranges ? count(process.get(), *ranges) : std::nullopt;
    return bytes ? Amount(static_cast<double>(*bytes - inherited)) : std::nullopt;
  };
  figures.mapped = pages(probe::resident_bytes, slot.mappings, slot.mapped_at_fork);
  figures.untouched = pages(probe::untouched_bytes, slot.large_blocks, slot.untouched_at_fork);
}

GpuFigures figures_of_gpu(int type, int index, const probe::GpuCounters& counters, const probe::Slot& slot) {
  GpuFigures figures{.index = index,
                     .allocated = static_cast<double>(counters.allocated),
                     .reserved = static_cast<double>(counters.reserved),
                     .other = static_cast<double>(counters.other)};
  if (type != probe::Gpu::cuda || index >= std::ssize(slot.gpu_properties)) return figures;
  const probe::GpuProperties& properties = slot.gpu_properties.at(index);
  figures.identity = properties.identity;
  if (properties.capacity != 0) figures.capacity = static_cast<double>(properties.capacity);
  return figures;
}

std::vector<GpuFigures> gpus_of(const probe::Counters& counters, const probe::Slot& slot) {
  std::vector<GpuFigures> gpus;
  for (const probe::Gpu& gpu : slot.gpus) {
    if (gpu.key == 0) break;
    gpus.push_back(figures_of_gpu(gpu.type(), gpu.index(), counters.gpus.at(gpus.size()), slot));
  }
  if (!slot.reports_device) return gpus;

  // A report does not say which device it is about.
  GpuFigures reported = gpus.size() == 1 ? gpus.front() : GpuFigures();
  if (gpus.empty()) reported = figures_of_gpu(probe::Gpu::cuda, 0, {}, slot);
  reported.other = static_cast<double>(counters.device_other);
  reported.allocated = static_cast<double>(counters.device_allocated);
  reported.reserved = static_cast<double>(counters.device_reserved);
  return {reported};
}

// A process that made itself non-dumpable hides its executable. So does a set-user-ID program, which drops
// the probe, but that one changes hands.
bool still_runs_probe(const probe::Slot& slot, const Path& folder) {
  struct stat status{};
  if (stat((folder / "exe").c_str(), &status) == 0) return status.st_ino == slot.identity.executable;
  return errno == EACCES && stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid();
}

}  // namespace

SharedBoard::SharedBoard() : file_(memfd_create("memslope", MFD_CLOEXEC)), layout_(layout_within_limit()) {
  // With no room for a slot the file stays empty, and no probe attaches.
  const bool shared = layout_.slot_count > 0;
  if (!file_ || (shared && ftruncate(file_.get(), probe::slot_offset(layout_, layout_.slot_count)) != 0))
    throw_errno("cannot create the probe's memory");
  void* const memory = mmap(nullptr, sizeof(probe::Board), PROT_READ | PROT_WRITE,
                            MAP_SHARED | (shared ? 0 : MAP_ANONYMOUS), file_.get(), 0);
  if (memory == MAP_FAILED) throw_errno("cannot map the probe's memory");
  board_ = static_cast<probe::Board*>(memory);
  board_->layout = layout_;
}

SharedBoard::~SharedBoard() {
  gate().close();
  for (const auto& [index, memory] : slots_) munmap(memory, layout_.slot_bytes);
  munmap(board_, sizeof(probe::Board));
}

bool SharedBoard::has_forked(const std::vector<pid_t>& processes) const {
  return std::ranges::any_of(processes, [&](pid_t process) {
    const probe::Slot* slot = slot_of(process);
    return slot != nullptr && slot->anonymous_at_fork > 0;
  });
}

probe::Slot* SharedBoard::slot_of(pid_t process) const {
  const auto& owners = board_->slot_owners;
  const auto index =
      static_cast<std::size_t>(std::find(owners.begin(), owners.end(), process) - owners.begin());
  if (index >= layout_.slot_count) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!slots_.contains(index)) {
    void* const memory = mmap(nullptr, layout_.slot_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                              probe::slot_offset(layout_, index));
    if (memory == MAP_FAILED) return nullptr;
    slots_[index] = memory;
  }
  return static_cast<probe::Slot*>(slots_[index]);
}

std::optional<std::pair<pid_t, probe::Counters>> SharedBoard::noted_at(std::uint64_t step) const {
  const probe::StepNote& note = steps().notes[step % steps().notes.size()];
  if (note.steps != step + 1) return std::nullopt;
  const std::pair copy(note.process, note.counters);
  return note.steps == step + 1 ? std::optional(copy) : std::nullopt;
}

std::vector<double> SharedBoard::step_seconds() const {
  const auto& ring = steps().seconds;
  const std::uint64_t timed = steps().timed;
  std::vector<double> seconds;
  for (auto step = timed - std::min<std::uint64_t>(timed, ring.size()); step < timed; ++step) {
    seconds.push_back(ring[step % ring.size()]);
  }
  return seconds;
}

double SharedBoard::shortest_recent_step() const {
  constexpr std::uint64_t recent = 8;
  const auto& ring = steps().seconds;
  const std::uint64_t timed = steps().timed;
  float shortest = timed < recent ? 0 : ring[(timed - 1) % ring.size()].load();
  for (std::uint64_t back = 2; back <= recent; ++back)
    shortest = std::min<float>(shortest, ring[(timed - back) % ring.size()]);
  return shortest;
}

std::vector<probe::Range> ranges_in(const probe::Slot& slot) {
  std::vector<probe::Range> all;
  for (const auto& ranges : {copy_of(slot.mappings, slot), copy_of(slot.large_blocks, slot)}) {
    if (ranges) all.insert(all.end(), ranges->begin(), ranges->end());
  }
  return all;
}

void take_counters(ProbeFigures& figures, const probe::Counters& counters, const probe::Slot& slot) {
  const auto known_if = [](bool known, auto bytes) {
    return known ? Amount(static_cast<double>(bytes)) : std::nullopt;
  };
  // A tensor that the probe lost track of is counted as heap.
  figures.tensors = known_if(!slot.lost_tensors, counters.tensors);
  figures.heap = known_if(!slot.lost_tensors && slot.identity.counts_heap, counters.heap);
  figures.traffic = static_cast<double>(counters.traffic);
  figures.anonymous_at_fork = static_cast<double>(slot.anonymous_at_fork);
  figures.own_bytes = static_cast<double>(slot.probe_bytes.load());

  const bool counts_devices = slot.uses_devices && !slot.lost_devices;
  const bool knows_tensors = slot.reports_device || (counts_devices && slot.counts_device_tensors);
  const bool counts_cuda = counts_devices && slot.sees_cuda_runtime;
  figures.gpus = slot.reports_device || counts_devices ? gpus_of(counters, slot) : std::vector<GpuFigures>();
  figures.device_allocated = known_if(knows_tensors, counters.device_allocated);
  figures.device_reserved = known_if(knows_tensors, counters.device_reserved);
  figures.device_other =
      known_if(counts_cuda && (slot.reports_device ? counters.device_other > 0 : !figures.gpus.empty()),
               counters.device_other);
  figures.pinned = known_if(slot.reports_pinned || counts_cuda, counters.pinned);
  figures.lost_devices = slot.lost_devices && !slot.reports_device;
  figures.uses_other_gpu = slot.uses_other_gpu;
}

// The supervisor maps a slot too, and so has half of each page that both have used.
double share_of_slot(const probe::Slot& slot, const Path& folder) {
  constexpr std::uint64_t shared_and_present = 1ULL << 63U | 1ULL << 61U;
  constexpr std::uint64_t exclusive = 1ULL << 56U;
  const std::size_t page = getpagesize();
  std::vector<std::uint64_t> entries(sizeof(probe::Slot) / page);
  const Descriptor pagemap(open((folder / "pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  const auto offset = static_cast<off_t>(slot.identity.slot_address / page * sizeof(std::uint64_t));
  if (pread(pagemap.get(), entries.data(), std::span(entries).size_bytes(), offset) < 0) return 0;
  double pages = 0;
  for (const std::uint64_t entry : entries) {
    if ((entry & shared_and_present) == shared_and_present) pages += (entry & exclusive) != 0 ? 1 : 0.5;
  }
  return pages * static_cast<double>(page);
}

std::optional<ProbeFigures> read_probe_figures(const probe::Slot& slot, const Path& folder) {
  if (!still_runs_probe(slot, folder)) return std::nullopt;
  ProbeFigures figures;
  take_counters(figures, slot.counters(), slot);
  // Without malloc's calls to go by, an allocator's mappings cannot be told from the program's.
  if (slot.identity.counts_heap) add_residency(figures, slot, folder);
  return figures;
}

}  // namespace memslope
