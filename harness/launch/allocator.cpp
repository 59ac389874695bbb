#include "launch/allocator.h"

#include "base/error.h"
#include "record/allocators.h"

namespace memslope {
namespace {

bool present(const Path& path) {
  std::error_code ignored;
  return exists(path, ignored);
}

// Returns an allocator's library from lib/memslope, where the build links those that it found. If there is
// none, it returns the system's library, or an empty path.
Path library_of(const KnownAllocator& known) {
  if (const Path own = installation() / "lib/memslope" / known.own_file; present(own)) return canonical(own);
  for (const Path folder :
       {"/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64"}) {
    if (present(folder / known.system_file)) return folder / known.system_file;
  }
  return {};
}

Allocator locate(const KnownAllocator& known) {
  Allocator allocator{.name = std::string(known.name)};
  if (known.family != glibc_family) {
    allocator.library = library_of(known);
    if (allocator.library.empty()) allocator.missing = {Obstacle::Kind::allocator_not_installed};
  } else if (!known.own_file.empty()) {
    allocator.glibc_folder = installation() / "lib/memslope" / known.own_file;
    if (!present(allocator.glibc_folder)) allocator.missing = {Obstacle::Kind::glibc_not_set_up};
  }
  return allocator;
}

bool same_file(const Path& left, const Path& right) {
  std::error_code ignored;
  return left.filename() == right.filename() || equivalent(left, right, ignored);
}

}  // namespace

Allocator find_allocator(const std::string& name) {
  Strings valid;
  for (const KnownAllocator& known : known_allocators) {
    if (known.name == name) return locate(known);
    valid.emplace_back(known.name);
  }
  if (std::error_code ignored; std::filesystem::is_regular_file(name, ignored))
    return {.name = name, .library = std::filesystem::absolute(name)};
  valid.emplace_back("or the path of a shared library");
  throw unknown_name("allocator", name, valid);
}

std::vector<Allocator> find_allocators(const Strings& names) {
  std::vector<Allocator> allocators;
  for (const auto& name : names) {
    if (std::ranges::find(allocators, name, &Allocator::name) == allocators.end())
      allocators.push_back(find_allocator(name));
  }
  return allocators;
}

std::optional<Obstacle> mismatch(const Allocator& wanted, const std::optional<Identity>& found) {
  using Kind = Obstacle::Kind;
  if (wanted.name.empty()) return std::nullopt;
  if (!found) return Obstacle{Kind::probe_not_loaded};
  const std::string family = allocator_family(wanted.name);
  if (found->tensor_from_elsewhere) {
    // Nothing was preloaded, and the cell is reported under the name "builtin".
    if (family == glibc_family) return std::nullopt;
    return Obstacle{Kind::builtin_allocator};
  }
  const bool is_known = has(default_allocators(), family);
  if (is_known ? found->allocator.name != family : !same_file(found->malloc_library, wanted.library))
    return Obstacle{Kind::malloc_not_replaced, found->allocator.name};
  if (found->tensor_from_malloc && found->aligned_malloc_library != found->malloc_library)
    return Obstacle{Kind::memalign_not_replaced, Path(found->aligned_malloc_library).filename()};
  if (!wanted.glibc_folder.empty() && wanted.name != family + "-" + found->glibc)
    return Obstacle{Kind::other_glibc, found->glibc};
  return std::nullopt;
}

}  // namespace memslope
