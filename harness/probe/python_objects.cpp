// Wraps Python's allocator of small objects, pymalloc. Its blocks then count as heap,
// and its arenas are left out of `mapped`. This is also where a thread that holds the GIL learns that a
// census is wanted.
#include <string_view>
#include <utility>

#include "probe/heap.h"
#include "probe/python.h"
#include "probe/size_classes.h"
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

constinit SizeClasses size_classes;
constinit std::size_t debug_bytes = 0;      // that Python's debug hooks add to each block
constinit std::size_t largest_counted = 0;  // block; zero unless the allocator is pymalloc
constinit ArenaAllocator wrapped_arenas{};
constinit std::array<ObjectAllocator, 3> wrapped{};
constinit std::atomic<bool> is_call_pending;
constinit bool takes_censuses = false;  // A census's copy has no shared state to ask.
constinit bool is_wrapped = false;
constinit std::atomic<bool> offers_censuses;

[[gnu::noinline]] void answer_request() {
  notice_fork();
  if (!is_python_running()) return;
  // In the middle of an allocation the copy may crash, so that is for a main thread that only waits.
  if (process_state->census.state == CensusMailbox::State::overdue) return fork_for_census();
  call_in_python(fork_for_census);
}

// A pool from before the attachment has no note, so its own header is asked, once.
[[gnu::noinline]] std::size_t note_earlier_pool(const void* block) {
  const KeptErrno kept;
  const std::uintptr_t pool = address_of(block) / SizeClasses::pool_bytes * SizeClasses::pool_bytes;
  const std::size_t size = CarefulReader().at<PoolHeader>(pool).size_of_block_at(address_of(block) - pool);
  return size_classes.note(block, size > 0 ? size : SizeClasses::no_pool);
}

template <bool late>
[[gnu::always_inline]] inline std::size_t size_of(const void* block) {
  std::size_t size = size_classes.size_of(block);
  if (!late) return size;
  if (size == 0 && block != nullptr && largest_counted > 0) [[unlikely]]
    size = note_earlier_pool(block);
  return size != SizeClasses::no_pool ? size : 0;
}

[[gnu::always_inline]] inline void count_bytes(std::size_t size, int sign) {
  const std::int64_t bytes = sign * static_cast<std::int64_t>(size);
  if (ThreadCounters* const counts = short_path()) [[likely]]
    return count_alone(counts->python_objects, bytes);
  count(&ThreadCounters::python_objects, bytes);
}

// Sampling each object costs as much as counting it, so that is done only under --explain, and by a probe
// that was loaded late. That one learns in sampling that its supervisor has gone.
template <Domain domain, bool explains, bool late = false>
struct Wrapper {
  static void* malloc(void* context, std::size_t size) {
    look_for_request();
    return add_if_small(wrapped[domain].malloc(context, size), size);
  }

  static void* calloc(void* context, std::size_t items, std::size_t size) {
    look_for_request();
    return add_if_small(wrapped[domain].calloc(context, items, size), items * size);
  }

  static void* realloc(void* context, void* block, std::size_t size) {
    look_for_request();
    const std::size_t old_size = subtract(block);
    void* const moved = wrapped[domain].realloc(context, block, size);
    if (moved == nullptr || moved == block) {
      add(block, old_size);
      return moved;
    }
    // A block of malloc's stays one, however small it gets.
    return block != nullptr && old_size == 0 ? add(moved, size_of<late>(moved)) : add_if_small(moved, size);
  }

  static void free(void* context, void* block) {
    subtract(block);
    wrapped[domain].free(context, block);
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

  [[gnu::always_inline]] static void* add(void* block, std::size_t size) {
    count_bytes(size, 1);
    return explains && size > 0 ? offer_for_sampling(block, size, Memory::objects) : block;
  }

  // A larger block comes from malloc, which has counted it.
  [[gnu::always_inline]] static void* add_if_small(void* block, std::size_t requested) {
    const std::size_t size = requested + debug_bytes;
    if (block == nullptr || size - 1 >= largest_counted) [[unlikely]]
      return block;
    return add(block, size_classes.note(block, size));
  }

  [[gnu::always_inline]] static std::size_t subtract(const void* block) {
    const std::size_t size = size_of<late>(block);
    count_bytes(size, -1);
    if (explains && size > 0) withdraw_from_sampling(block);
    return size;
  }
};

void wrap_allocators() {
  if (std::exchange(is_wrapped, true)) return;
  if (loaded_late) {
    Wrapper<buffers, true, true>::install();
    return Wrapper<objects, true, true>::install();
  }
  takes_censuses ? Wrapper<buffers, true>::install() : Wrapper<buffers, false>::install();
  takes_censuses ? Wrapper<objects, true>::install() : Wrapper<objects, false>::install();
}

// This runs as pymalloc makes its first arena. Python has chosen its allocator by then, and tracemalloc has
// not yet wrapped it.
void start_counting() {
  const char* const known = allocator_name();
  const std::string_view name = known != nullptr ? known : "";
  if (!name.starts_with("pymalloc") || !process_state->identity.counts_heap) return;
  debug_bytes = name.ends_with("_debug") ? 3 * sizeof(std::size_t) : 0;
  largest_counted = SizeClasses::largest_block;
  wrap_allocators();
}

// An arena is left out of the mappings, so that its unused part counts as memory that an allocator keeps.
// Python takes its stacks of frames from the same allocator, but those are smaller.
void* allocate_arena(void* context, std::size_t size) {
  void* const start = wrapped_arenas.alloc(context, size);
  if (start == nullptr || size != arena_bytes) return start;
  if (!is_wrapped) start_counting();
  if (largest_counted == 0) return start;
  remove_mapping(whole_pages(address_of(start), size));
  withdraw_from_sampling(start);
  return takes_censuses || loaded_late ? start : offer_for_sampling(start, size, Memory::objects);
}

void free_arena(void* context, void* start, std::size_t size) {
  if (size == arena_bytes) size_classes.forget(static_cast<char*>(start), size);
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
  if (!is_wrapped) largest_counted = 0;
  size_classes.clear();
  wrap_arenas();
  start_counting();
  offer_censuses();
}

void unwrap_python_allocator() {
  if (!offers_censuses.exchange(false) || !is_python_running()) return;
  if (Wrapper<objects, true, true>::uninstall() && Wrapper<buffers, true, true>::uninstall())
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
