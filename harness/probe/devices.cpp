// Counts device and pinned memory from calls that libtorch makes anyway. It never starts CUDA itself.
#include "probe/address_table.h"
#include "probe/lookup.h"
#include "probe/sampling.h"

namespace memslope::probe {
namespace {

using Status = int;
constexpr Status success = 0;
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
      by_caller_.insert(address_of(caller), function, slot->probe_bytes);
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<Status (*)(Arguments...)>(function)(arguments...);
  }

 private:
  const char* name_;
  AddressTable by_caller_;
};

// CUDA does not survive a fork, so whatever a child of its user frees or reports is the parent's.
bool owns_cuda() {
  static constinit std::atomic<pid_t> owner;
  notice_fork();
  if (owner == 0) owner = this_process;
  if (owner != this_process) return false;
  if (!slot->uses_cuda) slot->uses_cuda = true;
  return true;
}

bool is_counted(int device) { return device >= 0 && static_cast<std::size_t>(device) < most_gpus; }

Gpu* use_gpu(int device) {
  if (!owns_cuda()) return nullptr;
  if (!is_counted(device)) {
    slot->lost_devices = true;
    return nullptr;
  }
  Gpu& gpu = slot->gpus[static_cast<std::size_t>(device)];
  if (!gpu.used) gpu.used = true;
  return &gpu;
}

// Each holds a block's size together with its device.
constinit AddressTable segments;
constinit AddressTable pooled_blocks;
constinit AddressTable pinned_blocks;

void remember(AddressTable& table, const void* block, std::size_t size, int device = 0) {
  if (block == nullptr) return;
  table.take(address_of(block));  // it may have been freed by a call that the probe does not see
  if (!table.insert(address_of(block), size * most_gpus + static_cast<std::size_t>(device),
                    slot->probe_bytes))
    slot->lost_devices = true;
}

void reduce(std::atomic<std::uint64_t>& total, std::uint64_t bytes) {
  total -= std::min(total.load(), bytes);
}

// Before the real call, after which another thread may be given the same address.
void forget(AddressTable& table, const void* block, std::atomic<std::uint64_t> Gpu::* total) {
  const std::size_t entry = table.take(address_of(block));
  if (entry != 0 && owns_cuda()) reduce(slot->gpus[entry % most_gpus].*total, entry / most_gpus);
}

void note_pinned(void* block, std::size_t size) {
  if (!owns_cuda()) return;
  offer_for_sampling(block, size, Memory::pinned);
  remember(pinned_blocks, block, size);
  slot->pinned_counted += size;
}

void forget_pinned(const void* block) {
  withdraw_from_sampling(block);
  const std::size_t entry = pinned_blocks.take(address_of(block));
  if (entry != 0 && owns_cuda()) reduce(slot->pinned_counted, entry / most_gpus);
}

// How cudaDeviceProp has begun since CUDA 10.
struct Properties {
  std::array<char, 256> name;
  std::array<std::uint64_t, 2> uuid;
  std::array<char, 16> luid;
  std::size_t total_memory;
};

Status note_properties(Status status, const Properties* properties, int device) {
  if (status != success || !is_counted(device)) return status;
  Gpu& gpu = slot->gpus[static_cast<std::size_t>(device)];
  gpu.identity = properties->uuid[0] ^ properties->uuid[1];
  gpu.capacity = properties->total_memory;
  return status;
}

}  // namespace
}  // namespace memslope::probe

using namespace memslope::probe;

namespace c10 {

struct Device {
  std::int8_t type;
  std::int8_t index;
};

// The caching allocator calls this at every allocation and free, under its device's mutex.
MEMSLOPE_EXPORT void reportMemoryUsageToProfiler(void* block, std::int64_t change, std::size_t allocated,
                                                 std::size_t reserved, Device device) {
  constexpr std::int8_t cuda = 1;
  if (Gpu* const gpu = device.type == cuda ? use_gpu(device.index) : nullptr) {
    // The cache grows by one segment, which starts with the block that needed it. Nothing reports its
    // release.
    if (const std::size_t before = gpu->reserved; change > 0 && reserved > before)
      remember(segments, block, reserved - before, device.index);
    gpu->reserved.store(reserved, std::memory_order_relaxed);
    gpu->allocated.store(allocated, std::memory_order_relaxed);
    if (change > 0) offer_for_sampling(block, static_cast<std::size_t>(change), Memory::device);
    if (change < 0) withdraw_from_sampling(block);
  }
  static constinit Next<decltype(reportMemoryUsageToProfiler), find_in_c10> next(
      "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
  if (auto* const report = next.get()) report(block, change, allocated, reserved, device);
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

MEMSLOPE_EXPORT Status cudaFree(void* block) {
  withdraw_from_sampling(block);
  forget(segments, block, &Gpu::reserved);
  forget(pooled_blocks, block, &Gpu::pooled);
  return MEMSLOPE_RUNTIME(cudaFree, block);
}

MEMSLOPE_EXPORT Status cudaMallocAsync(void** block, std::size_t size, void* stream) {
  const Status status = MEMSLOPE_RUNTIME(cudaMallocAsync, block, size, stream);
  if (status != success) return status;
  int device = -1;
  MEMSLOPE_RUNTIME(cudaGetDevice, &device);
  if (Gpu* const gpu = use_gpu(device)) {
    remember(pooled_blocks, *block, size, device);
    gpu->pooled += size;
    offer_for_sampling(*block, size, Memory::device);
  }
  return status;
}

MEMSLOPE_EXPORT Status cudaFreeAsync(void* block, void* stream) {
  withdraw_from_sampling(block);
  forget(pooled_blocks, block, &Gpu::pooled);
  return MEMSLOPE_RUNTIME(cudaFreeAsync, block, stream);
}

MEMSLOPE_EXPORT Status cudaHostAlloc(void** block, std::size_t size, unsigned flags) {
  const Status status = MEMSLOPE_RUNTIME(cudaHostAlloc, block, size, flags);
  if (status == success) note_pinned(*block, size);
  return status;
}

MEMSLOPE_EXPORT Status cudaFreeHost(void* block) {
  forget_pinned(block);
  return MEMSLOPE_RUNTIME(cudaFreeHost, block);
}

MEMSLOPE_EXPORT Status cudaHostRegister(void* block, std::size_t size, unsigned flags) {
  notice_fork();
  slot->registers_memory = true;
  const Status status = MEMSLOPE_RUNTIME(cudaHostRegister, block, size, flags);
  if (status == success) note_pinned(block, size);
  return status;
}

MEMSLOPE_EXPORT Status cudaHostUnregister(void* block) {
  forget_pinned(block);
  return MEMSLOPE_RUNTIME(cudaHostUnregister, block);
}

}  // extern "C"
