#include "measure/machine.h"

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <pwd.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cctype>
#include <cstdlib>

#include "measure/measure.h"

namespace memslope {
namespace {

// What stands between two marks in a file, at their first place.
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

std::string replace_word(std::string text, const std::string& word, const std::string& stand_in) {
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (auto at = text.find(word); !word.empty() && at != std::string::npos; at = text.find(word, at + 1)) {
    if (in_word(at - 1) || in_word(at + word.size())) continue;
    text.replace(at, word.size(), stand_in);
    at += stand_in.size() - 1;
  }
  return text;
}

}  // namespace

double memory_limit_under(const Path& root) {
  double limit =
      figure(parse_figures(try_read(root / "proc/meminfo").value_or("")), "MemTotal").value_or(unlimited);
  const std::string groups = try_read(root / "proc/self/cgroup").value_or("");
  for (const auto line : split(groups, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const bool version_2 = fields[1].empty();
    if (!version_2 && !has(split(fields[1], ','), "memory")) continue;
    const Path mount = root / (version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (Path group = Path(fields[2]).relative_path();; group = group.parent_path()) {
      const auto text = try_read(mount / group / (version_2 ? "memory.max" : "memory.limit_in_bytes"));
      if (const double bytes = text ? std::strtod(text->c_str(), nullptr) : 0; bytes > 0)
        limit = std::min(limit, bytes);
      if (group.empty()) break;
    }
  }
  return limit;
}

double memory_limit() { return memory_limit_under("/"); }

int usable_cores() {
  cpu_set_t cores{};
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Facts machine_facts() {
  const Path revision = installation() / "share/memslope/revision";
  Facts facts = {
      {"glibc", gnu_get_libc_version()},
      {"os", between("/etc/os-release", "PRETTY_NAME=\"", '"')},
      {"kernel", system_names().release},
      {"architecture", system_names().machine},
      {"huge_pages", between("/sys/kernel/mm/transparent_hugepage/enabled", "[", ']')},
      {"cpu", between("/proc/cpuinfo", "model name\t:", '\n')},
      {"cores", std::to_string(usable_cores())},
      {"memory_limit", format_amount(memory_limit())},
      {"commit", between(revision, "commit=", '\n')},
      {"dirty", between(revision, "dirty=", '\n')},
      {"pinned", between(revision, "pinned=", '\n')},
  };
  const std::string driver = between("/proc/driver/nvidia/version", "NVRM version:", '\n');
  for (const auto word : split(driver, ' ')) {
    if (has(word, '.') && !facts.contains("gpu_driver")) facts["gpu_driver"] = word;
  }
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

void add_loaded(Facts& facts, const Identity& identity) {
  facts["glibc"] = identity.glibc;
  if (identity.c10_library.empty()) return;
  // Zips, wheels, conda packages and source builds all have this file beside their lib/.
  std::error_code ignored;
  const Path prefix = weakly_canonical(identity.c10_library, ignored).parent_path().parent_path();
  const auto version =
      between(prefix / "share/cmake/Torch/TorchConfigVersion.cmake", "set(PACKAGE_VERSION \"", '"');
  if (!version.empty()) facts["libtorch"] = version;
}

Facts tunables_in(const Facts& variables) {
  const Words prefixes = {"malloc_",
                          "glibc_tunables",
                          "mimalloc_",
                          "tcmalloc_",
                          "onednn_",
                          "dnnl_",
                          "lru_cache_capacity",
                          "mkl_",
                          "omp_",
                          "kmp_",
                          "gomp_",
                          "thp_mem_alloc_enable",
                          "pytorch_",
                          "pythonmalloc",
                          "ld_preload",
                          "torch_",
                          "cuda_",
                          "cublas",
                          "cudnn_"};
  Facts tunables;
  for (const auto& variable : variables) {
    const std::string name = lowercase(variable.first);
    if (std::ranges::any_of(prefixes, [&](const auto& prefix) { return name.starts_with(prefix); }))
      tunables.insert(variable);
  }
  return tunables;
}

std::string anonymised(std::string text) {
  const passwd* user = getpwuid(getuid());
  for (const char* home :
       {static_cast<const char*>(std::getenv("HOME")), user != nullptr ? user->pw_dir : ""}) {
    if (home != nullptr && std::string_view(home).size() > 1) text = replace_word(text, home, "~");
  }
  // "root" names nobody, and is a common word.
  if (user != nullptr && user->pw_uid != 0) text = replace_word(text, user->pw_name, "USER");
  const std::string host = system_names().nodename;
  return replace_word(replace_word(text, host, "HOST"), host.substr(0, host.find('.')), "HOST");
}

Facts anonymised(Facts facts) {
  for (auto& [name, value] : facts) value = anonymised(value);
  return facts;
}

void anonymise(Cell& cell) {
  for (std::string* text : {&cell.reason, &cell.output, &cell.command}) *text = anonymised(*text);
  for (std::string& note : cell.notes) note = anonymised(note);
  if (has(cell.allocator, '/')) {
    cell.id = replace_all(cell.id, cell.allocator, anonymised(cell.allocator));
    cell.allocator = anonymised(cell.allocator);
  }
  cell.variables = anonymised(cell.variables);
}

}  // namespace memslope
