#include "os/procfs.h"

#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <ctime>
#include <memory>

#include "base/units.h"

namespace memslope {
namespace {

// Returns the numbered entries of a folder in /proc, which are processes, threads or descriptors.
std::optional<std::vector<int>> numbers_in(const Path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return std::nullopt;
  std::vector<int> numbers;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    int number = 0;
    if (std::from_chars(name.begin(), name.end(), number).ec == std::errc()) numbers.push_back(number);
  }
  return numbers;
}

std::vector<pid_t> children_by_scanning(pid_t parent) {
  std::vector<pid_t> children;
  for (const pid_t process : numbers_in("/proc").value_or(std::vector<int>())) {
    if (number_in(try_read(proc_folder(process) / "status").value_or(""), "PPid") == parent)
      children.push_back(process);
  }
  return children;
}

std::vector<pid_t> children_of(pid_t parent) {
  static const bool kernel_lists_children = try_read("/proc/thread-self/children").has_value();
  if (!kernel_lists_children) return children_by_scanning(parent);
  std::vector<pid_t> children;
  const Path threads = proc_folder(parent) / "task";
  for (const int thread : threads_of(parent)) {
    const std::string list = try_read(threads / std::to_string(thread) / "children").value_or("");
    for (const auto number : split(trim(list), ' ')) {
      if (!number.empty()) children.push_back(std::stoi(std::string(number)));
    }
  }
  return children;
}

}  // namespace

Amount number_in(std::string_view text, std::string_view name) {
  for (auto at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const auto rest = text.substr(at + name.size());
    if ((at > 0 && text[at - 1] != '\n') || !rest.starts_with(':')) continue;
    const auto value = trim(rest.substr(0, rest.find('\n')).substr(1));
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
    const std::string_view unit(end, value.end());
    if (error != std::errc() || (!unit.empty() && unit != " kB")) break;
    return static_cast<double>(number) * (unit.empty() ? 1 : 1024);
  }
  return std::nullopt;
}

double anonymous_memory() {
  const std::string machine = try_read("/proc/meminfo").value_or("");
  // AnonPages and Shmem will not do, because gVisor counts shared memory in both.
  return number_in(machine, "Active(anon)").value_or(0) + number_in(machine, "Inactive(anon)").value_or(0);
}

Strings stat_fields(const Path& folder) {
  const std::string stat = try_read(folder / "stat").value_or("");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  return {fields.begin(), fields.end()};
}

Path proc_folder(pid_t process) { return Path("/proc") / std::to_string(process); }

bool has_memory(const Path& folder) { return !try_read(folder / "statm").value_or("0").starts_with('0'); }

bool has_exited(pid_t process) {
  const Strings fields = stat_fields(proc_folder(process));
  return fields.size() <= 1 || fields[1] == "Z" || fields[1] == "X";
}

Path living_folder(pid_t process) {
  Path folder = proc_folder(process);
  if (has_memory(folder)) return folder;
  for (const int thread : threads_of(process)) {
    if (Path own = folder / "task" / std::to_string(thread); has_memory(own)) return own;
  }
  return folder;
}

std::vector<pid_t> threads_of(pid_t process) {
  return numbers_in(proc_folder(process) / "task").value_or(std::vector<int>());
}

double age_of(pid_t process) {
  constexpr std::size_t start_ticks = 20;
  const Strings fields = stat_fields(proc_folder(process));
  if (fields.size() <= start_ticks) return unlimited;
  return std::stod(try_read("/proc/uptime").value_or("inf")) -
         std::stod(fields[start_ticks]) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

Amount cpu_seconds_of(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0) return std::nullopt;
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

std::optional<KernelFigures> read_kernel_figures(const Path& folder, bool with_rollup) {
  const std::string rollup = with_rollup ? try_read(folder / "smaps_rollup").value_or("") : "";
  const auto descriptors = with_rollup ? numbers_in(folder / "fd") : std::nullopt;
  // The status is read last, so that a process that ended meanwhile gives no figures instead of partial ones.
  const std::string status = try_read(folder / "status").value_or("");
  const Amount batched_rss = number_in(status, "VmRSS");
  // For a zombie, Linux reports no sizes and gVisor reports sizes of zero.
  if (!batched_rss || number_in(status, "VmSize") == 0) return std::nullopt;
  const auto name_line = split(status, '\n').front();
  return KernelFigures{
      .name = std::string(trim(name_line.substr(name_line.find(':') + 1))),
      .rss = number_in(rollup, "Rss").value_or(*batched_rss),
      .rss_anon = number_in(status, "RssAnon"),
      .rss_shmem = number_in(status, "RssShmem"),
      .rss_file = number_in(status, "RssFile"),
      .parent = number_in(status, "PPid"),
      .threads = number_in(status, "Threads"),
      .address_space = number_in(status, "VmSize"),
      .stack = number_in(status, "VmStk"),
      .libraries = number_in(status, "VmLib"),
      .page_tables = number_in(status, "VmPTE"),
      .pss_anon = number_in(rollup, "Pss_Anon"),
      .pss_shmem = number_in(rollup, "Pss_Shmem"),
      .pss_file = number_in(rollup, "Pss_File"),
      .anonymous = number_in(rollup, "Anonymous"),
      .private_dirty = number_in(rollup, "Private_Dirty"),
      .descriptors = descriptors ? Amount(static_cast<double>(descriptors->size())) : std::nullopt,
  };
}

bool counts_pages_exactly() {
  constexpr int trials = 4;
  const auto page = static_cast<std::size_t>(getpagesize());
  const auto resident = [] {
    return number_in(try_read("/proc/self/status").value_or(""), "RssAnon").value_or(0);
  };
  resident();  // This first call faults in the pages that reading needs.
  for (int trial = 0; trial < trials; ++trial) {
    const double before = resident();
    void* const added =
        mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    const double gain = resident() - before;
    munmap(added, page);
    if (gain != static_cast<double>(page)) return false;
  }
  return true;
}

Activity read_activity(const Path& folder) {
  constexpr unsigned long forked_without_exec = 0x40;
  const Strings after_name = stat_fields(folder);
  enum Field : std::size_t {
    flags = 7,
    minor_faults = 8,
    major_faults = 10,
    threads = 18,
    resident_pages = 22
  };
  if (after_name.size() <= resident_pages) return {};
  const auto field = [&](Field index) { return std::stod(after_name[index]); };
  return {.faulted_bytes = (field(minor_faults) + field(major_faults)) * getpagesize(),
          .resident_bytes = field(resident_pages) * getpagesize(),
          .threads = field(threads),
          .descriptors = static_cast<double>(numbers_in(folder / "fd").value_or(std::vector<int>()).size()),
          .has_called_exec = (std::stoul(after_name[flags]) & forked_without_exec) == 0};
}

std::vector<pid_t> descendants_of(pid_t process, const std::function<bool(pid_t)>& is_left_out) {
  std::vector<pid_t> found = {process};
  for (std::size_t index = 0; index < found.size(); ++index) {
    for (const pid_t child : children_of(found[index])) {
      if (!is_left_out || !is_left_out(child)) add_once(found, child);
    }
  }
  return {found.begin() + 1, found.end()};
}

}  // namespace memslope
