// Unwinds with libunwind, in a way that takes none of the loader's locks and opens no file.
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <link.h>
#include <sys/auxv.h>

#include <utility>

#include "probe/got.h"
#include "probe/lookup.h"
#include "probe/python.h"
#include "probe/stack.h"

namespace memslope::probe {
namespace {

constexpr int most_frames = 72;

struct Unwinder {
  decltype(&unw_init_local) begin;
  decltype(&unw_step) step;
  decltype(&unw_get_reg) read_register;
  decltype(&unw_flush_cache) flush;
  decltype(&unw_get_accessors) accessors;
  decltype(&unw_set_iterate_phdr_function) set_library_visitor;
  decltype(&unw_set_cache_size) set_cache_size;
  unw_addr_space_t space;
  decltype(unw_accessors_t::access_mem) usual_read;
};

struct Walk {
  CarefulReader reader;
  dl_phdr_info library;  // of the frame that is being left
};

constinit Unwinder unwinder{};
constinit FileName program_name{};
constinit std::atomic<bool> library_was_closed;
// The program may use the same libunwind, and gets its usual behaviour.
constinit thread_local Walk* walk __attribute__((tls_model("initial-exec"))) = nullptr;

// libunwind's own check of an address keeps a pipe open, whose numbers the program may close and use again.
int read_word(unw_addr_space_t space, unw_word_t address, unw_word_t* word, int writes, void* context) {
  if (walk == nullptr) return unwinder.usual_read(space, address, word, writes, context);
  *word = walk->reader.at(address);
  return walk->reader.can_read(address) ? 0 : -UNW_EINVAL;
}

int visit_libraries(unw_iterate_phdr_callback_t visit, void* context) {
  return walk != nullptr ? visit(&walk->library, sizeof(walk->library), context)
                         : dl_iterate_phdr(visit, context);
}

bool holds(const dl_phdr_info& library, std::uintptr_t address) {
  return std::ranges::any_of(
      std::span(library.dlpi_phdr, library.dlpi_phnum), [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD && address - library.dlpi_addr - segment.p_vaddr < segment.p_memsz;
      });
}

bool find_library(std::uintptr_t address) {
  if (holds(walk->library, address)) return true;
  if (find_object == nullptr) {
    const auto visit = [](dl_phdr_info* library, std::size_t, void* sought) {
      walk->library = {library->dlpi_addr, library->dlpi_name, library->dlpi_phdr, library->dlpi_phnum};
      return holds(*library, *static_cast<std::uintptr_t*>(sought)) ? 1 : 0;
    };
    return dl_iterate_phdr(visit, &address) != 0;
  }
  FoundObject found{};
  if (find_object(address, &found) != 0) return false;
  // Of a program with gaps between its segments, glibc gives the start of the one that was hit.
  const bool is_program = *found.map->l_name == '\0';
  if (!is_program && std::memcmp(found.start, ELFMAG, SELFMAG) != 0) return false;
  const std::uintptr_t segments =
      is_program ? getauxval(AT_PHDR) : address_of(found.start) + found.start->e_phoff;
  walk->library = {found.map->l_addr, found.map->l_name,
                   reinterpret_cast<const ElfW(Phdr)*>(segments),  // NOLINT(performance-no-int-to-ptr)
                   is_program ? static_cast<ElfW(Half)>(getauxval(AT_PHNUM)) : found.start->e_phnum};
  return true;
}

// This waits for the first stack, since most small programs never need one.
void set_up_unwinder() {
  unw_accessors_t* const accessors = unwinder.accessors(unwinder.space);
  unwinder.usual_read = accessors->access_mem;
  accessors->access_mem = read_word;
  unwinder.set_library_visitor(unwinder.space, visit_libraries);
  unwinder.set_cache_size(unwinder.space, 1024, 0);
}

}  // namespace

#define MEMSLOPE_TEXT_OF(name) #name
#define MEMSLOPE_FIND(name) reinterpret_cast<decltype(&(name))>(dlsym(library, MEMSLOPE_TEXT_OF(name)))

// Not linked, since it defines backtrace() too. Without it there are only Python's frames.
void load_unwinder(const char* elsewhere) {
  if (unwinder.step != nullptr) {
    library_was_closed = true;  // It may have been, since the last attachment.
    return;
  }
  const OffHeap off_heap;
  FileName path{};
  name_library(process_state, path);
  set_text(path, "libunwind.so.8", std::string_view(path.data()).rfind('/') + 1);
  void* const library =
      dlopen(elsewhere != nullptr ? elsewhere : path.data(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  if (library != nullptr && readlink("/proc/self/exe", program_name.data(), program_name.size() - 1) > 0) {
    unwinder = {MEMSLOPE_FIND(unw_init_local),     MEMSLOPE_FIND(unw_step),
                MEMSLOPE_FIND(unw_get_reg),        MEMSLOPE_FIND(unw_flush_cache),
                MEMSLOPE_FIND(unw_get_accessors),  MEMSLOPE_FIND(unw_set_iterate_phdr_function),
                MEMSLOPE_FIND(unw_set_cache_size), *MEMSLOPE_FIND(unw_local_addr_space)};
  }
  dlerror();
}

// A thread that did not come along may have held the lock of dl_iterate_phdr.
void keep_unwinder_in_child(bool was_idle) {
  if (!was_idle || find_object == nullptr) unwinder.begin = nullptr;
}

void add_native_frames(Stack& stack) {
  static constinit unw_context_t context{};  // not on the stack, which may be a small one
  static constinit unw_cursor_t cursor{};
  if (unwinder.begin == nullptr) return;
  if (unwinder.usual_read == nullptr) set_up_unwinder();
  if (library_was_closed.exchange(false)) unwinder.flush(unwinder.space, 0, 0);
  Walk state{};
  walk = &state;
  getcontext(&context);
  bool goes_on = unwinder.begin(&cursor, &context) == 0;
  for (int frames = 0; goes_on && frames < most_frames; ++frames) {
    unw_word_t next = 0;
    unwinder.read_register(&cursor, UNW_REG_IP, &next);
    const std::uintptr_t call = next - 1;
    if (!find_library(call) || is_in_interpreter_loop(call)) break;
    const dl_phdr_info& library = state.library;
    if (!holds(library, address_of(process_state)))
      stack.add(call - library.dlpi_addr,
                {*library.dlpi_name != '\0' ? library.dlpi_name : program_name.data()});
    goes_on = unwinder.step(&cursor) > 0;
  }
  walk = nullptr;
}

}  // namespace memslope::probe

using namespace memslope::probe;

// Another library may come to lie where the unwinder remembers this one.
extern "C" MEMSLOPE_EXPORT int dlclose(void* library) noexcept {
  static constinit Next<int(void*)> next("dlclose");
  const ClosingLibrary closing;
  const int status = next.get()(library);
  library_was_closed = true;
  return status;
}
