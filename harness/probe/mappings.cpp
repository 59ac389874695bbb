// Notes where private memory lies that did not come from malloc. The supervisor asks how much is resident.
#include <link.h>
#include <sys/mman.h>

#include <cstdarg>
#include <cstdio>
#include <string_view>

#include "probe/heap.h"
#include "probe/unseen.h"

namespace memslope::probe {
namespace {

constinit std::array<Range, 4> allocator_code{};
constinit std::atomic<std::size_t> allocator_libraries;

constinit Next<decltype(mmap)> next_mmap("mmap");
constinit Next<decltype(munmap)> next_munmap("munmap");

__attribute__((constructor)) void find_originals() {
  next_mmap.get();
  next_munmap.get();
}

std::uintptr_t page_size() { return static_cast<std::uintptr_t>(getpagesize()); }

Range pages_at(const void* start, std::size_t size) {
  return whole_pages(address_of(start), size + page_size() - 1);
}

template <typename Visit>
void for_each_segment(Visit visit) {
  const auto visit_library = [](dl_phdr_info* library, std::size_t, void* visitor) {
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const std::uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD)
        (*static_cast<Visit*>(visitor))(Range{begin, begin + segment.p_memsz}, segment);
    }
    return 0;
  };
  dl_iterate_phdr(visit_library, &visit);
}

bool is_allocator(const void* caller) {
  return std::ranges::any_of(allocator_code, [=](Range code) { return code.contains(address_of(caller)); });
}

void* map(const void* caller, void* where, std::size_t size, int protection, int flags, int file,
          off_t offset) {
  // dlsym could allocate, and this is inside malloc.
  if (is_allocator_calling()) return map_unseen(where, size, protection, flags, file, offset);
  resolve_allocator();
  void* const start = next_mmap.get()(where, size, protection, flags, file, offset);
  if (start == MAP_FAILED) return start;
  const bool counts = (flags & MAP_TYPE) == MAP_PRIVATE && !is_allocator(caller);
  change_mappings({pages_at(start, size), counts});
  if (protection == PROT_NONE) return start;  // it only reserves addresses
  if ((flags & MAP_TYPE) != MAP_PRIVATE) return offer_for_sampling(start, size, Memory::shared);
  return counts && (flags & MAP_ANONYMOUS) != 0 ? offer_for_sampling(start, size, Memory::mapped) : start;
}

// It asks about one page in every few MiB, so that a large process is not held up.
void add_long_untouched_parts(Range mapping) {
  const std::uintptr_t step = std::max(large_sample / 8, mapping.size() / 4096 / page_size() * page_size());
  std::uintptr_t from = mapping.begin;
  for (std::uintptr_t at = from; from < mapping.end; at += step) {
    unsigned char state = 1;
    if (at < mapping.end)
      mincore(reinterpret_cast<void*>(at), 1, &state);  // NOLINT(performance-no-int-to-ptr)
    if (state % 2 == 0) continue;
    if (at - from > large_sample) add_mapping({from, at - step});
    from = at + step;
  }
}

}  // namespace

Range whole_pages(std::uintptr_t begin, std::size_t size) {
  const std::uintptr_t mask = ~(page_size() - 1);
  return {(begin + page_size() - 1) & mask, (begin + size) & mask};
}

void ignore_mappings_from(const void* function) {
  for_each_segment([=](Range range, const ElfW(Phdr) &) {
    if (!range.contains(address_of(function)) || is_allocator(function)) return;
    if (const std::size_t index = allocator_libraries++; index < allocator_code.size())
      allocator_code[index] = range;
  });
}

// A large static array that is slowly filled is the program's memory, not the allocator's.
void add_static_data() {
  const void* const allocator = next_definition("malloc");
  for_each_segment([=](Range range, const ElfW(Phdr) & segment) {
    if ((segment.p_flags & PF_W) == 0 || segment.p_memsz - segment.p_filesz < large_block) return;
    const auto* const data = reinterpret_cast<const void*>(range.begin);  // NOLINT(performance-no-int-to-ptr)
    if (in_one_library(data, allocator) || in_one_library(data, allocator_code.data())) return;
    add_mapping(whole_pages(range.begin, segment.p_memsz));
  });
}

// A library's pool, such as Arrow's, is reserved once and filled later. Without this, what a running process
// puts there would seem to be freed memory. Only glibc's own heaps can be told from such a pool.
void add_earlier_reserves() {
  constexpr std::uintptr_t glibcs_heap = std::uintptr_t{64} << 20U;
  FILE* const maps = next.is_glibc ? std::fopen("/proc/self/maps", "re") : nullptr;
  if (maps == nullptr) return;
  for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), maps) != nullptr;) {
    char* rest = nullptr;
    Range mapping{std::strtoull(line.data(), &rest, 16)};
    mapping.end = std::strtoull(rest + 1, &rest, 16);
    const std::string_view words = rest;
    const bool is_anonymous =
        words.starts_with(" rw-p 00000000 00:00 0 ") &&
        (words.find('[') == std::string_view::npos || words.find("[anon:") != std::string_view::npos);
    const bool is_heap = mapping.begin % glibcs_heap == 0 && mapping.size() <= glibcs_heap;
    if (is_anonymous && !is_heap && mapping.size() > large_sample) add_long_untouched_parts(mapping);
  }
  std::fclose(maps);
}

}  // namespace memslope::probe

using namespace memslope::probe;

extern "C" {

MEMSLOPE_EXPORT void* mmap(void* where, std::size_t size, int protection, int flags, int file,
                           off_t offset) noexcept {
  return map(__builtin_return_address(0), where, size, protection, flags, file, offset);
}

MEMSLOPE_EXPORT void* mmap64(void* where, std::size_t size, int protection, int flags, int file,
                             off64_t offset) noexcept {
  return map(__builtin_return_address(0), where, size, protection, flags, file, offset);
}

MEMSLOPE_EXPORT int munmap(void* start, std::size_t size) noexcept {
  // First, since another thread may map the same addresses the moment they are free.
  remove_mapping(pages_at(start, size));
  withdraw_from_sampling(start);
  return is_allocator_calling() ? unmap_unseen(start, size) : next_munmap.get()(start, size);
}

MEMSLOPE_EXPORT void* mremap(void* start, std::size_t old_size, std::size_t size, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* const target = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  const bool noted = is_noted_mapping(start);
  if (noted) remove_mapping(pages_at(start, old_size));
  withdraw_from_sampling(start);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* const moved = reinterpret_cast<void*>(syscall(SYS_mremap, start, old_size, size, flags, target));
  if (noted) add_mapping(moved != MAP_FAILED ? pages_at(moved, size) : pages_at(start, old_size));
  return noted && moved != MAP_FAILED ? offer_for_sampling(moved, size, Memory::mapped) : moved;
}

}  // extern "C"
