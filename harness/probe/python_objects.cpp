// Wraps Python's allocator of small objects, pymalloc. Its blocks then count as heap,
// and its arenas are left out of `mapped`. This is also where a thread that holds the GIL learns that a
// census is wanted.
#include <string_view>
#include <utility>

#include "probe/heap.h"
#include "probe/pools.h"
#include "probe/python.h"
#include "probe/stack.h"

namespace memslope::probe {
namespace {

constexpr std::size_t arena_bytes = 1U << 20U;

// PyObjectArenaAllocator
struct ArenaAllocator {
  void* context;
  void* (*alloc)(void*, std::size_t);
  void (*free)(void*, void*, std::size_t);
};

// PyMemAllocatorEx
struct ObjectAllocator {
  void* context;
  void* (*malloc)(void*, std::size_t);
  void* (*calloc)(void*, std::size_t, std::size_t);
  void* (*realloc)(void*, void*, std::size_t);
  void (*free)(void*, void*);
};
enum Domain { buffers = 1, objects = 2 };

constinit int (*call_in_main_thread)(int (*)(void*), void*) = nullptr;
constinit void (*get_allocator)(Domain, ObjectAllocator*) = nullptr;
constinit void (*set_allocator)(Domain, ObjectAllocator*) = nullptr;
constinit void (*get_arenas)(ArenaAllocator*) = nullptr;
constinit void (*set_arenas)(ArenaAllocator*) = nullptr;
constinit const char* (*allocator_name)() = nullptr;

MEMSLOPE_TABLE constinit PoolMap pools;
MEMSLOPE_TABLE constinit std::size_t debug_bytes = 0;  // that Python's debug hooks add to each block
constinit std::size_t largest_counted = 0;             // block; zero unless the allocator is pymalloc
// A block up to this size is sure to come from a pool, and so can be counted before it is allocated.
constinit std::size_t largest_in_pool = 0;
constinit ArenaAllocator wrapped_arenas{};
constinit std::array<ObjectAllocator, 3> wrapped{};
constinit std::atomic<bool> is_call_pending;
constinit bool takes_censuses = false;  // A census's copy has no shared state to ask.
constinit bool is_wrapped = false;
constinit bool has_earlier_pools = false;
constinit std::atomic<bool> offers_censuses;

[[gnu::noinline]] void answer_request() {
  notice_fork();
  if (!is_python_running()) return;
  // In the middle of an allocation the copy may crash, so that is for a main thread that only waits.
  if (process_state->census.state == CensusMailbox::State::overdue) return fork_for_census();
  call_in_python(fork_for_census);
}

// A pool from before the probe's start has no note, so its own header is asked, once.
[[gnu::noinline]] void note_earlier_pool(const void* block) {
  const KeptErrno kept;
  const std::uintptr_t pool = PoolHeader::address_for(block);
  const bool is_pool = CarefulReader().at<PoolHeader>(pool).is_pool_with_block_at(address_of(block) - pool);
  pools.note(block, is_pool ? PoolMap::Use::pool : PoolMap::Use::other);
}

[[gnu::always_inline]] inline std::size_t size_in_pool(const void* block) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const PoolHeader*>(PoolHeader::address_for(block))->block_size();
}

// Zero for a block that is malloc's, which has counted it.
[[gnu::always_inline]] inline std::size_t size_of(const void* block) {
  if (has_earlier_pools && block != nullptr && largest_counted > 0 &&
      pools.at(block) == PoolMap::Use::unknown)
    note_earlier_pool(block);
  return pools.at(block) == PoolMap::Use::pool ? size_in_pool(block) : 0;
}

// Sampling each object costs as much as counting it, so that is done only under --explain, and by a probe
// that was loaded late. That one learns in sampling that its supervisor has gone.
template <Domain domain, bool explains>
struct Wrapper {
  // Python does little else than call these two, so their usual paths save no register and end in a jump.
  static void* malloc(void* context, std::size_t requested) {
    ThreadCounters* const counts = short_path();
    const std::size_t last_byte = requested + debug_bytes - 1;
    const auto size = static_cast<std::int64_t>((last_byte | (object_alignment - 1)) + 1);
    std::int64_t& countdown = this_thread.countdowns[static_cast<std::size_t>(Memory::objects)].bytes;
    if (counts == nullptr || last_byte >= largest_in_pool ||
        (explains && (countdown < size || process_state->census.is_wanted()))) [[unlikely]]
      return malloc_slowly(context, requested);
    if (explains) countdown -= size;
    count_alone(counts->python_objects, size);
    return wrapped[domain].malloc(context, requested);
  }

  static void free(void* context, void* block) {
    ThreadCounters* const counts = short_path();
    if (counts == nullptr || pools.at(block) != PoolMap::Use::pool || (explains && may_be_sampled(block)))
        [[unlikely]]
      return free_slowly(context, block);
    count_alone(counts->python_objects, -static_cast<std::int64_t>(size_in_pool(block)));
    wrapped[domain].free(context, block);
  }

  [[gnu::noinline]] static void* malloc_slowly(void* context, std::size_t size) {
    look_for_request();
    return add(wrapped[domain].malloc(context, size));
  }

  [[gnu::noinline]] static void free_slowly(void* context, void* block) {
    subtract(block);
    wrapped[domain].free(context, block);
  }

  static void* calloc(void* context, std::size_t items, std::size_t size) {
    look_for_request();
    return add(wrapped[domain].calloc(context, items, size));
  }

  static void* realloc(void* context, void* block, std::size_t size) {
    look_for_request();
    subtract(block);
    void* const moved = wrapped[domain].realloc(context, block, size);
    add(moved != nullptr ? moved : block);
    return moved;
  }

  // The context stays as it was, so a thread that reads the allocator while it is being set finds no
  // mismatch.
  static void install() {
    get_allocator(domain, &wrapped[domain]);
    ObjectAllocator wrapper{wrapped[domain].context, malloc, calloc, realloc, free};
    set_allocator(domain, &wrapper);
  }

  // Returns false if something else, such as tracemalloc, has wrapped this one since.
  static bool uninstall() {
    ObjectAllocator current{};
    get_allocator(domain, &current);
    if (current.malloc == malloc) set_allocator(domain, &wrapped[domain]);
    return current.malloc == malloc;
  }

  [[gnu::always_inline]] static void look_for_request() {
    if (explains && process_state->census.is_wanted()) [[unlikely]]
      answer_request();
  }

  static void* add(void* block) {
    const std::size_t size = size_of(block);
    if (size == 0) return block;
    count(&ThreadCounters::python_objects, static_cast<std::int64_t>(size));
    return explains ? offer_for_sampling(block, size, Memory::objects) : block;
  }

  static void subtract(const void* block) {
    const std::size_t size = size_of(block);
    if (size == 0) return;
    count(&ThreadCounters::python_objects, -static_cast<std::int64_t>(size));
    if (explains) withdraw_from_sampling(block);
  }
};

void wrap_allocators() {
  if (std::exchange(is_wrapped, true)) return;
  const bool explains = takes_censuses || loaded_late;
  explains ? Wrapper<buffers, true>::install() : Wrapper<buffers, false>::install();
  explains ? Wrapper<objects, true>::install() : Wrapper<objects, false>::install();
}

// This runs as pymalloc makes its first arena. Python has chosen its allocator by then, and tracemalloc has
// not yet wrapped it.
void start_counting() {
  const char* const known = allocator_name();
  const std::string_view name = known != nullptr ? known : "";
  if (!name.starts_with("pymalloc") || wrapped_arenas.alloc == nullptr ||
      !process_state->identity.counts_heap)
    return;
  debug_bytes = name.ends_with("_debug") ? 3 * sizeof(std::size_t) : 0;
  largest_counted = largest_in_pool = largest_pool_block;
  wrap_allocators();
}

// An arena is left out of the mappings, so that its unused part counts as memory that an allocator keeps.
// Python takes its stacks of frames from the same allocator, but those are smaller.
void* allocate_arena(void* context, std::size_t size) {
  void* const start = wrapped_arenas.alloc(context, size);
  if (size != arena_bytes) return start;
  // Without an arena, pymalloc turns to malloc.
  largest_in_pool = start != nullptr ? largest_counted : 0;
  if (start == nullptr) return start;
  if (!is_wrapped) start_counting();
  if (largest_counted == 0) return start;
  pools.note_arena(static_cast<char*>(start), size, PoolMap::Use::pool);
  remove_mapping(whole_pages(address_of(start), size));
  withdraw_from_sampling(start);
  return takes_censuses || loaded_late ? start : offer_for_sampling(start, size, Memory::objects);
}

void free_arena(void* context, void* start, std::size_t size) {
  if (size == arena_bytes) pools.note_arena(static_cast<char*>(start), size, PoolMap::Use::unknown);
  wrapped_arenas.free(context, start, size);
}

// Any allocator serves for noticing a request, also one that is not pymalloc.
void offer_censuses() {
  wrap_allocators();
  offers_censuses = true;
  notice_fork();
  process_state->census.has_python = true;
}

void wrap_arenas() {
  if (allocator_name == nullptr || get_arenas == nullptr || set_arenas == nullptr) return;
  ArenaAllocator current{};
  get_arenas(&current);
  if (current.alloc == allocate_arena) return;
  wrapped_arenas = current;
  ArenaAllocator wrapper{current.context, allocate_arena, free_arena};
  set_arenas(&wrapper);
}

}  // namespace

// Python makes the call between two instructions, and only when its main thread runs.
bool call_in_python(void (*function)()) {
  const auto call = [](void* opaque) {
    reinterpret_cast<void (*)()>(opaque)();
    is_call_pending = false;
    return 0;
  };
  if (call_in_main_thread == nullptr || !is_python_running() || is_call_pending.exchange(true)) return false;
  if (call_in_main_thread(call, reinterpret_cast<void*>(function)) == 0) return true;
  is_call_pending = false;
  return false;
}

// A program that embeds Python may export only some of its functions.
void find_python_allocator() {
  takes_censuses = shared_state->sampling.takes_censuses;
  has_earlier_pools = loaded_late || is_python_running();  // A library's constructor may have started Python.
  get_allocator = python_function<void(Domain, ObjectAllocator*)>("PyMem_GetAllocator");
  set_allocator = python_function<void(Domain, ObjectAllocator*)>("PyMem_SetAllocator");
  if (get_allocator == nullptr || set_allocator == nullptr) return;
  call_in_main_thread = python_function<int(int (*)(void*), void*)>("Py_AddPendingCall");
  allocator_name = python_function<const char*()>("_PyMem_GetCurrentAllocatorName");
  get_arenas = python_function<void(ArenaAllocator*)>("PyObject_GetArenaAllocator");
  set_arenas = python_function<void(ArenaAllocator*)>("PyObject_SetArenaAllocator");
  if (!loaded_late) wrap_arenas();
}

void wrap_running_python() {
  if (offers_censuses || allocator_name == nullptr || !is_python_running()) return;
  // Only an allocator that nothing wraps has a name.
  if (allocator_name() != nullptr) is_wrapped = false;
  if (!is_wrapped) largest_counted = largest_in_pool = 0;
  pools.clear();
  wrap_arenas();
  start_counting();
  offer_censuses();
}

void unwrap_python_allocator() {
  if (!offers_censuses.exchange(false) || !is_python_running()) return;
  // A wrapper that must stay must also go on learning which arenas are freed.
  if (!Wrapper<objects, true>::uninstall() || !Wrapper<buffers, true>::uninstall()) return;
  is_wrapped = false;
  ArenaAllocator current{};
  if (wrapped_arenas.alloc != nullptr) get_arenas(&current);
  if (current.alloc == allocate_arena) set_arenas(&wrapped_arenas);
}

void prepare_for_censuses() {
  if (!offers_censuses && !loaded_late) call_in_python(offer_censuses);
}

bool is_ready_for_censuses() { return offers_censuses; }

}  // namespace memslope::probe
