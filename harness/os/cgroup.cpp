#include "os/cgroup.h"

#include <cstdlib>

#include "base/text.h"
#include "base/units.h"
#include "os/procfs.h"

namespace memslope {

namespace {

constexpr double no_limit_in_version_1 = 1e18;

// Returns the number in a file, or `unlimited` if the file is missing or says "max".
double number_from(const Path& file) {
  const std::string text = try_read(file).value_or("");
  return text.find_first_of("0123456789") == 0 ? std::strtod(text.c_str(), nullptr) : unlimited;
}

bool never_overcommits(const Path& root) { return number_from(root / "proc/sys/vm/overcommit_memory") == 2; }

struct Cgroup {
  Path folder;
  bool version_2;

  [[nodiscard]] std::string statistics() const {
    return replace_all(try_read(folder / "memory.stat").value_or(""), " ", ":");
  }

  // In cgroup version 1, the result includes the limits of the parent cgroups, which a container cannot see.
  [[nodiscard]] double limit() const {
    if (version_2) return number_from(folder / "memory.max");
    return std::min(number_from(folder / "memory.limit_in_bytes"),
                    number_in(statistics(), "hierarchical_memory_limit").value_or(unlimited));
  }

  [[nodiscard]] double free() const {
    // Above memory.high the kernel slows a job nearly to a halt.
    const double most = std::min(limit(), number_from(folder / "memory.high"));
    const double charged = number_from(folder / (version_2 ? "memory.current" : "memory.usage_in_bytes"));
    if (most >= no_limit_in_version_1 || charged == unlimited) return most;
    const std::string figures = statistics();
    double reclaimable = 0;
    for (const std::string name : {"inactive_file", "active_file", "slab_reclaimable"})
      reclaimable += number_in(figures, version_2 ? name : "total_" + name).value_or(0);
    return most - charged + reclaimable;
  }
};

// Returns the process's own memory cgroups and all their ancestors.
std::vector<Cgroup> cgroups_of(const Path& root, const std::string& process) {
  std::vector<Cgroup> cgroups;
  const std::string lines = try_read(root / "proc" / process / "cgroup").value_or("");
  for (const auto line : split(lines, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const bool version_2 = fields[1].empty();
    if (!version_2 && !has(split(fields[1], ','), "memory")) continue;
    const Path mount = root / (version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (Path path = Path(fields[2]).relative_path();; path = path.parent_path()) {
      cgroups.push_back({mount / path, version_2});
      if (path.empty()) break;
    }
  }
  return cgroups;
}

}  // namespace

double memory_limit(const Path& root, const std::string& process) {
  double least = number_in(try_read(root / "proc/meminfo").value_or(""), "MemTotal").value_or(unlimited);
  for (const Cgroup& cgroup : cgroups_of(root, process)) least = std::min(least, cgroup.limit());
  return least;
}

double free_memory(const Path& root, const std::string& process) {
  const std::string machine = try_read(root / "proc/meminfo").value_or("");
  const auto figure = [&](const char* name) { return number_in(machine, name).value_or(unlimited); };
  double least = figure("MemAvailable");
  if (never_overcommits(root)) least = std::min(least, figure("CommitLimit") - figure("Committed_AS"));
  for (const Cgroup& cgroup : cgroups_of(root, process)) least = std::min(least, cgroup.free());
  return least;
}

double most_bytes_for_a_copy(const Path& process, const Path& root) {
  const std::string status = try_read(process / "status").value_or("");
  // Without overcommit, a fork is charged at once for every private address, touched or not.
  const Amount bytes = number_in(status, never_overcommits(root) ? "VmData" : "RssAnon");
  return bytes.value_or(number_in(status, "VmRSS").value_or(0));
}

std::optional<double> OomCounter::kills() const {
  return number_in(replace_all(try_read(file).value_or(""), " ", ":"), "oom_kill");
}

OomCounter oom_counter_of(const std::string& process, const Path& root) {
  OomCounter counter;
  for (const Cgroup& cgroup : cgroups_of(root, process)) {
    const Path file = cgroup.folder / (cgroup.version_2 ? "memory.events" : "memory.oom_control");
    if (counter.file.empty() && OomCounter{file}.kills()) counter.file = file;
    counter.limit = std::min(counter.limit, cgroup.limit());
  }
  // The root cgroup has no such file.
  if (counter.file.empty()) counter.file = root / "proc/vmstat";
  if (counter.limit >=
      number_in(try_read(root / "proc/meminfo").value_or(""), "MemTotal").value_or(unlimited))
    counter.limit = unlimited;
  return counter;
}

bool is_killed_as_a_whole(const Path& root) {
  return std::ranges::any_of(cgroups_of(root, "self"), [](const Cgroup& cgroup) {
    return number_from(cgroup.folder / "memory.oom.group") == 1;
  });
}

}  // namespace memslope
