#include "os/host.h"

#include <gnu/libc-version.h>
#include <sched.h>
#include <sys/utsname.h>

#include "os/cgroup.h"

namespace memslope {
namespace {

// Returns the text of a file between the first `before` and the next `after`, or "" if there is none.
std::string between(const Path& file, std::string_view before, char after) {
  const std::string text = try_read(file).value_or("");
  const auto start = text.find(before);
  if (start == std::string::npos) return "";
  return std::string(trim(split(std::string_view(text).substr(start + before.size()), after).front()));
}

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

std::string from_revision(const std::string& name) {
  return between(installation() / "share/memslope/revision", name + "=", '\n');
}

}  // namespace

std::string host_name() { return system_names().nodename; }

std::string repository_address() { return from_revision("repository"); }

int usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Facts machine_facts() {
  Facts facts = {
      {"glibc", gnu_get_libc_version()},
      {"os", between("/etc/os-release", "PRETTY_NAME=\"", '"')},
      {"kernel", system_names().release},
      {"architecture", system_names().machine},
      {"huge_pages", between("/sys/kernel/mm/transparent_hugepage/enabled", "[", ']')},
      {"cpu", between("/proc/cpuinfo", "model name\t:", '\n')},
      {"cores", std::to_string(usable_cores())},
      {"memory_limit", format_amount(memory_limit())},
      {"commit", from_revision("commit")},
      {"dirty", from_revision("dirty")},
      {"pinned", from_revision("pinned")},
  };
  const std::string driver = between("/proc/driver/nvidia/version", "NVRM version:", '\n');
  for (const auto word : split(driver, ' ')) {
    if (has(word, '.') && !facts.contains("gpu_driver")) facts["gpu_driver"] = word;
  }
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

void add_torch_source(Facts& facts, const Path& folder) {
  const auto entry_in = [](const Path& parent, const char* prefix, const char* suffix) {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
      const std::string name = entry.path().filename();
      if (name.starts_with(prefix) && name.ends_with(suffix)) return entry.path();
    }
    return Path();
  };
  std::string source = "other";
  if (!entry_in(folder / "conda-meta", "libtorch-", ".json").empty()) {
    source = "conda";
  } else if (const Path package = entry_in(folder.parent_path(), "torch-", ".dist-info"); !package.empty()) {
    // pip writes direct_url.json for any package that did not come from an index, such as a source build.
    if (trim(try_read(package / "INSTALLER").value_or("")) == "conda")
      source = "conda";
    else if (!exists(package / "direct_url.json"))
      source = "pip";
  }
  facts["libtorch_source"] = source;
}

void add_loaded(Facts& facts, const Identity& identity) {
  facts["glibc"] = identity.glibc;
  if (identity.c10_library.empty()) return;
  // Zips, wheels, conda packages and source builds all have TorchConfigVersion.cmake in a share/ beside lib/.
  std::error_code ignored;
  const Path prefix = weakly_canonical(Path(identity.c10_library), ignored).parent_path().parent_path();
  const auto version =
      between(prefix / "share/cmake/Torch/TorchConfigVersion.cmake", "set(PACKAGE_VERSION \"", '"');
  if (version.empty()) return;
  facts.try_emplace("libtorch", version);
  add_torch_source(facts, prefix);
}

}  // namespace memslope
