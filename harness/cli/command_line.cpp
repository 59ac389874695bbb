#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "base/names.h"
#include "cli/commands.h"
#include "os/signals.h"
#include "record/allocators.h"
#include "report/render/document.h"

namespace memslope {
namespace {

using Action = std::function<ExitStatus()>;

void add_list(CLI::App& app, const std::string& name, Strings& values, const std::string& help) {
  app.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
}

void add_size(CLI::App& app, const std::string& name, std::optional<double>& size, const std::string& help) {
  const auto parse = [&size, name](const std::string& text) {
    try {
      size = parse_size(text);
    } catch (const InputError& error) {
      throw InputError(name + ": " + error.what());
    }
  };
  app.add_option_function<std::string>(name, parse, help)->type_name("SIZE");
}

void add_measuring(CLI::App& app, MeasuringOptions& options) {
  Strings allocators;
  for (const KnownAllocator& known : known_allocators) allocators.emplace_back(known.name);
  add_list(app, "--allocator", options.allocators, join(allocators, ", ") + " or a library's path");
  const auto set_variables = [&](const Strings& assignments) {
    for (const auto& assignment : assignments) {
      const auto equals = assignment.find('=');
      if (equals == 0 || equals == std::string::npos)
        throw InputError("--env '" + assignment + "' is not NAME=VALUE");
      options.variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
  };
  app.add_option_function<Strings>("--env", set_variables, "Set a variable for the measured program")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--repeat", options.repeats, "Repeat each run this many times")->check(CLI::Range(1, 1000));
  app.add_option("--timeout", options.timeout, "End a run after this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e9).description(""));
  add_size(app, "--max-memory", options.max_memory, "End a run whose footprint passes this");
  app.add_option("--out", options.out, "Write the record and the reports here")->type_name("DIR");
}

// Each of these declares a command, and returns what runs it once the words are parsed.
Action declare_run(CLI::App& app, const Timer& timer) {
  const auto options = std::make_shared<RunOptions>();
  if (timer) options->measuring.repeats = 3;
  app.add_option("case", options->selection.cases, "Cases to run; all by default");
  add_list(app, "--variant", options->selection.variants, "Only these variants");
  const auto set_devices = [=](const Strings& names) {
    for (const auto& name : names) options->selection.devices.push_back(named<Device>(name, "device"));
  };
  app.add_option_function<Strings>("--device", set_devices, "cpu or cuda; both by default")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
      "--profile",
      [=](const std::string& name) { options->selection.profile = named<Profile>(name, "profile"); },
      "quick; full for the reports' own sizes; or soak, for the cases that have a long run");
  app.add_option("--threads", options->threads, "Threads in each workload; 1 by default")
      ->check(CLI::Range(1, 1024));
  app.add_option("--jobs", options->jobs, "Cells at a time; 1 to get step times")->check(CLI::Range(1, 1024));
  app.add_option("--shard", options->shard, "Run one share of the cells")->type_name("K/N");
  app.add_flag("--resume", options->resume, "Keep the finished cells in --out");
  app.add_flag("--dry-run", options->dry_run, "Print the cells and run none");
  add_measuring(app, options->measuring);
  return [=] { return run_command(*options, timer); };
}

void add_details(CLI::App& app, bool& details) {
  app.add_flag("--details", details, "Also print the tables of layers and phases, and whole stacks");
}

Action declare_watch(CLI::App& app, const Strings& after_dashes) {
  const auto options = std::make_shared<WatchOptions>(WatchOptions{.command = after_dashes});
  app.usage("memslope watch [OPTIONS] (-- COMMAND... | --pid PID)");
  app.add_option("--pid", options->pid,
                 "Attach to a running process and its children, and leave them as they were")
      ->check(CLI::Range(1, 1 << 22).description(""));
  app.add_flag("--from-inside", options->from_inside)
      ->needs("--pid")
      ->group("");  // for `with memslope.watch()`
  app.add_option("--step", options->step_pattern, "Count each matching output line as a step")
      ->type_name("REGEX");
  add_size(app, "--max-slope", options->max_slope, "Fail only above this growth a step, or a second");
  add_size(app, "--max-peak", options->max_peak, "Fail only above this peak footprint");
  app.add_flag("--explain", options->explain, "Also name the Python variable that holds the growth");
  app.add_flag("--pass-status", options->passes_status,
               "Exit with the program's status, whatever its memory did")
      ->excludes("--max-slope")
      ->excludes("--max-peak");
  add_details(app, options->details);
  app.add_flag("--quiet", options->quiet, "Print no status line or warning while the program runs");
  add_measuring(app, options->measuring);
  return [=] { return watch_command(*options); };
}

Action declare_hunt(CLI::App& app) {
  const auto options = std::make_shared<HuntOptions>();
  app.add_option("word", options->words,
                 "Only the subjects, or the ways, that have one of these in their name");
  app.add_option_function<std::string>(
      "--device", [=](const std::string& name) { options->device = named<Device>(name, "device"); },
      "cpu, the default, or cuda");
  app.add_option("--also", options->other_pythons, "Try each leak on the torch of this Python too")
      ->type_name("PYTHON")
      ->allow_extra_args(false);
  app.add_option("--known", options->known, "The hunt whose leaks are not new; by default the published one")
      ->type_name("RECORD");
  app.add_option("--timeout", options->timeout, "The most time for confirming a suspect; 60 by default")
      ->type_name("SECONDS")
      ->check(CLI::Range(1.0, 1e9).description(""));
  app.add_option("--jobs", options->jobs, "Processes at a time")->check(CLI::Range(1, 1024));
  app.add_option("--shard", options->shard, "Try one share of the pairs")->type_name("K/N");
  app.add_flag("--resume", options->resume, "Keep what is finished in --out");
  app.add_flag("--dry-run", options->dry_run, "Print the pairs and try none");
  app.add_option("--out", options->out, "Write the record, its reports and each repro.py here")
      ->type_name("DIR");
  return [=] { return hunt_command(*options); };
}

// What the commands that measure nothing take.
struct Arguments {
  Path file;
  Path other_file;
  std::vector<Path> files;
  std::string format = "text";
  std::string case_id;
  Strings query;
  LogOptions log;
  bool json = false;
  bool symptoms = false;
  bool latest = false;
  bool why = false;
  bool details = false;
  bool brief = false;
  std::size_t samples = 0;
};

void declare_readers(CLI::App& app, Arguments& with, std::map<std::string, Action>& actions) {
  auto& list = *app.add_subcommand("list", "Show the cases and their variants");
  list.add_option("word", with.query, "Only the cases that match most of these words, or a report's number");
  list.add_flag("--symptoms", with.symptoms, "As a Markdown guide from symptom to cause")
      ->excludes(list.add_flag("--json", with.json, "As JSON"));
  actions["list"] = [&] { return list_command(with.query, with.json, with.symptoms); };

  auto& fit = *app.add_subcommand("fit", "Judge a log of memory figures");
  fit.add_option("file", with.file, "CSV, TSV or printed lines; - for standard input")->required();
  fit.add_option("--column", with.log.column, "The series, by name or number");
  fit.add_option("--unit", with.log.unit, "The values' unit, such as MiB");
  fit.add_option("--decimal", with.log.decimal_mark, "The decimal mark")->check(CLI::IsMember({".", ","}));
  fit.add_flag("--json", with.json, "Print a record");
  actions["fit"] = [&] { return fit_command(with.file, with.log, with.json); };

  auto& replay = *app.add_subcommand("replay", "Judge again what `watch --out` captured");
  replay.add_option("capture", with.file, "capture.json.zst, or its folder")->required();
  replay.add_option("--out", with.other_file, "Write results.json, report.md and report.html here")
      ->type_name("DIR");
  replay.add_flag("--why", with.why, "List the rules that decided the verdict");
  add_details(replay, with.details);
  actions["replay"] = [&] { return replay_command(with.file, with.other_file, with.why, with.details); };

  auto& report = *app.add_subcommand("report", "Render a record");
  report.add_option("record", with.file, "results.json, or its folder")->required();
  report.add_option("--format", with.format)->check(CLI::IsMember(names_of(every<Format>())));
  report.add_option("--case", with.case_id, "Only these cases, separated by commas");
  add_details(report, with.details);
  actions["report"] = [&] {
    return report_command(with.file, named<Format>(with.format), with.case_id, with.details);
  };

  auto& cite = *app.add_subcommand("cite", "Print Markdown to paste into an issue");
  cite.add_option("record", with.file, "results.json, or its folder")->required();
  cite.add_option("case", with.case_id,
                  "Only this case; or, after a watched run, a later one to show beside it");
  actions["cite"] = [&] { return cite_command(with.file, with.case_id); };

  auto& compare = *app.add_subcommand("compare", "Show what changed between two records");
  compare.add_option("old", with.file)->required();
  compare.add_option("new", with.other_file)->required();
  compare.add_option("--format", with.format)->check(CLI::IsMember({"text", "md", "html"}));
  actions["compare"] = [&] {
    return compare_command(with.file, with.other_file, named<Format>(with.format));
  };

  auto& history = *app.add_subcommand("history", "Show when each cell changed, over many nights' records");
  history.add_option("record", with.files, "One for each night, in any order")->required();
  history.add_option("--format", with.format)->check(CLI::IsMember(names_of(every<HistoryFormat>())));
  history.add_flag("--latest", with.latest,
                   "Only what the latest night brought to light, and the cells that it lacks");
  actions["history"] = [&] {
    return history_command(with.files, named<HistoryFormat>(with.format), with.latest);
  };

  auto& merge = *app.add_subcommand("merge", "Join shards, versions or a job's nodes into one record");
  merge.add_option("record", with.files)->required();
  merge.add_option("--out", with.other_file)->type_name("DIR")->required();
  merge.add_option("--samples", with.samples, "Thin the samples to this many, for publication")
      ->check(CLI::Range(2, 128));
  merge.add_flag("--brief", with.brief, "Leave out the series that no table or history needs");
  actions["merge"] = [&] { return merge_command(with.files, with.other_file, with.samples, with.brief); };
}

ExitStatus dispatch(Strings words, const Timer& timer) {
  // The watched command's words must reach it untouched by any parser.
  Strings after_dashes;
  if (const auto dashes = std::ranges::find(words, "--");
      dashes != words.end() && has(Strings{"watch", "screen"}, words.front())) {
    after_dashes.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  CLI::App app("Measures whether memory grows, how fast, and in which layer.", "memslope");
  app.set_version_flag("--version", "memslope " MEMSLOPE_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;
  std::map<std::string, Action> actions = {
      {"run", declare_run(*app.add_subcommand("run", "Measure and judge the cases"), timer)},
      {"watch", declare_watch(*app.add_subcommand("watch", "Measure a program of your own"), after_dashes)},
      {"hunt", declare_hunt(*app.add_subcommand("hunt", "Look for leaks in the torch of $PYTHON"))},
      {"screen", [&] { return screen_command(after_dashes); }}};
  app.add_subcommand("screen")->group("");  // It is the pytest plugin's, and not in the help.
  declare_readers(app, arguments, actions);
  const bool is_watch = !words.empty() && words.front() == "watch";
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return ExitStatus::as_expected;
    if (is_watch && after_dashes.empty())
      std::cerr << "The command goes after two dashes: memslope watch -- python train.py\n";
    return ExitStatus::bad_input;
  }
  if (app.get_subcommands().empty()) throw InputError("a command is needed\n" + app.help());
  return actions.at(app.get_subcommands().front()->get_name())();
}

}  // namespace

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw_errno("cannot write to standard output");
}

int command_line(Strings words, const Timer& timer) {
  // A file size limit is then an error like a full disk. Unlike SIG_IGN, a handler does not pass to children.
  std::signal(SIGXFSZ, [](int) {});
  take_child_signals();
  try {
    return static_cast<int>(dispatch(std::move(words), timer));
  } catch (const std::exception& error) {
    std::cerr << "memslope: " << printable(error.what()) << '\n';
    return static_cast<int>(dynamic_cast<const InputError*>(&error) != nullptr ? ExitStatus::bad_input
                                                                               : ExitStatus::no_answer);
  }
}

}  // namespace memslope
