#include "helpers/attach/target.h"

#include <fcntl.h>
#include <pthread.h>

#include <sstream>

#include "base/text.h"
#include "os/procfs.h"
#include "probe/elf_image.h"

namespace memslope::attach {
namespace {

struct Mapping {
  probe::Range range;
  std::uintptr_t offset = 0;
  std::string permissions;
  std::string path;
};

std::vector<Mapping> mappings_of(pid_t process) {
  std::vector<Mapping> mappings;
  std::istringstream maps(try_read(living_folder(process) / "maps").value_or(""));
  for (std::string line; std::getline(maps, line);) {
    Mapping& each = mappings.emplace_back();
    std::istringstream fields(line);
    std::string skipped;
    fields >> std::hex >> each.range.begin;
    fields.ignore() >> each.range.end >> each.permissions >> each.offset >> skipped >> skipped >> std::ws;
    std::getline(fields, each.path);
  }
  return mappings;
}

bool is_glibcs(std::string_view name) {
  return std::ranges::any_of(std::array{"libc.so", "libc-", "ld-", "libpthread", "libdl", "librt"},
                             [=](const char* start) { return name.starts_with(start); });
}

}  // namespace

void refuse_for_permission(pid_t process) {
  const std::string status = try_read(proc_folder(process) / "status").value_or("");
  if (const double tracer = number_in(status, "TracerPid").value_or(0); tracer > 0) {
    throw Refusal(
        "A debugger or profiler (pid " + std::to_string(static_cast<pid_t>(tracer)) + ") is tracing it.",
        true);
  }
  const std::string scope(trim(try_read("/proc/sys/kernel/yama/ptrace_scope").value_or("0")));
  const std::string inside = " Or put `with memslope.watch():` into the program, which needs no such right.";
  if (scope == "3") throw Refusal("This kernel forbids ptrace (kernel.yama.ptrace_scope is 3)." + inside);
  throw Refusal(
      "The kernel does not let this user trace it" +
      (scope != "0" ? " (kernel.yama.ptrace_scope is " + scope + ")" : "") +
      ". Run the same command with sudo; in a container, from the host or with --cap-add SYS_PTRACE." +
      inside);
}

Target::Target(pid_t process)
    : process_(process), memory_(open((living_folder(process) / "mem").c_str(), O_RDWR | O_CLOEXEC)) {
  if (!memory_) refuse_for_permission(process);
  const std::vector<Mapping> mappings = mappings_of(process);
  const Mapping* first = nullptr;
  for (const Mapping& mapping : mappings) {
    if (mapping.offset == 0 && mapping.path.starts_with('/')) first = &mapping;
    // Reading a device's mapping could disturb it, so only files with code are looked at.
    if (mapping.permissions != "r-xp" || first == nullptr || first->path != mapping.path) continue;
    const auto header = at<Elf64_Ehdr>(first->range.begin);
    if (!std::string_view(reinterpret_cast<const char*>(header.e_ident), SELFMAG).starts_with(ELFMAG) ||
        header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64)
      continue;
    Object object{Path(mapping.path).filename(), header.e_type == ET_DYN ? first->range.begin : 0};
    for (std::size_t index = 0; index < header.e_phnum; ++index) {
      const auto segment = at<Elf64_Phdr>(first->range.begin + header.e_phoff + index * sizeof(Elf64_Phdr));
      const std::uintptr_t begin = object.bias + segment.p_vaddr;
      if (segment.p_type == PT_INTERP) object.is_program = true;
      if (segment.p_type == PT_DYNAMIC) object.dynamic = begin;
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && mapping.range.contains(begin))
        object.code = {begin, begin + segment.p_memsz};
    }
    if (object.code.size() > 0) objects_.push_back(object);
  }
  loader_state_ = find_in_glibc("_rtld_global");
}

bool Target::write(std::uintptr_t address, std::span<const char> bytes) const {
  return pwrite(memory_.get(), bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes);
}

probe::Range Target::find_in(const Object& object, std::string_view symbol) const {
  const probe::ElfImage image(*this, object.bias, object.dynamic);
  const auto found = image.find(symbol);
  return found ? probe::Range{image.place_of(*found), image.place_of(*found) + found->st_size}
               : probe::Range();
}

probe::Range Target::find(std::string_view symbol, std::string_view library) const {
  for (const Object& object : objects_) {
    if (!object.is_program && !object.name.starts_with(library)) continue;
    if (const probe::Range found = find_in(object, symbol); found.begin != 0) return found;
  }
  return {};
}

probe::Range Target::find_in_glibc(std::string_view symbol) const {
  for (const Object& object : objects_) {
    if (!is_glibcs(object.name) || object.name.starts_with("ld-musl")) continue;
    if (const probe::Range found = find_in(object, symbol); found.begin != 0) return found;
  }
  return {};
}

// glibc's libraries come first, since they are never unloaded.
std::uintptr_t Target::room_for_code(std::size_t size) const {
  constexpr std::uintptr_t alignment = 16;
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  for (const bool only_glibc : {true, false}) {
    for (const Object& object : objects_) {
      const std::uintptr_t start = (object.code.end + alignment - 1) / alignment * alignment;
      if ((is_glibcs(object.name) || !only_glibc) &&
          (object.code.end - 1) / page == (start + size - 1) / page)
        return start;
    }
  }
  throw Refusal("None of its libraries has room for the few instructions that load memslope's own.");
}

const Target::Object* Target::object_at(std::uintptr_t address) const {
  const auto found =
      std::ranges::find_if(objects_, [=](const Object& each) { return each.code.contains(address); });
  return found != objects_.end() ? &*found : nullptr;
}

bool Target::is_in_allocator(std::uintptr_t address) const {
  const Object* const object = object_at(address);
  return object != nullptr && !is_glibcs(object->name) &&
         (find_in(*object, "malloc").begin != 0 || find_in(*object, "mi_malloc").begin != 0);
}

// Code that is in no object may be the vDSO, which an allocator calls, or an earlier stub.
bool Target::may_hold_locks(std::uintptr_t address) const {
  const Object* const object = object_at(address);
  return object == nullptr || is_glibcs(object->name) || object->name.starts_with("memfd:") ||
         object->name.starts_with("libmemslope") || is_in_allocator(address);
}

// The loader's locks are the only recursive mutexes in its state, whatever glibc's version.
bool Target::is_loader_busy() const {
  std::vector<int> words(loader_state_.size() / sizeof(int));
  if (pread(memory_.get(), words.data(), std::span(words).size_bytes(),
            static_cast<off_t>(loader_state_.begin)) < 0)
    return true;
  enum Field { count = 1, owner, users, kind };
  for (std::size_t at = 0; at + kind < words.size(); at += 2) {
    if (words[at + count] > 0 && words[at + count] < 256 && words[at + owner] > 0 && words[at + users] == 1 &&
        words[at + kind] == PTHREAD_MUTEX_RECURSIVE)
      return true;
  }
  return false;
}

bool Target::is_roomy_stack(std::uintptr_t pointer, std::uintptr_t thread_descriptor) const {
  constexpr std::uintptr_t room = 65536;
  return std::ranges::any_of(mappings_of(process_), [=](const Mapping& mapping) {
    return mapping.range.contains(pointer) &&
           (mapping.path == "[stack]" ||
            (mapping.range.contains(thread_descriptor) && pointer - mapping.range.begin > room));
  });
}

}  // namespace memslope::attach
