#include "testing/support/log_shapes.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"

namespace memslope {
namespace {

using Along = LogShape::Along;
using fmt::format;

constexpr long machine_kib = 263'000'000;

int seconds_at(const LogRow& row) { return row.reading * seconds_between_readings; }
double mib_of(const LogRow& row) { return static_cast<double>(row.kib) / kibibyte; }
std::string stopwatch(int seconds) { return format("{:02}:{:02}", seconds / 60, seconds % 60); }
int pid_of(int thing) { return 4100 + 7 * thing; }
std::string pid_title(int thing) { return format("PID {}", pid_of(thing)); }
std::string service(int thing) { return format("{}-{}", thing % 2 == 0 ? "batch" : "memory-hog", thing); }
std::string turn_title(int thing) { return format("turn {}:", thing + 1); }

std::string top_size(long kib) {
  return kib < 1'000'000 ? std::to_string(kib) : format("{:.1f}g", static_cast<double>(kib) / mebibyte);
}

std::string with_units(const LogRow& row, const char* in_mib, const char* in_gib) {
  return mib_of(row) < 1024 ? format(fmt::runtime(in_mib), mib_of(row))
                            : format(fmt::runtime(in_gib), mib_of(row) / 1024);
}

std::string free_rows(long divisor, const LogRow& row) {
  const auto in_unit = [&](long kib) { return kib / divisor; };
  const long cache = 9'000'000 + 50'000L * row.reading;
  return format("Mem:    {:12}{:12}{:12}{:12}{:12}{:12}", in_unit(machine_kib), in_unit(row.kib),
                in_unit(machine_kib - row.kib - cache), in_unit(80'000), in_unit(cache),
                in_unit(machine_kib - row.kib));
}

std::vector<LogShape> listings() {
  const std::string free_header =
      "               total        used        free      shared  buff/cache   available";
  std::vector<LogShape> shapes = {
      {.name = "free",
       .header = free_header,
       .row = [](auto row) { return free_rows(1, row); },
       .is_known_by_rows = true},
      {.name = "free -m",
       .header = free_header,
       .row = [](auto row) { return free_rows(1024, row); },
       .rounding = mebibyte,
       .is_known_by_rows = true},
      {.name = "free -h",
       .header = free_header,
       .row =
           [](auto row) {
             return format("Mem:           251Gi {:>11}       190Gi        13Mi       3.5Gi       200Gi",
                           with_units(row, "{:.0f}Mi", "{:.1f}Gi"));
           },
       .rounding = 0.1 * gibibyte,
       .is_known_by_rows = true},
      {.name = "top -b",
       .header = "    PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     TIME+ COMMAND",
       .row =
           [](auto row) {
             return format(
                 "{:7} trainer   20   0   48.2g {:>6} 181204 {}  99.7   1.8 {:3}:{:02}.31 python train.py "
                 "--lr 3",
                 pid_of(row.thing), top_size(row.kib), "RSTS"[(row.reading * row.reading + row.thing) % 4],
                 row.reading / 3, row.reading % 3 * 20);
           },
       .title = pid_title,
       .rounding = 0.1 * gibibyte,
       .is_known_by_rows = true},
      {.name = "ps aux",
       .header = "USER         PID %CPU %MEM    VSZ   RSS TTY      STAT START   TIME COMMAND",
       .row =
           [](auto row) {
             return format(
                 "trainer  {:7} 99.1  2.0 {} {} pts/0    Sl+  09:15 {:3}:{:02} python -m train --sizes 1,024 "
                 "8 GB",
                 pid_of(row.thing), 9'000'000 + 999 * row.reading, row.kib, row.reading / 3,
                 row.reading % 3 * 20);
           },
       .title = pid_title,
       .is_known_by_rows = true},
      {.name = "ps -o pid,cmd,rss,stat",
       .header = "    PID CMD                           RSS STAT",
       .row =
           [](auto row) {
             return format("{:7} python train.py --seed {}  {:7} S", pid_of(row.thing), row.thing, row.kib);
           },
       .title = pid_title},
      {.name = "ps -o pid,etime,rss",
       .header = "    PID     ELAPSED   RSS",
       .row =
           [](auto row) {
             const int age = 3500 + seconds_at(row);
             return format("{:7} {:>11} {}", pid_of(row.thing),
                           (age < 3600 ? "" : "01:") + stopwatch(age % 3600), row.kib);
           },
       .title = pid_title,
       .along = Along::seconds},
      {.name = "docker stats",
       .header = "CONTAINER ID   NAME       CPU %     MEM USAGE / LIMIT     MEM %     NET I/O           "
                 "BLOCK I/O    PIDS",
       .row =
           [](auto row) {
             return format(
                 "3fa9c1d27b6{}   {}   97.17%    {} / 251GiB   10.20%    {}MB / 2.00MB   412MB / 0B   17",
                 row.thing, service(row.thing), with_units(row, "{:.1f}MiB", "{:.3f}GiB"), 10 * row.reading);
           },
       .title = service,
       .rounding = 2 * mebibyte,
       .is_known_by_rows = true},
      {.name = "kubectl top pod",
       .header = "NAME                       CPU(cores)   MEMORY(bytes)   ",
       .row =
           [](auto row) {
             return format("{:26} {}m         {}Mi          ", service(row.thing), 100 + 9 * row.reading,
                           row.kib / 1024);
           },
       .title = service,
       .rounding = mebibyte,
       .is_known_by_rows = true},
      {.name = "kubectl top node",
       .header = "NAME      CPU(cores)   CPU%   MEMORY(bytes)   MEMORY%",
       .row =
           [](auto row) {
             return format("{}   {}m   3%   {}Mi   {}%", service(row.thing), 100 + 9 * row.reading,
                           row.kib / 1024, 100 * row.kib / machine_kib);
           },
       .title = service,
       .rounding = mebibyte},
      {.name = "memory_profiler",
       .header = "Filename: train.py\n\nLine #    Mem usage    Increment  Occurrences   Line "
                 "Contents\n=============================================================",
       .row =
           [](auto row) {
             return format("{:6} {:8.1f} MiB {:8.1f} MiB           1       x = [1] * (10 ** 6)",
                           4 + row.thing, mib_of(row), 0.5 * row.reading);
           },
       .title = [](int thing) { return format("Line # {}", 4 + thing); },
       .rounding = 0.1 * mebibyte}};
  for (LogShape& shape : shapes) shape.is_listing = true;
  return shapes;
}

std::vector<LogShape> files() {
  const auto stamp = [](const LogRow& row) {
    return format("2026/03/{:02} {}.{:03}", time_of_reading(row.reading) < "12" ? 10 : 9,
                  time_of_reading(row.reading), 3 * row.thing);
  };
  return {{.name = "nvidia-smi",
           .header = "timestamp, index, name, utilization.gpu [%], memory.total [MiB], memory.free [MiB], "
                     "memory.used [MiB]",
           .row =
               [=](auto row) {
                 return format("{}, {}, NVIDIA A100, {} %, 81920 MiB, {} MiB, {} MiB", stamp(row), row.thing,
                               row.reading % 7, 81920 - row.kib / 1024, row.kib / 1024);
               },
           .title = [](int thing) { return format("index {}", thing); },
           .along = Along::seconds,
           .rounding = mebibyte},
          {.name = "nvidia-smi without an index",
           .header = "timestamp, memory.used [MiB]",
           .row = [=](auto row) { return format("{}, {} MiB", stamp(row), row.kib / 1024); },
           .title = turn_title,
           .along = Along::seconds,
           .rounding = mebibyte},
          {.name = "nvidia-smi without a clock",
           .header = "memory.used [MiB]",
           .row = [](auto row) { return format("{} MiB", row.kib / 1024); },
           .title = turn_title,
           .rounding = mebibyte},
          {.name = "long CSV",
           .header = "step;variant;limit_kib;rss_kib",
           .row =
               [](auto row) {
                 return format("{};{};{};{}", row.reading, service(row.thing), machine_kib, row.kib);
               },
           .title = service},
          {.name = "decimal commas",
           .header = "rss (MiB)",
           .row = [](auto row) { return replace_all(format("{:.2f}", mib_of(row)), ".", ","); },
           .rounding = 0.01 * mebibyte},
          {.name = "mprof",
           .header = "CMDLINE python train.py --rounds 40",
           .row =
               [](auto row) {
                 return format("{} {:.6f} {}.0000", row.thing == 0 ? "MEM" : format("CHLD {}", row.thing - 1),
                               mib_of(row), 1'773'064'800 + seconds_at(row));
               },
           .title = [](int thing) { return thing == 0 ? "MEM: " : format("CHLD {}", thing - 1); },
           .along = Along::seconds}};
}

std::vector<LogShape> printed_lines() {
  return {{.name = "tqdm",
           .row =
               [](auto row) {
                 return format("\rEpoch 0:  7%|##   | {}/900 [{}<{},  5.00s/it, loss=0.76, ram={:.1f}MiB]",
                               row.reading, stopwatch(seconds_at(row)), stopwatch(3000 - seconds_at(row)),
                               mib_of(row));
               },
           .rounding = 0.1 * mebibyte},
          {.name = "a count-down",
           .row =
               [](auto row) {
                 return format("eta: 0:{}  lr: 0.01  max mem: {:.1f} MiB", stopwatch(3000 - seconds_at(row)),
                               mib_of(row));
               },
           .rounding = 0.1 * mebibyte},
          {.name = "psutil",
           .row =
               [](auto row) {
                 return format(
                     "step {} svmem(total={}, available={}, percent=3.0, used={}, free={}, buffers=300, "
                     "cached={})",
                     row.reading, machine_kib * 1024, (machine_kib - row.kib) * 1024, row.kib * 1024,
                     machine_kib - row.reading, 999'999 * row.reading);
               }},
          {.name = "what is left",
           .row =
               [](auto row) {
                 return format("it {}/900\nHost memory: total: 251GiB, available: {:.1f}MiB", row.reading,
                               257'000 - mib_of(row));
               },
           .rounding = 0.2 * mebibyte,
           .falls = true},
          {.name = "top's summary",
           .row =
               [](auto row) {
                 return format("MiB Mem : 256835.9 total, {:8.1f} free, {:8.1f} used, {:8.1f} buff/cache",
                               200'000.0 - 50 * row.reading, mib_of(row), 50.0 * row.reading);
               },
           .rounding = 0.1 * mebibyte},
          {.name = "ranks",
           .row =
               [](auto row) {
                 return format("[rank{}]: step {} loss 0.5 rss {} KiB of 251 GiB", row.thing, row.reading,
                               row.kib);
               },
           .title = [](int thing) { return format("rank{}", thing); }},
          {.name = "a logger",
           .row =
               [](auto row) {
                 return format("{},123 INFO rss={} KiB pid={}", time_of_reading(row.reading), row.kib,
                               pid_of(row.thing));
               },
           .title = [](int thing) { return format("pid {}", pid_of(thing)); },
           .along = Along::seconds}};
}

}  // namespace

const std::vector<LogShape>& log_shapes() {
  static const std::vector<LogShape> all = [] {
    std::vector<LogShape> shapes;
    for (const auto& some : {listings(), files(), printed_lines()})
      shapes.insert(shapes.end(), some.begin(), some.end());
    return shapes;
  }();
  return all;
}

std::string time_of_reading(int reading) {
  const int seconds = (86'200 + reading * seconds_between_readings) % 86'400;
  return format("{:02}:{}", seconds / 3600, stopwatch(seconds % 3600));
}

}  // namespace memslope
