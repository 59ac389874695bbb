// Keeps mimalloc from calling the loader for its thread-local variables, as a build that was not meant to
// replace malloc does. Once a program has opened enough libraries, as `import torch` does, the loader calls
// malloc in turn, and the two recurse until the stack ends. A preloaded library's variables lie at a fixed
// place in every thread.
#include <link.h>
#include <mimalloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <span>

namespace {

constinit thread_local char landmark __attribute__((tls_model("initial-exec"))) = 0;
constinit std::uintptr_t distance_from_landmark = 0;

struct Variable {
  std::uintptr_t library;
  std::uintptr_t offset;
};

std::uintptr_t address_in_this_thread(const Variable* variable) {
  return reinterpret_cast<std::uintptr_t>(&landmark) + distance_from_landmark + variable->offset;
}

template <typename Type>
Type* at(std::uintptr_t address) {
  return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::uintptr_t entry_of(const link_map& library, ElfW(Sxword) tag) {
  const ElfW(Dyn)* entry = library.l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

void redirect_in(const link_map& library, ElfW(Sxword) table, ElfW(Sxword) size) {
  const auto* const symbols = at<const ElfW(Sym)>(entry_of(library, DT_SYMTAB));
  const auto* const names = at<const char>(entry_of(library, DT_STRTAB));
  for (const ElfW(Rela) & relocation : std::span(at<const ElfW(Rela)>(entry_of(library, table)),
                                                 entry_of(library, size) / sizeof(ElfW(Rela)))) {
    if (std::strcmp(names + symbols[ELF64_R_SYM(relocation.r_info)].st_name, "__tls_get_addr") != 0) continue;
    const std::uintptr_t place = library.l_addr + relocation.r_offset;
    if (mprotect(at<void>(place - place % getpagesize()), 1, PROT_READ | PROT_WRITE) == 0)
      *at<decltype(&address_in_this_thread)>(place) = address_in_this_thread;
  }
}

int redirect_if_mimalloc(dl_phdr_info* each, std::size_t, void* mimalloc) {
  const link_map& library = *static_cast<const link_map*>(mimalloc);
  if (each->dlpi_addr != library.l_addr || each->dlpi_tls_data == nullptr) return 0;
  distance_from_landmark =
      reinterpret_cast<std::uintptr_t>(each->dlpi_tls_data) - reinterpret_cast<std::uintptr_t>(&landmark);
  redirect_in(library, DT_JMPREL, DT_PLTRELSZ);
  redirect_in(library, DT_RELA, DT_RELASZ);
  return 1;
}

__attribute__((constructor)) void redirect() {
  Dl_info unused{};
  void* mimalloc = nullptr;
  if (dladdr1(reinterpret_cast<void*>(mi_malloc), &unused, &mimalloc, RTLD_DL_LINKMAP) != 0)
    dl_iterate_phdr(redirect_if_mimalloc, mimalloc);
}

}  // namespace
