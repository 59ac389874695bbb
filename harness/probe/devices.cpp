// Counts device and pinned memory from calls that libtorch makes anyway. It never starts CUDA itself.
#include "probe/address_table.h"
#include "probe/lookup.h"
#include "probe/sampling.h"
#include "probe/segments.h"

namespace memslope::probe {
namespace {

using Status = int;
constexpr Status success = 0;
constexpr Status out_of_memory = 2;
constexpr Status no_device = 100;

// What the caller would have reached without the probe: a preloaded runtime, or else its own. A process may
// hold several versions of the real one.
void* find_runtime_call(const char* name, const void* caller) {
  void* const global = find_global(name);
  Dl_info library{};
  if (dladdr(global, &library) != 0 && std::strstr(library.dli_fname, "libcudart") == nullptr) return global;
  void* const own = find_for_caller(name, caller);
  return own != nullptr ? own : find_anywhere(name);
}

class RuntimeCall {
 public:
  constexpr explicit RuntimeCall(const char* name) : name_(name) {}

  // A program without CUDA may have found the probe's definition, and learns that there is no device.
  template <typename... Arguments>
  Status operator()(const void* caller, Arguments... arguments) {
    notice_fork();
    std::uintptr_t function = by_caller_.find(address_of(caller));
    if (function == 0) {
      function = address_of(find_runtime_call(name_, caller));
      if (function == 0) return no_device;
      by_caller_.insert(address_of(caller), function, process_state->probe_bytes);
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<Status (*)(Arguments...)>(function)(arguments...);
  }

 private:
  const char* name_;
  AddressTable by_caller_;
};

// CUDA does not survive a fork, so whatever a child of its user frees or reports is the parent's.
bool owns_devices() {
  static constinit std::atomic<pid_t> owner;
  notice_fork();
  if (owner == 0) owner = this_process;
  if (owner != this_process) return false;
  if (!process_state->uses_devices) process_state->uses_devices = true;
  return true;
}

// Null for a device beyond those that can be counted.
Gpu* use_gpu(int type, int index) {
  if (!owns_devices()) return nullptr;
  const std::uint32_t key = Gpu::key_for(type, index);
  for (Gpu& gpu : std::span(process_state->gpus).first(index < 0 ? 0 : most_gpus)) {
    std::uint32_t found = gpu.key;
    if ((found == 0 && gpu.key.compare_exchange_strong(found, key)) || found == key) return &gpu;
  }
  process_state->lost_devices = true;
  return nullptr;
}

bool is_in_library(const void* address, const char* part_of_name) {
  Dl_info library{};
  return dladdr(address, &library) != 0 && std::strstr(library.dli_fname, part_of_name) != nullptr;
}

bool is_libtorchs_allocator(const void* caller) {
  enum Answer : std::uintptr_t { unknown, no, yes };
  static constinit AddressTable answers;
  std::uintptr_t answer = answers.find(address_of(caller));
  if (answer == unknown) {
    answer = is_in_library(caller, "libc10_cuda") ? yes : no;
    answers.insert(address_of(caller), answer, process_state->probe_bytes);
  }
  return answer == yes;
}

void reduce(std::atomic<std::uint64_t>& total, std::uint64_t bytes) {
  total -= std::min(total.load(), bytes);
}

std::uint16_t place_of(const Gpu& gpu) {
  return static_cast<std::uint16_t>(&gpu - process_state->gpus.data());
}

// The blocks behind one of a GPU's totals.
class DeviceBlocks {
 public:
  constexpr explicit DeviceBlocks(std::atomic<std::uint64_t> Gpu::* total) : total_(total) {}

  void add(const void* block, std::size_t size, Gpu& gpu) {
    if (block == nullptr) return;
    remove(block);  // it may have been freed by a call that the probe does not see
    if (!entries_.insert(address_of(block), size * most_gpus + place_of(gpu), process_state->probe_bytes))
      process_state->lost_devices = true;
    gpu.*total_ += size;
  }

  // Before the real call, after which another thread may be given the same address.
  Gpu* remove(const void* block) {
    const std::size_t entry = entries_.take(address_of(block));
    if (entry == 0) return nullptr;
    Gpu& gpu = process_state->gpus[entry % most_gpus];
    if (owns_devices()) reduce(gpu.*total_, entry / most_gpus);
    return &gpu;
  }

  void clear() { entries_.clear(); }

 private:
  std::atomic<std::uint64_t> Gpu::* total_;
  AddressTable entries_;
};

constinit DeviceBlocks segments(&Gpu::reserved);
constinit DeviceBlocks uncached_blocks(&Gpu::uncached);
constinit DeviceBlocks other_blocks(&Gpu::other);
constinit AddressTable pinned_blocks;
MEMSLOPE_TABLE constinit std::array<Segments, most_gpus> layouts{};
constinit std::atomic<int> captures;  // of CUDA graphs, that are under way

// Zero without PyTorch's CUDA library. Its allocator has just asked the same, so this starts nothing.
std::int64_t current_stream(const Gpu& gpu, const void* caller) {
  struct Stream {
    std::int32_t device;
    std::int64_t id;
  };
  static constinit std::atomic<void*> found;
  static constinit std::atomic<bool> has_looked;
  if (!has_looked.exchange(true)) found = find_for_caller("_ZN3c104cuda20getCurrentCUDAStreamEa", caller);
  auto* const ask = reinterpret_cast<Stream (*)(std::int8_t)>(found.load());
  return ask != nullptr && gpu.type() == Gpu::cuda ? ask(static_cast<std::int8_t>(gpu.index())).id : 0;
}

std::uint64_t in_use_on(const Gpu& gpu) { return gpu.allocated + gpu.uncached + gpu.other; }

void keep_peak_of(Gpu& gpu) {
  keep_peak(place_of(gpu));
  gpu.at_peak = in_use_on(gpu);
}

// A block that lifts the peak is always sampled. That happens at most once for each MiB of the GPU.
void sample_on(Gpu& gpu, void* block, std::size_t size, Memory memory) {
  constexpr std::size_t least_size = 1U << 20U;
  this_thread.gpu = place_of(gpu);
  const std::uint64_t in_use = in_use_on(gpu);
  const bool lifts_peak = in_use > gpu.highest;
  if (lifts_peak) gpu.highest = in_use;
  if (lifts_peak && size >= least_size) {
    sample_block(block, size, memory);
  } else {
    offer_for_sampling(block, size, memory);
  }
  if (lifts_peak && in_use > gpu.at_peak + gpu.at_peak / 100 && gpu.refusal.count == gpu.refusal.seen)
    keep_peak_of(gpu);
}

void note_refusal_on(Gpu& gpu, std::size_t size, const void* caller) {
  static constinit RuntimeCall memory_info("cudaMemGetInfo");
  Refusal& refusal = gpu.refusal;
  Segments& layout = layouts[place_of(gpu)];
  refusal.reserved = gpu.reserved + gpu.uncached;
  refusal.free_in_pools = layout.free_in_pools();
  refusal.free_in_other_streams = layout.free_in_other_streams(current_stream(gpu, caller));
  if (process_state->sees_cuda_runtime) memory_info(caller, &refusal.device_free, &refusal.device_total);
  this_thread.gpu = place_of(gpu);
  keep_peak_of(gpu);
  note_refusal(refusal, size, Memory::device);
}

// The caching allocator reports its own blocks and refusals, and tries again after it has emptied its cache.
void note_call(Status status, void* block, std::size_t size, int device, bool is_for_tensors,
               const void* caller) {
  Gpu* const gpu = use_gpu(Gpu::cuda, device);
  if (gpu == nullptr) return;
  process_state->sees_cuda_runtime = true;
  if (is_for_tensors) process_state->counts_device_tensors = true;
  const bool is_for_cache = is_libtorchs_allocator(caller) && gpu->reserved > 0;
  if (status != success) {
    if (is_for_tensors && !is_for_cache && gpu->uncached > 0) note_refusal_on(*gpu, size, caller);
    return;
  }
  (is_for_tensors ? uncached_blocks : other_blocks).add(block, size, *gpu);
  if (!is_for_cache) sample_on(*gpu, block, size, is_for_tensors ? Memory::device : Memory::device_other);
}

// Returns whether the block was known.
bool forget_block(const void* block) {
  if (uncached_blocks.remove(block) == nullptr && other_blocks.remove(block) == nullptr) return false;
  withdraw_from_sampling(block);
  return true;
}

// The size of a block from before the attachment is unknown, so the count that it was in is now too high.
void note_unknown_block(const void* block) {
  notice_fork();
  if (loaded_late && block != nullptr) process_state->frees_earlier_device_blocks = true;
}

void note_report(Gpu& gpu, void* block, std::int64_t change, std::size_t allocated, std::size_t reserved,
                 const void* caller) {
  if (!process_state->counts_device_tensors) process_state->counts_device_tensors = true;
  if (change > 0) forget_block(block);  // its cudaMalloc turns out to have been for the cache
  Segments& layout = layouts[place_of(gpu)];
  const std::size_t before = gpu.reserved;
  // The cache grows by one segment, which starts with the block that needed it. Nothing reports its release.
  if (loaded_late) layout.distrust();
  if (change > 0 && reserved > before && (before > 0 || !loaded_late)) {
    segments.add(block, reserved - before, gpu);
    layout.add(address_of(block), reserved - before, current_stream(gpu, caller), captures > 0);
  }
  if (reserved < before) layout.distrust();
  layout.use(address_of(block), change);
  gpu.free_in_pools.store(layout.free_in_pools(), std::memory_order_relaxed);
  gpu.reserved.store(reserved, std::memory_order_relaxed);
  gpu.allocated.store(allocated, std::memory_order_relaxed);
  if (change > 0) sample_on(gpu, block, static_cast<std::size_t>(change), Memory::device);
  if (change < 0) withdraw_from_sampling(block);
}

void forget_segment(const void* block) {
  Gpu* const gpu = segments.remove(block);
  if (gpu == nullptr) return;
  layouts[place_of(*gpu)].remove(address_of(block));
  gpu->free_in_pools = layouts[place_of(*gpu)].free_in_pools();
}

void note_pinned(void* block, std::size_t size) {
  if (block == nullptr || !owns_devices()) return;
  process_state->sees_cuda_runtime = true;
  offer_for_sampling(block, size, Memory::pinned);
  pinned_blocks.take(address_of(block));
  if (!pinned_blocks.insert(address_of(block), size, process_state->probe_bytes))
    process_state->lost_devices = true;
  process_state->pinned_counted += size;
}

void forget_pinned(const void* block) {
  withdraw_from_sampling(block);
  const std::size_t size = pinned_blocks.take(address_of(block));
  if (size == 0) note_unknown_block(block);
  if (size != 0 && owns_devices()) reduce(process_state->pinned_counted, size);
}

// How cudaDeviceProp has begun since CUDA 10.
struct Properties {
  std::array<char, 256> name;
  std::array<std::uint64_t, 2> uuid;
  std::array<char, 16> luid;
  std::size_t total_memory;
};

Status note_properties(Status status, const Properties* properties, int device) {
  if (status != success || static_cast<std::size_t>(device) >= process_state->gpu_properties.size())
    return status;
  process_state->sees_cuda_runtime = true;
  GpuProperties& gpu = process_state->gpu_properties[static_cast<std::size_t>(device)];
  gpu.identity = properties->uuid[0] ^ properties->uuid[1];
  gpu.capacity = properties->total_memory;
  return status;
}

}  // namespace

void forget_device_blocks() {
  for (DeviceBlocks* blocks : {&segments, &uncached_blocks, &other_blocks}) blocks->clear();
  pinned_blocks.clear();
  captures = 0;
}

}  // namespace memslope::probe

using namespace memslope::probe;

namespace c10 {

struct Device {
  std::int8_t type;
  std::int8_t index;
  std::int16_t wider_index;  // passed on untouched, should PyTorch come to need it
};

// The caching allocators of CUDA, ROCm and XPU call this at every allocation and free, under its device's
// mutex.
MEMSLOPE_EXPORT void reportMemoryUsageToProfiler(void* block, std::int64_t change, std::size_t allocated,
                                                 std::size_t reserved, Device device) {
  constexpr std::int8_t cpu = 0;
  // A worker that was forked before the attachment may free its parent's tensors, but allocates none.
  const bool may_be_inherited = loaded_late && change < 0 && !process_state->uses_devices;
  if (Gpu* const gpu =
          device.type != cpu && !may_be_inherited ? use_gpu(device.type, device.index) : nullptr) {
    // PyTorch for ROCm may call its devices CUDA's.
    if (!process_state->counts_device_tensors &&
        (device.type != Gpu::cuda || is_in_library(__builtin_return_address(0), "libc10_hip")))
      process_state->uses_other_gpu = true;
    note_report(*gpu, block, change, allocated, reserved, __builtin_return_address(0));
  }
  static constinit Next<decltype(reportMemoryUsageToProfiler), find_in_c10> next(
      "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
  if (auto* const report = next.get()) report(block, change, allocated, reserved, device);
}

// They call this just before they throw their out-of-memory error.
MEMSLOPE_EXPORT void reportOutOfMemoryToProfiler(std::int64_t size, std::size_t allocated,
                                                 std::size_t reserved, Device device) {
  constexpr std::int8_t cpu = 0;
  if (Gpu* const gpu = device.type != cpu ? use_gpu(device.type, device.index) : nullptr) {
    process_state->counts_device_tensors = true;
    gpu->allocated = allocated;
    gpu->reserved = reserved;
    note_refusal_on(*gpu, static_cast<std::size_t>(size), __builtin_return_address(0));
  }
  static constinit Next<decltype(reportOutOfMemoryToProfiler), find_in_c10> next(
      "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");
  if (auto* const report = next.get()) report(size, allocated, reserved, device);
}

}  // namespace c10

#define MEMSLOPE_RUNTIME(name, ...)           \
  [&](const void* caller) {                   \
    static constinit RuntimeCall call(#name); \
    return call(caller, __VA_ARGS__);         \
  }(__builtin_return_address(0))

extern "C" {

MEMSLOPE_EXPORT Status cudaGetDeviceProperties(Properties* properties, int device) {
  return note_properties(MEMSLOPE_RUNTIME(cudaGetDeviceProperties, properties, device), properties, device);
}

MEMSLOPE_EXPORT Status cudaGetDeviceProperties_v2(Properties* properties, int device) {
  return note_properties(MEMSLOPE_RUNTIME(cudaGetDeviceProperties_v2, properties, device), properties,
                         device);
}

// Makes the real call, and counts `*block` on the current device.
#define MEMSLOPE_ALLOCATE(name, size, is_for_tensors, ...)                                                   \
  const Status status = MEMSLOPE_RUNTIME(name, block, __VA_ARGS__);                                          \
  if (int device = -1;                                                                                       \
      (status == success || status == out_of_memory) && MEMSLOPE_RUNTIME(cudaGetDevice, &device) == success) \
    note_call(status, *block, size, device, is_for_tensors, __builtin_return_address(0));                    \
  return status

MEMSLOPE_EXPORT Status cudaMalloc(void** block, std::size_t size) {
  MEMSLOPE_ALLOCATE(cudaMalloc, size, is_libtorchs_allocator(__builtin_return_address(0)), size);
}

MEMSLOPE_EXPORT Status cudaMallocManaged(void** block, std::size_t size, unsigned flags) {
  MEMSLOPE_ALLOCATE(cudaMallocManaged, size, false, size, flags);
}

MEMSLOPE_EXPORT Status cudaMallocPitch(void** block, std::size_t* pitch, std::size_t width,
                                       std::size_t height) {
  MEMSLOPE_ALLOCATE(cudaMallocPitch, *pitch * height, false, pitch, width, height);
}

MEMSLOPE_EXPORT Status cudaMallocFromPoolAsync(void** block, std::size_t size, void* pool, void* stream) {
  MEMSLOPE_ALLOCATE(cudaMallocFromPoolAsync, size, false, size, pool, stream);
}

MEMSLOPE_EXPORT Status cudaMallocAsync(void** block, std::size_t size, void* stream) {
  MEMSLOPE_ALLOCATE(cudaMallocAsync, size, true, size, stream);
}

// These two are for code that is compiled with a default stream for each thread.
MEMSLOPE_EXPORT Status cudaMallocAsync_ptsz(void** block, std::size_t size, void* stream) {
  MEMSLOPE_ALLOCATE(cudaMallocAsync_ptsz, size, false, size, stream);
}

MEMSLOPE_EXPORT Status cudaFreeAsync_ptsz(void* block, void* stream) {
  if (!forget_block(block)) note_unknown_block(block);
  return MEMSLOPE_RUNTIME(cudaFreeAsync_ptsz, block, stream);
}

MEMSLOPE_EXPORT Status cudaFree(void* block) {
  forget_segment(block);
  if (!forget_block(block) && loaded_late && !is_libtorchs_allocator(__builtin_return_address(0)))
    note_unknown_block(block);
  return MEMSLOPE_RUNTIME(cudaFree, block);
}

MEMSLOPE_EXPORT Status cudaStreamBeginCapture(void* stream, int mode) {
  const Status status = MEMSLOPE_RUNTIME(cudaStreamBeginCapture, stream, mode);
  if (status == success) ++captures;
  return status;
}

MEMSLOPE_EXPORT Status cudaStreamEndCapture(void* stream, void** graph) {
  if (captures > 0) --captures;
  return MEMSLOPE_RUNTIME(cudaStreamEndCapture, stream, graph);
}

MEMSLOPE_EXPORT Status cudaFreeAsync(void* block, void* stream) {
  if (!forget_block(block)) note_unknown_block(block);
  return MEMSLOPE_RUNTIME(cudaFreeAsync, block, stream);
}

MEMSLOPE_EXPORT Status cudaHostAlloc(void** block, std::size_t size, unsigned flags) {
  const Status status = MEMSLOPE_RUNTIME(cudaHostAlloc, block, size, flags);
  if (status == success) note_pinned(*block, size);
  return status;
}

MEMSLOPE_EXPORT Status cudaMallocHost(void** block, std::size_t size) {
  const Status status = MEMSLOPE_RUNTIME(cudaMallocHost, block, size);
  if (status == success) note_pinned(*block, size);
  return status;
}

MEMSLOPE_EXPORT Status cudaFreeHost(void* block) {
  forget_pinned(block);
  return MEMSLOPE_RUNTIME(cudaFreeHost, block);
}

// Registered memory is already counted, in the layer that it was allocated in.
MEMSLOPE_EXPORT Status cudaHostRegister(void* block, std::size_t size, unsigned flags) {
  notice_fork();
  process_state->registers_memory = true;
  return MEMSLOPE_RUNTIME(cudaHostRegister, block, size, flags);
}

}  // extern "C"
