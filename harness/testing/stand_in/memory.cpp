// Device memory is address space that cannot be touched. Pinned memory is real: shared and resident, as a
// driver's is.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <memory_resource>
#include <mutex>

#include "testing/stand_in/stand_in.h"

namespace memslope::stand_in {
namespace {

// The first three have the values of cudaMemoryType.
enum class Kind { unknown, pinned, device, pooled, addresses };

char* map(std::size_t size, int protection, int flags) {
  const long start = syscall(SYS_mmap, nullptr, size, protection, flags | MAP_ANONYMOUS, -1, 0);
  return start == -1 ? nullptr : reinterpret_cast<char*>(start);  // NOLINT(performance-no-int-to-ptr)
}

class Blocks {
 public:
  Status add(char** start, std::size_t size, Kind kind) {
    const std::scoped_lock lock(mutex_);
    if (size == 0) return answer(start, nullptr);
    if ((kind == Kind::device || kind == Kind::pooled) && size > free_locked()) return out_of_memory;
    *start = kind == Kind::pinned ? map(size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE)
                                  : map(size, PROT_NONE, MAP_PRIVATE | MAP_NORESERVE);
    if (*start == nullptr) return out_of_memory;
    blocks_[*start] = {size, kind};
    totals_[kind] += size;
    return success;
  }

  Status remove(char* start) {
    const std::scoped_lock lock(mutex_);
    const auto found = blocks_.find(start);
    if (found == blocks_.end()) return start == nullptr ? success : invalid_value;
    syscall(SYS_munmap, start, found->second.size);
    totals_[found->second.kind] -= found->second.size;
    blocks_.erase(found);
    return success;
  }

  Kind kind_at(const char* address) {
    const std::scoped_lock lock(mutex_);
    const auto next = blocks_.upper_bound(address);
    if (next == blocks_.begin()) return Kind::unknown;
    const auto& [start, block] = *std::prev(next);
    if (address >= start + block.size) return Kind::unknown;
    return block.kind == Kind::pinned ? Kind::pinned : Kind::device;
  }

  std::size_t pooled_bytes() {
    const std::scoped_lock lock(mutex_);
    return totals_[Kind::pooled];
  }

  std::size_t free_bytes() {
    const std::scoped_lock lock(mutex_);
    return free_locked();
  }

 private:
  struct Block {
    std::size_t size;
    Kind kind;
  };
  static constexpr std::size_t table_bytes = 256 << 20;

  std::size_t free_locked() { return device_bytes() - totals_[Kind::device] - totals_[Kind::pooled]; }

  std::mutex mutex_;
  std::pmr::monotonic_buffer_resource pages_{
      map(table_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE), table_bytes,
      std::pmr::null_memory_resource()};
  std::pmr::unsynchronized_pool_resource nodes_{&pages_};
  std::pmr::map<const char*, Block> blocks_{&nodes_};
  std::pmr::map<Kind, std::size_t> totals_{&nodes_};
};

// Never destroyed, since libtorch frees memory while the program exits.
Blocks& blocks() {
  alignas(Blocks) static char storage[sizeof(Blocks)];
  static auto* const instance = new (storage) Blocks;
  return *instance;
}

}  // namespace

#define STAND_IN_ALLOCATES(name, kind) \
  STAND_IN_EXPORT Status name(char** start, std::size_t size) { return blocks().add(start, size, kind); }
#define STAND_IN_FREES(name) \
  STAND_IN_EXPORT Status name(char* start) { return blocks().remove(start); }

STAND_IN_ALLOCATES(cudaMalloc, Kind::device)
STAND_IN_ALLOCATES(cudaMallocManaged, Kind::device)
STAND_IN_FREES(cudaFree)
STAND_IN_ALLOCATES(cudaHostAlloc, Kind::pinned)
STAND_IN_ALLOCATES(cudaMallocHost, Kind::pinned)
STAND_IN_FREES(cudaFreeHost)
STAND_IN_SUCCEEDS(cudaHostRegister)
STAND_IN_SUCCEEDS(cudaHostUnregister)
STAND_IN_SUCCEEDS(cudaIpcGetMemHandle)  // No other process can open it.

STAND_IN_EXPORT Status cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  answer(total, device_bytes());
  return answer(free, blocks().free_bytes());
}

// The type is the first field of the attributes.
STAND_IN_EXPORT Status cudaPointerGetAttributes(int* type, const char* address) {
  return answer(type, blocks().kind_at(address));
}

// Every value on the device reads as zero.
STAND_IN_EXPORT Status cudaMemcpyAsync(char* to, const char* from, std::size_t size) {
  if (blocks().kind_at(to) == Kind::device) return success;
  if (blocks().kind_at(from) == Kind::device)
    std::memset(to, 0, size);
  else
    std::memmove(to, from, size);
  return success;
}
STAND_IN_SUCCEEDS(cudaMemsetAsync)

// For expandable segments. A handle to physical memory is a block of its size.
STAND_IN_ALLOCATES(cuMemAddressReserve, Kind::addresses)
STAND_IN_FREES(cuMemAddressFree)
STAND_IN_ALLOCATES(cuMemCreate, Kind::device)
STAND_IN_FREES(cuMemRelease)
STAND_IN_SUCCEEDS(cuMemMap)
STAND_IN_SUCCEEDS(cuMemUnmap)
STAND_IN_SUCCEEDS(cuMemSetAccess)

// For cudaMallocAsync. The pool caches nothing, so each of its figures is the sum of its live blocks.
STAND_IN_ALLOCATES(cudaMallocAsync, Kind::pooled)
STAND_IN_FREES(cudaFreeAsync)
STAND_IN_EXPORT Status cudaDeviceGetDefaultMemPool(std::size_t* pool) { return answer(pool, 1); }
STAND_IN_SUCCEEDS(cudaMemPoolSetAttribute)
STAND_IN_SUCCEEDS(cudaMemPoolTrimTo)
STAND_IN_EXPORT Status cudaMemPoolGetAttribute(void* /*pool*/, int /*attribute*/, std::size_t* bytes) {
  return answer(bytes, blocks().pooled_bytes());
}

}  // namespace memslope::stand_in
