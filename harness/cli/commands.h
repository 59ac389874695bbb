// One function for each command. They print their results, and throw what goes wrong.
#pragma once

#include "logs/log.h"
#include "report/corpus/history_page.h"
#include "report/report.h"
#include "suite/pool.h"

namespace memslope {

struct MeasuringOptions {
  Strings allocators;
  Facts variables;
  int repeats = 1;
  std::optional<double> timeout;
  std::optional<double> max_memory;
  Path out;
};

struct RunOptions {
  Selection selection;
  MeasuringOptions measuring;
  int threads = 1;
  int jobs = 0;  // zero chooses by cores and memory
  std::string shard;
  bool resume = false;
  bool dry_run = false;
};

struct WatchOptions {
  Strings command;
  pid_t pid = 0;
  bool from_inside = false;
  MeasuringOptions measuring;
  std::string step_pattern;
  std::optional<double> max_slope;
  std::optional<double> max_peak;
  bool quiet = false;
  bool explain = false;
  bool passes_status = false;
  bool details = false;
};

struct HuntOptions {
  Strings words;
  Device device = Device::cpu;
  Strings other_pythons;
  Path known;
  Path out;
  double timeout = 60;
  int jobs = 0;
  std::string shard;
  bool resume = false;
  bool dry_run = false;
};

// How many measurements the machine has cores and memory for.
int usual_jobs(int threads = 1);

// Takes the place of run_jobs, to time the cells instead.
using Timer = std::function<bool(const CellRunner&, const std::vector<Job>&, const JobHandler&)>;

ExitStatus run_command(RunOptions options, const Timer& timer);
ExitStatus watch_command(const WatchOptions& options);
ExitStatus hunt_command(const HuntOptions& options);
ExitStatus screen_command(const Strings& command);
ExitStatus list_command(const Strings& query, bool as_json, bool by_symptom);
ExitStatus fit_command(const Path& file, const LogOptions& options, bool as_json);
ExitStatus replay_command(const Path& file, const Path& out, bool why, bool details);
ExitStatus report_command(const Path& file, Format format, const std::string& case_id, bool details);
ExitStatus cite_command(const Path& file, const std::string& case_id);
ExitStatus compare_command(const Path& before, const Path& after, Format format);
ExitStatus merge_command(const std::vector<Path>& files, const Path& out, std::size_t samples, bool brief);
ExitStatus history_command(const std::vector<Path>& files, HistoryFormat format, bool latest);

// Parses the words after the program's name, runs their command and reports any error.
int command_line(Strings words, const Timer& timer = {});

// Writes to standard output, or throws.
void print(std::string_view text);

}  // namespace memslope
