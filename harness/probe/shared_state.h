// Describes the memory that the probes of one process tree share with their supervisor. It holds a
// SharedState, and then one ProcessState for each process. It is a sparse file of zeros, so only what is
// written takes up memory.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "probe/block_set.h"
#include "probe/phase_table.h"
#include "probe/range_queue.h"
#include "probe/site_log.h"
#include "probe/step_gate.h"

namespace memslope::probe {

// Holds a path, not a descriptor: spawned children lose descriptors.
inline constexpr const char* shared_state_variable = "MEMSLOPE_SHARED_STATE";

// A running process loads our libraries by descriptor. The loader takes equal names for the same library, and
// a number may be used again, so each library has its own spelling of the folder.
inline constexpr const char* late_probe_folder = "/proc/self/./fd/";
inline constexpr const char* late_unwinder_folder = "/proc/self/././fd/";

// The supervisor of a running job locks the file. These are F_OFD_GETLK and F_OFD_SETLK, which old headers
// lack.
inline constexpr int get_file_lock = 36;
inline constexpr int set_file_lock = 37;

using Name = std::array<char, 32>;
using FileName = std::array<char, 1024>;

// What the process really loaded.
struct Identity {
  ino_t executable;  // This reveals that the ProcessState is stale after an exec that dropped the probe.
  std::uintptr_t state_address;
  int state_descriptor;  // It is held only by a probe that was loaded late, and an exec closes it.
  bool counts_heap;
  bool backed_by_glibc;
  Name allocator;
  Name allocator_version;
  Name glibc_version;
  FileName malloc_library;
  FileName aligned_malloc_library;
  FileName c10_library;
};

#ifdef __x86_64__
inline constexpr std::size_t largest_page = 4096;
#else
inline constexpr std::size_t largest_page = 65536;
#endif

// Holds one thread's share of the counts. When the thread ends, the next thread to claim these counters adds
// to the values that it left.
struct alignas(64) ThreadCounters {
  std::atomic<std::int64_t> heap;
  std::atomic<std::int64_t> python_objects;
  std::atomic<std::int64_t> tensors;
  std::atomic<std::int64_t> traffic;
};

inline constexpr std::size_t most_gpus = 16;  // in one process, whatever their indices

// The latest request that found no room.
struct Refusal {
  std::atomic<std::uint32_t> count;  // It is raised once the rest is written.
  std::atomic<std::uint32_t> seen;   // The supervisor sets it to `count`.
  std::uint64_t bytes;
  std::size_t site;  // counted from one, or zero
  // The rest is known only of a GPU.
  std::uint64_t reserved;
  std::uint64_t free_in_pools;
  std::uint64_t free_in_other_streams;
  std::size_t device_free;
  std::size_t device_total;
};

// One that the process has used.
struct Gpu {
  std::atomic<std::uint32_t> key;        // its index and c10's type of device; zero while the entry is free
  std::atomic<std::uint64_t> allocated;  // by libtorch's caching allocator, as is `reserved`
  std::atomic<std::uint64_t> reserved;
  std::atomic<std::uint64_t> uncached;       // by cudaMallocAsync, or by libtorch with its cache off
  std::atomic<std::uint64_t> other;          // by any other library's cudaMalloc
  std::atomic<std::uint64_t> free_in_pools;  // the part of the cache that only CUDA graphs may use
  std::atomic<std::uint64_t> highest;        // of tensors and other memory
  // What it held when SiteLog::bytes_at_peak was written: at a peak or a refusal.
  std::atomic<std::uint64_t> at_peak;
  Refusal refusal;

  static constexpr int cuda = 1;
  static constexpr std::uint32_t key_for(int type, int index) { return type << 16U | (index & 0xffff); }
  [[nodiscard]] int type() const { return static_cast<int>(key >> 16U); }
  [[nodiscard]] int index() const { return static_cast<int>(key & 0xffffU); }
};

// Zeros where they are unknown.
struct GpuProperties {
  std::atomic<std::uint64_t> identity;
  std::atomic<std::uint64_t> capacity;
};

struct GpuCounters {
  std::uint64_t allocated;
  std::uint64_t reserved;
  std::uint64_t other;
};

struct Counters {
  std::int64_t heap;
  std::int64_t python_objects;  // the part of the heap that is Python's small objects
  std::int64_t tensors;
  std::int64_t traffic;  // bytes ever allocated
  // What the program reports, or else what was counted.
  std::uint64_t device_allocated;
  std::uint64_t device_reserved;
  std::uint64_t device_other;
  std::uint64_t pinned;
  std::array<GpuCounters, most_gpus> gpus;
};

// Where the supervisor asks a Python process for a census.
struct CensusMailbox {
  enum class State : std::uint32_t { idle, wanted, overdue, forking, answered };
  struct Order {
    std::array<char, 64> library;  // paths
    std::array<char, 64> result;
    off_t result_offset;
    bool deep;
    bool avoids_registered_memory;
  };

  std::atomic<State> state;
  std::atomic<bool> has_python;
  Order order;
  double time;  // at which the copy was made
  std::uint64_t steps;
  // The kernel writes these two before either process runs.
  std::atomic<pid_t> go_between;
  std::atomic<pid_t> copy;

  static bool is_request(State some) { return some == State::wanted || some == State::overdue; }
  [[nodiscard]] bool is_wanted() const { return is_request(state.load(std::memory_order_relaxed)); }
};

// A forked child counts from zero, and notes what it inherits so that it can be left out: it is the parent's.
struct ProcessState {
  Identity identity;
  std::int64_t anonymous_at_fork;
  std::int64_t mapped_at_fork;
  std::int64_t untouched_at_fork;
  // This is the anonymous memory that a running process had as the probe attached. Its counters start at zero
  // too, and fall as that memory is freed.
  std::int64_t earlier_bytes;
  std::atomic<bool> frees_earlier_device_blocks;  // whose sizes are unknown
  std::atomic<bool> has_new_libraries;            // says a supervisor that may not use ptrace
  std::atomic<bool> tensor_from_malloc;
  std::atomic<bool> tensor_from_elsewhere;
  std::atomic<std::int64_t> probe_bytes;
  std::atomic<std::int64_t> python_files_opened;
  // These are the tensors and heap as Python began to exit. It is zero until that frees a sampled block.
  std::atomic<std::int64_t> held_at_exit;

  Refusal refusal;  // by malloc

  std::atomic<bool> knows_ranges;  // without it, the two sets below may not even be mapped
  std::atomic<bool> lost_tensors;
  std::atomic<bool> lost_devices;

  std::atomic<bool> reports_device;
  std::atomic<bool> reports_pinned;
  std::atomic<std::uint64_t> device_allocated;
  std::atomic<std::uint64_t> device_reserved;
  std::atomic<std::uint64_t> pinned;

  std::atomic<bool> uses_devices;
  std::atomic<bool> counts_device_tensors;
  std::atomic<bool> sees_cuda_runtime;  // without its calls, pinned and other memory are unknown
  std::atomic<bool> uses_other_gpu;     // than NVIDIA's
  std::atomic<bool> registers_memory;   // with a device, which may then read it at any time
  std::atomic<std::uint64_t> pinned_counted;
  std::array<Gpu, most_gpus> gpus;
  std::array<GpuProperties, 128> gpu_properties;  // by CUDA's index

  std::atomic<std::size_t> last_counters_used;
  std::array<ThreadCounters, 1024> thread_counters;

  alignas(largest_page) RangeQueue mapping_changes;
  RangeSet mappings;      // private memory that did not come from malloc
  BlockSet large_blocks;  // live blocks, whose untouched pages are not resident
  alignas(64) CensusMailbox census;
  SiteLog sites;
  PhaseTable named_phases;

  [[nodiscard]] Counters counters() const {
    Counters total{};
    for (const ThreadCounters& counts :
         std::span(thread_counters).first(std::min(last_counters_used + 1, thread_counters.size()))) {
      const std::int64_t python_objects = counts.python_objects;
      total.heap += counts.heap + python_objects;
      total.python_objects += python_objects;
      total.tensors += counts.tensors;
      total.traffic += counts.traffic;
    }
    for (std::size_t index = 0; index < most_gpus && gpus[index].key != 0; ++index) {
      const Gpu& gpu = gpus[index];
      const std::uint64_t uncached = gpu.uncached;
      total.gpus[index] = {gpu.allocated + uncached, gpu.reserved + uncached, gpu.other};
      total.device_allocated += total.gpus[index].allocated;
      total.device_reserved += total.gpus[index].reserved;
      total.device_other += total.gpus[index].other;
    }
    if (reports_device) {
      total.device_allocated = device_allocated;
      total.device_reserved = device_reserved;
    }
    total.pinned = reports_pinned ? pinned : pinned_counted;
    return total;
  }

  [[nodiscard]] PhaseFigures phase_figures(double seconds) const {
    const Counters now = counters();
    return {static_cast<std::int64_t>(seconds * 1e9), now.tensors, now.heap,
            static_cast<std::int64_t>(now.device_allocated)};
  }
};

// The stepping process's counters at one step.
struct StepNote {
  std::atomic<std::uint64_t> steps;  // the step's number plus one; zero while it is being written
  pid_t process;
  Counters counters;
};

struct Steps {
  StepGate gate;
  std::atomic<std::uint64_t> timed;
  std::array<std::atomic<float>, 4096> seconds;  // a ring
  std::atomic<bool> wants_notes;
  std::array<StepNote, 512> notes;  // a ring
  std::atomic<std::uint64_t> redraws;
  std::atomic<bool> pattern_given_up;
};

// The command's standard output and error, under --step.
struct Outputs {
  std::atomic<int> being_counted;  // chunks that the relay is about to read, or has not yet searched
  std::array<std::atomic<bool>, 2> has_no_reader;  // says the relay
  std::atomic<bool> may_close;                     // says the supervisor
};

inline constexpr std::size_t state_without_ranges = offsetof(ProcessState, mapping_changes);

// Says how the file is divided. Under a limit on file size, the file holds fewer ProcessStates. Under a very
// tight limit, each one is also cut short.
struct Layout {
  static constexpr std::uint64_t expected_signature = 0x6d656d736c6f7066 + sizeof(ProcessState);

  std::uint64_t signature;
  std::size_t process_count;
  std::size_t state_bytes;
};

// The files that the tree created in /dev/shm.
struct CreatedFiles {
  static constexpr const char* folder = "/dev/shm";
  using Inode = std::uint32_t;  // the low half; tmpfs numbers its files in sequence

  std::atomic<bool> in_subfolders;
  std::atomic<std::uint64_t> count;
  std::array<std::atomic<Inode>, 8192> inodes;  // a ring; the reader leaves zeros
};

struct Sampling {
  std::atomic<double>
      share_of_time;  // that each kind of memory may take; a process that starts at zero never samples
  bool takes_censuses;
};

struct SharedState {
  Layout layout;
  Sampling sampling;
  CreatedFiles created_files;
  Steps steps;
  Outputs outputs;
  std::array<std::atomic<pid_t>, 1024> state_owners;
};

inline constexpr std::size_t most_processes = std::tuple_size_v<decltype(SharedState::state_owners)>;

// Each part is mapped by itself, so each starts on a page.
constexpr off_t state_offset(const Layout& layout, std::size_t index) {
  return static_cast<off_t>((sizeof(SharedState) / largest_page + 1) * largest_page +
                            index * layout.state_bytes);
}

}  // namespace memslope::probe
