#include "probe/got.h"

#include <link.h>
#include <sched.h>

#include "probe/elf_image.h"
#include "probe/lookup.h"
#include "probe/stack.h"

// NOLINTBEGIN(performance-no-int-to-ptr): ELF's tables hold addresses as numbers
namespace memslope::probe {
namespace {

#ifdef __x86_64__
enum Relocation : unsigned { call = R_X86_64_JUMP_SLOT, address = R_X86_64_GLOB_DAT, data = R_X86_64_64 };
#else
enum Relocation : unsigned {
  call = R_AARCH64_JUMP_SLOT,
  address = R_AARCH64_GLOB_DAT,
  data = R_AARCH64_ABS64
};
#endif

struct OwnMemory {
  template <typename Value>
  static Value at(std::uintptr_t address) {
    return *reinterpret_cast<const Value*>(address);
  }
};
using Image = ElfImage<OwnMemory>;

struct Hook {
  const char* name;
  std::uintptr_t ours;
  std::uintptr_t original;  // zero for a hook that finds its own, in whichever library has one
};

struct Patch {
  std::uintptr_t slot;
  std::uintptr_t before;
  std::uintptr_t ours;
  bool is_read_only;
};

constinit OwnMemory own_memory_reader;
MEMSLOPE_TABLE constinit std::array<Hook, 256> hooks{};
constinit std::size_t hook_count = 0;
MEMSLOPE_TABLE constinit std::array<Patch, 65536> patches{};
constinit std::size_t patch_count = 0;
constinit std::atomic<int> libraries_closing;
constinit std::atomic<bool> is_removing;

const char* text_at(std::uintptr_t address) { return reinterpret_cast<const char*>(address); }

std::atomic<std::uintptr_t>& slot_at(std::uintptr_t address) {
  return *reinterpret_cast<std::atomic<std::uintptr_t>*>(address);
}

// Writes to slots, also to those that the loader has made read-only (RELRO).
class SlotWriter {
 public:
  SlotWriter() = default;
  SlotWriter(const SlotWriter&) = delete;
  SlotWriter& operator=(const SlotWriter&) = delete;
  ~SlotWriter() { protect(); }

  void replace(const Patch& patch, std::uintptr_t from, std::uintptr_t to) {
    const std::uintptr_t page = patch.slot / getpagesize() * getpagesize();
    if (patch.is_read_only && page != open_page_) {
      protect();
      if (mprotect(reinterpret_cast<void*>(page), 1, PROT_READ | PROT_WRITE) != 0) return;
      open_page_ = page;
    }
    slot_at(patch.slot).compare_exchange_strong(from, to);
  }

 private:
  void protect() {
    if (open_page_ != 0) mprotect(reinterpret_cast<void*>(open_page_), 1, PROT_READ);
    open_page_ = 0;
  }

  std::uintptr_t open_page_ = 0;
};

bool is_operator(std::string_view name) { return name.starts_with("_Zn") || name.starts_with("_Zd"); }

// A hook may stand in only for the function that it forwards to, since blocks from before will be passed to
// it. So operator new and delete are hooked only where they are malloc's own. Any others call malloc, or have
// a heap that is not counted.
void choose_hooks() {
  Dl_info library{};
  link_map* probe = nullptr;
  dladdr1(process_state, &library, reinterpret_cast<void**>(&probe), RTLD_DL_LINKMAP);
  const Image image(own_memory_reader, probe->l_addr, address_of(probe->l_ld));
  const void* const allocator = next_definition("malloc");
  const bool hooks_operators = std::ranges::all_of(std::array{"_Znwm", "_ZdlPv"}, [=](const char* name) {
    return in_one_library(next_definition(name), allocator);
  });
  image.for_each_export([&](const Elf64_Sym& symbol) {
    const std::string_view name = text_at(image.name_of(symbol));
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || name.starts_with("memslope_")) return;
    const bool finds_its_own = name.starts_with("cuda") || name.starts_with("_ZN3c10");
    const void* const original = next_definition(text_at(image.name_of(symbol)));
    if (is_in_program(original) || (original == nullptr && !finds_its_own)) return;
    if (is_operator(name) && !(hooks_operators && in_one_library(original, allocator))) return;
    hooks[hook_count++] = {text_at(image.name_of(symbol)), image.place_of(symbol),
                           finds_its_own ? 0 : address_of(original)};
  });
  std::ranges::sort(std::span(hooks).first(hook_count), [](const Hook& left, const Hook& right) {
    return std::strcmp(left.name, right.name) < 0;
  });
}

const Hook* hook_named(const char* name) {
  const auto all = std::span(hooks).first(hook_count);
  const auto found =
      std::ranges::partition_point(all, [=](const Hook& hook) { return std::strcmp(hook.name, name) < 0; });
  return found != all.end() && std::strcmp(found->name, name) == 0 ? &*found : nullptr;
}

Range segment_at(const dl_phdr_info& library, unsigned type, unsigned flags, std::uintptr_t address = 0) {
  for (const ElfW(Phdr) & segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    const std::uintptr_t begin = library.dlpi_addr + segment.p_vaddr;
    const Range range{begin, begin + segment.p_memsz};
    if (segment.p_type == type && (segment.p_flags & flags) == flags &&
        (address == 0 || range.contains(address)))
      return range;
  }
  return {};
}

void for_each_relocation(const Image& image, auto visit) {
  const auto table = [&](std::int64_t start, std::int64_t size) {
    return std::span(reinterpret_cast<const Elf64_Rela*>(image.address_of(start)),
                     image.value_of(size) / sizeof(Elf64_Rela));
  };
  // The relative ones come first, and name no symbol.
  std::ranges::for_each(table(DT_RELA, DT_RELASZ).subspan(image.value_of(DT_RELACOUNT)), visit);
  std::ranges::for_each(table(DT_JMPREL, DT_PLTRELSZ), visit);
}

// A slot that is not bound yet will be bound like the library's others. One that is bound to another function
// shows a library with its own allocator, as under RTLD_DEEPBIND, whose unbound slots are then left alone.
void patch_library(const dl_phdr_info& library, const dl_phdr_info& program) {
  const Image image(own_memory_reader, library.dlpi_addr, segment_at(library, PT_DYNAMIC, 0).begin);
  const Range relro = segment_at(library, PT_GNU_RELRO, 0);
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  const Range read_only{relro.begin / page * page, relro.end / page * page};
  bool binds_elsewhere = false;
  bool has_unbound = false;
  SlotWriter writer;
  const auto patch = [&](const Elf64_Rela& relocation, bool with_unbound) {
    const auto type = ELF64_R_TYPE(relocation.r_info);
    if ((type != call && type != address && type != data) || relocation.r_addend != 0) return;
    const Elf64_Sym symbol = image.symbol(ELF64_R_SYM(relocation.r_info));
    const Hook* const hook = hook_named(text_at(image.name_of(symbol)));
    const std::uintptr_t slot = library.dlpi_addr + relocation.r_offset;
    if (hook == nullptr || slot % sizeof(slot) != 0 || segment_at(library, PT_LOAD, PF_W, slot).size() == 0)
      return;
    const std::uintptr_t value = slot_at(slot);
    if (value == 0 || value == hook->ours) return;
    const bool is_defined_here = symbol.st_shndx != SHN_UNDEF;
    const bool is_unbound = type == call && segment_at(library, PT_LOAD, PF_X, value).size() > 0 &&
                            !(is_defined_here && value == image.place_of(symbol));
    has_unbound |= is_unbound;
    // Where a program takes a function's address, that is of its own stub, which goes through its own slot.
    const bool is_programs_stub = !is_unbound && segment_at(program, PT_LOAD, PF_X, value).size() > 0;
    if (is_programs_stub || patch_count == patches.size()) return;
    if (hook->original != 0 && value != hook->original) {
      binds_elsewhere |= !is_unbound;
      if (!is_unbound || !with_unbound) return;
    }
    writer.replace(patches[patch_count++] = {slot, value, hook->ours, read_only.contains(slot)}, value,
                   hook->ours);
  };
  for_each_relocation(image, [&](const Elf64_Rela& each) { patch(each, false); });
  if (has_unbound && !binds_elsewhere)
    for_each_relocation(image, [&](const Elf64_Rela& each) { patch(each, true); });
}

std::uint64_t libraries_ever_loaded() {
  std::uint64_t count = 0;
  const auto visit = [](dl_phdr_info* library, std::size_t, void* result) {
    *static_cast<std::uint64_t*>(result) = library->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(visit, &count);
  return count;
}

}  // namespace

// A library is listed before it is relocated. dladdr() waits for the dlopen() that is under way, so all that
// were listed before that call are whole.
void install_hooks() {
  if (hook_count == 0) choose_hooks();
  struct Pass {
    std::uint64_t loaded;
    dl_phdr_info program;
  } pass{};
  const auto visit = [](dl_phdr_info* library, std::size_t, void* opaque) {
    auto& [loaded, program] = *static_cast<Pass*>(opaque);
    if (library->dlpi_adds != loaded) return 1;
    if (program.dlpi_phdr == nullptr) program = *library;
    if (!std::string_view(library->dlpi_name).starts_with(late_unwinder_folder))
      patch_library(*library, program);
    return 0;
  };
  constexpr int attempts = 100;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    pass = {libraries_ever_loaded()};
    Dl_info unused{};
    dladdr(process_state, &unused);
    if (dl_iterate_phdr(visit, &pass) == 0) return;
  }
}

// A library may have been closed since it was patched, so a slot counts only if it still holds the hook.
bool remove_hooks() {
  is_removing = true;
  const bool is_safe = libraries_closing <= 0;
  {
    CarefulReader reader;
    SlotWriter writer;
    while (is_safe && patch_count > 0) {
      const Patch& patch = patches[patch_count - 1];
      if (reader.at(patch.slot) == patch.ours) writer.replace(patch, patch.ours, patch.before);
      --patch_count;
    }
  }
  is_removing = false;
  return is_safe;
}

ClosingLibrary::ClosingLibrary() {
  ++libraries_closing;
  while (is_removing) sched_yield();
}

ClosingLibrary::~ClosingLibrary() { --libraries_closing; }

void forget_other_threads_in_got() {
  libraries_closing = 0;
  is_removing = false;
}

}  // namespace memslope::probe
// NOLINTEND(performance-no-int-to-ptr)
