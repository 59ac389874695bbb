#include "logs/log.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "diagnose/growth/fitted_log.h"
#include "report/prose.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string sample(const std::string& name) {
  return read_input(source_file("harness/logs/testdata") / name, 1 << 20);
}

Result fit_file(const std::string& name, const LogOptions& options = {}) {
  return fit_log(read_log(sample(name), options)).front();
}

Strings names_in(const std::string& text, const std::string& column = "") {
  Strings names;
  for (const LogSeries& series : read_log(text, {.column = column})) names.push_back(series.name);
  return names;
}

void expect_note(const std::string& text, const std::string& words) {
  EXPECT_THAT(read_log(text, {}).at(0).notes, testing::Contains(HasSubstr(words))) << text;
}

double slope_of(const Result& cell) {
  return cell.observed.series.at(Layer::log).slope.value_or(Interval()).value;
}

void expect_points(const std::string& text, const Points& points, const LogOptions& options = {}) {
  EXPECT_THAT(read_log(text, options), ElementsAre(testing::Field(&LogSeries::points, points))) << text;
}

void expect_refusal(const std::string& text, const std::string& words) {
  EXPECT_THAT([&] { read_log(text, {}); }, ThrowsMessage<InputError>(HasSubstr(words))) << text;
}

TEST(Log, FindsGrowthAtItsRate) {
  for (const auto& [name, slope] : {std::pair("printed_among_losses.txt", 1.5 * mebibyte),
                                    {"thousands_every_50_steps.txt", 8192},
                                    {"timestamps.csv", 2 * mebibyte}}) {
    EXPECT_EQ(fit_file(name).judged.trend, Trend::growing) << name;
    EXPECT_NEAR(slope_of(fit_file(name)), slope, slope * 0.03) << name;
  }
  EXPECT_EQ(fit_file("timestamps.csv").observed.axis, Axis::second);
}

TEST(Log, AGapInTheFirstRowKeepsTheHeader) {
  for (const std::string gap : {"", "NaN", "n/a"}) {
    expect_points("timestamp,host,rss_mb\n2026-03-01 00:00:00,a," + gap +
                      "\n2026-03-01 00:00:10,a,2\n2026-03-01 00:00:20,a,3\n",
                  {{0, 2e6}, {10, 3e6}});
    expect_points("job;rss (MB)\nweb;" + gap + "\nweb;2\nweb;3\n", {{1, 2e6}, {2, 3e6}});
  }
}

TEST(Log, AFirstRowWithoutANumberKeepsTheHeader) {
  for (const std::string cell : {"#DIV/0!", "inf"}) {
    EXPECT_THAT(names_in("host,rss_mb\nweb," + cell + "\nweb,2\nweb,3\n"), ElementsAre("rss_mb")) << cell;
  }
}

TEST(Log, AGapInOneColumnIsNotedAndKeepsItsPlace) {
  expect_points("rss_mb\n1\nN/A\n3\n4\n", {{0, 1e6}, {2, 3e6}, {3, 4e6}});
  expect_note("rss_mb\n1\nN/A\n3\n4\n", "lacking a value: 1");
}

TEST(Log, ASpreadsheetsDaysAreNoSeconds) {
  const std::string rows = ",rss_mb\n46082,1\n46082.25,2\n";
  for (const std::string name : {"timestamp", "Date", "time (days)"})
    expect_points(name + rows, {{0, 1e6}, {21600, 2e6}});
  for (const std::string name : {"time (s)", "uptime"}) expect_points(name + rows, {{0, 1e6}, {0.25, 2e6}});
  expect_refusal("time" + rows, "seconds or a spreadsheet's days");
  expect_refusal("timestamp,rss_mb\n45000,1\n45010,2\n", "seconds or a spreadsheet's days");
  std::string times_of_day = "Time,rss_mb\n";
  for (int row = 0; row < 10; ++row) times_of_day += fmt::format("{:.6f},{}\n", 0.5 + row / 1440.0, row);
  expect_refusal(times_of_day, "seconds or a spreadsheet's days");
  EXPECT_EQ(read_log("Date,rss_mb\n20240101,1\n20240102,2\n", {}).at(0).axis, Axis::step);
}

TEST(Log, TheKernelsKilobytesAreKibibytes) {
  expect_points("step,VmRSS_kB\n1,10\n2,20\n", {{1, 10240}, {2, 20480}});
  expect_points("MemAvailable: 30 kB\nMemAvailable: 20 kB\n", {{0, 0}, {1, 10240}});
  expect_points("VmRSS: 10 kB\nVmRSS: 20 kB\n", {{0, 10000}, {1, 20000}}, {.unit = "kB"});
  std::string pages;
  for (int step = 0; step < 10; ++step) pages += fmt::format("step {} used {} kB\n", step, 4 * step);
  EXPECT_EQ(read_log(pages, {}).at(0).points.at(1).y, 4096);
}

TEST(Log, ACellMayHaveARemark) {
  for (const std::string cell : {"{} MB (+5)", "**{} MB**", "~{} MB after gc", "{} MB <- here"}) {
    const auto row = [&](int step) {
      return fmt::format("| {} | {} |\n", step, fmt::format(fmt::runtime(cell), 5 * step));
    };
    expect_points("| Step | RSS |\n|---|---|\n" + row(1) + row(2), {{1, 5e6}, {2, 10e6}});
  }
  expect_points("step,rss_mb\n1,5 (warm-up)\n2,10\n", {{1, 5e6}, {2, 10e6}});
}

TEST(Log, ACounterIsNoMemoryWhateverItsLabel) {
  std::string log;
  for (int step = 1; step < 10; ++step)
    log += fmt::format("memory check before forward {}\nallocated 3.12 GB\n", 10 * step);
  EXPECT_THAT(names_in(log), ElementsAre("allocated"));
  EXPECT_THAT(names_in("rss 1 cache 2 MB\nrss 2 cache 2 MB\nrss 3 cache 2 MB\n"), testing::Contains("rss"));
}

TEST(Log, EachRowOfAReprintedTableIsASeries) {
  std::string log;
  for (int table = 0; table < 20; ++table) {
    log += fmt::format(R"(|=====|
| PyTorch CUDA memory summary, device ID {} |
| Metric | Cur Usage | Peak Usage | Tot Alloc |
|-----|
| Allocated memory | {} MiB | 900 MiB | {} MiB |
|   from large pool | 90 MiB | 900 MiB | 900 MiB |
| GPU reserved memory | 1000 MiB | 1000 MiB | 1000 MiB |
|   from large pool | 990 MiB | 990 MiB | 990 MiB |
| Allocations | {} | 700 | 9000 |
)",
                       table % 2, table % 2 == 0 ? 100 + table : 500, 1000 * table, table);
  }
  const auto fitted = fit_log(read_log(log, {}));
  ASSERT_EQ(fitted.size(), 8U);
  EXPECT_THAT(fitted[0].id, testing::AllOf(HasSubstr("Allocated memory"), HasSubstr("ID 0")));
  EXPECT_NEAR(slope_of(fitted[0]), 2 * mebibyte, 1);
  for (const Result& other : std::span(fitted).subspan(1)) EXPECT_EQ(slope_of(other), 0) << other.id;
}

TEST(Log, AHeaderThatRepeatsPartsNoSeries) {
  std::string log;
  for (int row = 0; row < 40; ++row)
    log += fmt::format("{}| {} | {} MB |\n", row % 10 == 0 ? "| pid | rss |\n" : "", 700 + row % 2,
                       100 + 500 * (row % 2));
  EXPECT_EQ(names_in(log).size(), 2U);
}

TEST(Log, ARowOfFreeMayEndInWords) {
  std::string log;
  for (int row = 0; row < 5; ++row)
    log += fmt::format("Mem: 64000 {} 9000 10 5000 40000 after epoch\n", 100 + row);
  EXPECT_THAT(names_in(log), ElementsAre("used"));
}

TEST(Log, NoClaimIsFinerThanItsDigits) {
  const auto fit_constant = [](const char* value) {
    std::string log;
    for (int step = 0; step <= 200; ++step) log += fmt::format("step {} mem={}\n", step, value);
    return fit_log(read_log(log, {})).at(0).observed.series.at(Layer::log);
  };
  for (const auto& [value, digit] :
       {std::pair("2.1 GB", 1e8), {"2.10 GB", 1e7}, {"2.1e3 MB", 1e8}, {"2100 MB", 1e6}}) {
    EXPECT_NEAR(fit_constant(value).detectable_slope, digit / 100, digit / 1e4) << value;
    EXPECT_NEAR(fit_constant(value).slope->high, digit / 100, digit / 1e4) << value;
  }
}

TEST(Log, TellsFlatFromLevellingOffAndTooShort) {
  EXPECT_EQ(fit_file("spreadsheet_export.csv").judged.trend, Trend::flat);
  EXPECT_NEAR(fit_file("spreadsheet_export.csv").observed.series.at(Layer::log).peak / mebibyte, 640, 10);
  EXPECT_EQ(fit_file("cache_fills.tsv").judged.trend, Trend::levels_off);
  EXPECT_NEAR(fit_file("cache_fills.tsv").observed.series.at(Layer::log).peak / mebibyte, 720, 10);
  EXPECT_EQ(fit_file("too_short.txt").judged.trend, Trend::inconclusive);
  EXPECT_THAT(prose_of_log(fit_file("too_short.txt")).reason, HasSubstr("too short"));
}

TEST(Log, ReadsWhatCommonToolsWrite) {
  for (const auto& [name, series, slope, axis] : {
           std::tuple("free_loop.txt", "Mem: used", 200'000 * kibibyte, Axis::step),
           {"psutil_svmem.txt", "used", 100'000, Axis::step},
           {"available_falls.txt", "available", 0.2e9, Axis::step},
           {"tqdm_postfix.txt", "ram", 1.5e6, Axis::step},
           {"top_batch.txt", "RES", 40 * mebibyte, Axis::step},
           {"nvidia_smi_two_gpus.csv", "index 0: memory.used [MiB]", 2 * mebibyte, Axis::second},
           {"docker_stats.txt", "MEM USAGE / LIMIT", 15 * mebibyte, Axis::step},
           {"mprof.dat", "MEM (MiB)", 4 * mebibyte, Axis::second},
           {"one_column_decimal_commas.csv", "rss (MiB)", 1.5 * mebibyte, Axis::step},
       }) {
    const Result result = fit_file(name);
    EXPECT_EQ(std::get<FittedLog>(result.subject).column, series);
    EXPECT_EQ(result.judged.trend, Trend::growing) << name;
    EXPECT_EQ(result.observed.axis, axis) << name;
    EXPECT_NEAR(slope_of(result), slope, slope * 0.03) << name;
  }
  EXPECT_EQ(fit_file("late_rise.csv").judged.trend, Trend::growing);
  EXPECT_EQ(fit_file("nvidia_smi_two_gpus.csv", {.column = "index 1"}).judged.trend, Trend::flat);
}

TEST(Log, JudgesEachSeriesOfMemoryInUse) {
  const std::vector<Result> both = fit_log(read_log(sample("two_series.csv"), {}));
  ASSERT_EQ(both.size(), 2);
  EXPECT_EQ(both[0].id, "log/gpu_mib");
  EXPECT_NEAR(slope_of(both[0]) / mebibyte, 187, 0.01);
  EXPECT_EQ(both[1].judged.trend, Trend::flat);
  EXPECT_EQ(fit_file("two_series.csv", {.column = "2"}).judged.trend, Trend::flat);
  EXPECT_THAT(names_in("gpu used 5 GB, host free 9 GB, peak 7 GB\n"), ElementsAre("gpu used", "host free"));
  EXPECT_THAT(names_in("MemTotal: 90 kB\nMemFree: 5 kB\nMemAvailable: 50 kB\nBuffers: 1 kB\nDirty: 2 kB\n"),
              ElementsAre("MemAvailable"));
  expect_refusal("nothing to see\n", "--column");
  expect_refusal("step 1 loss=0.5\nstep 2 loss=0.4\n", "looks like memory");
  expect_refusal("step,a,b\n1,5,6\n2,5,7\n", "several series: 'a', 'b'");
}

// 40 lines, each made from its number.
std::string log_of(std::string text, const std::function<std::string(int)>& line) {
  for (int number = 0; number < 40; ++number) text += line(number) + "\n";
  return text;
}

TEST(Log, TellsThingsApartWithoutATellingName) {
  const std::string ranks = log_of("", [](int row) {
    const int rank = (row + row / 6) % 2;
    return fmt::format("{}: iter {} allocated: {} MiB", rank, row / 2, 900 + rank * (2000 + row));
  });
  EXPECT_THAT(names_in(ranks), ElementsAre("0: allocated", "1: allocated"));
  const std::string turns =
      log_of("memory.used\n", [](int row) { return std::to_string(row % 2 * (900 + row)); });
  EXPECT_THAT(names_in(turns, "turn 2: memory.used"), ElementsAre("turn 2: memory.used"));
}

TEST(Log, DoesNotSplitOneThing) {
  for (const std::string& text : {
           log_of("rss\n", [](int row) { return std::to_string(row % 2 * 900 + 16 * row); }),
           log_of("step,name,rss\n", [](int row) { return fmt::format("{0},cat{1},{0}", row, row % 6); }),
           log_of("time,name,rss\n", [](int row) { return fmt::format("{0},stage{1},{1}", row, row / 10); }),
           log_of("time,request_id,rss\n", [](int row) { return fmt::format("{0},req-{0},{0}", row); }),
           log_of("file_name,mean_rank,rss\n",
                  [](int row) { return fmt::format("a{0}.jpg,0.{0},{0}", row); }),
           log_of("", [](int row) { return fmt::format("request {0} worker {1} rss {0}", row, row % 4); }),
       })
    EXPECT_THAT(names_in(text), ElementsAre("rss")) << text;
}

TEST(Log, ANameIsNotTakenAtItsFirstWord) {
  expect_points("Memory after 0 iterations: 5 B\nMemory after 100 iterations: 5 B\n", {{0, 5}, {100, 5}});
  expect_points(",step,rss,bytes_read\n0,0,5,1\n1,20,6,2\n", {{0, 5}, {20, 6}});
  expect_points("Name:\tpython\nVmRSS:\t5 kB\nVmData:\t7 kB\nVmHWM:\t7 kB\n", {{0, 5120}});
  expect_points("time,rss (B)\n12:00:00,N/A\n12:00:05,7\n12:00:10,8\n", {{0, 7}, {5, 8}});
  expect_points("    step  rss\n0      0    5\n1     50    6\n", {{0, 5}, {50, 6}});
  expect_points("Fri Mar 14 09:58:00 UTC 2025 Mem: 62Gi 2Gi 5Gi 1Mi 4,9Gi 61Gi\n", {{0, 2 * gibibyte}});
}

TEST(Log, WhatSurroundsTheSeriesDoesNotReplaceIt) {
  expect_points("Starting memory test\nEpoch 0 8 B\nEpoch 1 8 B\n", {{0, 8}, {1, 8}});
  expect_points("Memory log (MB)\n200,800\n300,800\n", {{200, 800}, {300, 800}});
  expect_points("step,gpu_name,mem\n0,NVIDIA GeForce RTX 4090,800\n1,NVIDIA GeForce RTX 4090,801\n",
                {{0, 800}, {1, 801}});
  expect_points("name,memory.total\nA100,40960\nstep,mem\n0,5\n1,6\n", {{0, 5}, {1, 6}});
  expect_points("step,after_read_bytes,tokens\n0,5,512\n1,6,512\n", {{0, 5}, {1, 6}});
  expect_points("step 0 used mem. 8 B\nstep 100 used mem. 8 B\n", {{0, 8}, {100, 8}});
  const std::string free =
      "      total  used  free  shared  buff/cache  available\nMem:  9000  5  6  7  8  9\n";
  const auto step = [](int row) { return fmt::format("step {0} gpu mem {0} MB", row); };
  EXPECT_THAT(names_in(log_of(free, step) + free), testing::Contains("gpu mem"));
  EXPECT_THAT(names_in(log_of("", [&](int row) { return free + step(row); })), testing::Contains("gpu mem"));
}

TEST(Log, ACapacityIsNeverTheDefault) {
  expect_points("step 1 mem 812/16000 B\nstep 2 mem 813/16000 B\n", {{1, 812}, {2, 813}});
  expect_points("step 1 total rss 5 B\nstep 2 total rss 5 B\n", {{1, 5}, {2, 5}});
  expect_points("step 1 total memory 5 B\nstep 2 total memory 6 B\n", {{1, 5}, {2, 6}});
  expect_refusal("step,memory.total [MiB]\n1,900\n2,900\n", "looks like memory in use");
  expect_refusal("index,memory.total [MiB],tokens\n0,900,1\n1,800,2\n0,900,3\n1,800,4\n", "memory in use");
  expect_points("step,memory.total\n1,900\n2,900\n", {{1, 900}, {2, 900}}, {.column = "total"});
}

TEST(Log, AcceptsEveryNameThatItShows) {
  for (const auto& file : std::filesystem::directory_iterator(source_file("harness/logs/testdata"))) {
    const std::string text = sample(file.path().filename());
    for (const std::string& name : names_in(text)) EXPECT_THAT(names_in(text, name), ElementsAre(name));
    try {
      names_in(text, "no such name");
      ADD_FAILURE() << file;
    } catch (const InputError& error) {
      const auto parts = split(error.what(), '\'');
      for (std::size_t name = 3; name < parts.size(); name += 2)
        EXPECT_THAT(names_in(text, std::string(parts[name])), testing::Each(HasSubstr(parts[name])));
    }
  }
  EXPECT_THAT(names_in("step,rss,rss\n1,5,6\n", "rss 2"), ElementsAre("rss 2"));
  EXPECT_THAT(names_in(sample("docker_stats.txt"), "MEM USAGE"), ElementsAre("MEM USAGE / LIMIT"));
  EXPECT_THAT(names_in(sample("free_loop.txt"), "used"), ElementsAre("Mem: used", "Swap: used"));
}

TEST(Log, SaysWhatItGuessedOrLeftOut) {
  expect_note("14:05 rss 1\n14:10 rss 2\n", "14:10 is read as hh:mm");
  expect_points("23:50 rss 1\n24:10 rss 2\n", {{0, 1}, {20, 2}});
  expect_points("14:05 3/9 rss 1\n14:10 4/9 rss 2\n", {{3, 1}, {4, 2}});
  expect_note("when,rss\n01/02/2026,1\n01/03/2026,2\n", "month first");
  expect_points("rss 1048000\nrss 1.0g\n", {{0, 1'048'000 * kibibyte}, {1, gibibyte}});
  expect_note("rss 1048000\nrss 1.0g\n", "bare numbers is taken as 1 KiB");
  expect_note("step,rss,loss\n1,5,0.1\n2,6\n3,7,0.1\n", "rows left out: 1, from line 3");
  expect_note("step,rss\n1,5\n2,N/A\n3,7\n", "lacking a value: 1");
  expect_note("batch 0 rss 1\nbatch 5 rss 2\nbatch 0 rss 3\n", "starts again");
}

TEST(Log, ReadsNumbersAsPeopleWriteThem) {
  expect_points("step;bytes\n1;1.203.949\n2;1.204.000\n", {{1, 1'203'949}, {2, 1'204'000}});
  expect_points("step,bytes\n\"1,000\",\"1,203\"\n\"2,000\",\"1,204\"\n", {{1000, 1203}, {2000, 1204}});
  expect_points("step\tbytes\n1\t1\u202F203\n2\t1'204\n", {{1, 1203}, {2, 1204}});
  expect_points("rss (B)\n639,5\n638,25\n", {{0, 639.5}, {1, 638.25}});
  expect_points("Run 3,,\nit 1 rss: 1,203,949 B\nit 2 rss: 1,204,000 B\n", {{1, 1'203'949}, {2, 1'204'000}});
  expect_points("0,512\n5,514\n", {{0, 512}, {5, 514}});
  expect_points("it 1 rss: 1 203 949 bytes\nit 2 rss: 1.5e3 kB\n", {{1, 1'203'949}, {2, 1'500'000}});
  expect_points("used 1023 KiB\nused 1.5 MiB\n", {{0, 1023 * kibibyte}, {1, 1.5 * mebibyte}});
}

TEST(Log, DoesNotGuessAtAnAmbiguousNumber) {
  const std::string text = "step;rss_gib\n1;1,204\n2;1,205\n";
  expect_refusal(text, "--decimal");
  expect_refusal("step\trss_kib\n1\t303.180\n2\t343.776\n", "--decimal");
  expect_points(text, {{1, 1.204 * gibibyte}, {2, 1.205 * gibibyte}}, {.decimal_mark = ","});
  expect_note("rss 1,204 MiB\nrss 1,205 MiB\n", "thousands");
  expect_refusal("step,rss\n1,10\n2,1O\n3,12\n", "line 3: '1O'");
}

TEST(Log, AHugeLineIsNoSeries) {
  std::string line;
  for (int step = 0; step < 5000; ++step) line += fmt::format("a b c rss {} MB ", step);
  const std::vector<LogSeries> read = read_log(line + "1,2", {});
  EXPECT_EQ(read.size(), 12);  // of 5000, each of which would search all the others for its axis
  for (const LogSeries& series : read) EXPECT_EQ(series.points.size(), 1);
}

TEST(Log, KnowsTheWideRowsOfFree) {
  expect_points("Mem: 65536000 2047639 58362411 122880 44000 5125949 62464360\n", {{0, 2047639 * kibibyte}});
}

TEST(Log, ReadsEncodingsAndColours) {
  expect_points(std::string("\xFF\xFE"
                            "7\0\r\0\n\0"
                            "8\0",
                            10),
                {{0, 7}, {1, 8}});
  expect_points(std::string("7\0\n\0"
                            "8\0\n",
                            7),
                {{0, 7}, {1, 8}});
  expect_points("\x1B[32mstep 1\x1B[0m rss 5 B\rstep 2 rss 6 B\r", {{1, 5}, {2, 6}});
  expect_refusal(std::string("\x1F\x8B\x08\0\0", 5), "not text");
}

TEST(Log, FollowsTheStepOrTime) {
  expect_points("step,rss\n30,3\n20,2\n10,1\n", {{10, 1}, {20, 2}, {30, 3}});
  expect_points("epoch 0 batch 0 rss 1\nepoch 0 batch 5 rss 2\nepoch 1 batch 0 rss 3\n",
                {{0, 1}, {5, 2}, {10, 3}});
  expect_points("23:59:50 rss 1\n00:00:05 rss 2\n", {{0, 1}, {15, 2}});
  expect_points("time (ms),rss\n500,1\n2500,2\n", {{0, 1}, {2, 2}});
  expect_points("when;rss\n03/02/2026 11:59 PM;1\n03/03/2026 12:01 AM;2\n", {{0, 1}, {120, 2}});
  expect_points("step,rss\n1,5\n2,\n3,N/A\n4,8\n", {{1, 5}, {4, 8}});
}

TEST(Log, ASeriesWithoutAUnitStaysWithout) {
  EXPECT_EQ(read_log("1\n2\n", {}).at(0).unit, Unit::unknown);
  expect_points("1\n2\n", {{0, 1}, {1, 2}});
  expect_points("1\n2\n", {{0, 1024}, {1, 2048}}, {.unit = "KiB"});
}

}  // namespace
}  // namespace memslope
