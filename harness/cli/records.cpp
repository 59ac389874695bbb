// The commands that measure nothing.
#include <iostream>

#include "capture/file.h"
#include "cli/commands.h"
#include "cli/job_folder.h"
#include "cli/results_folder.h"
#include "cli/watch_record.h"
#include "diagnose/diagnose.h"
#include "diagnose/growth/fitted_log.h"
#include "mask/mask.h"
#include "os/host.h"
#include "record/json.h"
#include "record/merge.h"
#include "record/nodes.h"
#include "report/corpus/catalogue.h"
#include "report/prose.h"
#include "report/render/document.h"
#include "report/watch/why.h"
#include "suite/comparisons.h"
#include "suite/manifest.h"
#include "suite/search.h"

namespace memslope {

ExitStatus list_command(const Strings& query, bool as_json, bool by_symptom) {
  const std::vector<Case> cases = query.empty() ? load_cases() : matching(load_cases(), query);
  if (by_symptom)
    print(symptom_guide(cases));
  else
    print(as_json ? list_as_json(cases) : list_as_text(cases));
  if (!cases.empty() || query.empty()) return ExitStatus::as_expected;
  std::cerr << "memslope: no case matches '" << printable(join(query, " "))
            << "'; `memslope list` shows them all\n";
  return ExitStatus::no_answer;
}

ExitStatus fit_command(const Path& file, const LogOptions& options, bool as_json) {
  constexpr auto largest_log = static_cast<std::size_t>(256 * mebibyte);
  std::string text = read_input(file, largest_log);
  Record record;
  try {
    record.cells = fit_log(read_log(std::move(text), options));
  } catch (const InputError& error) {
    throw InputError((file == "-" ? "standard input" : file.string()) + ": " + error.what());
  }
  for (Result& result : record.cells) {
    result.environment = record.add_environment({});
    result.prose = prose_of_log(result);
  }
  print(as_json ? to_json_text(masked(record)) : render(record, Format::text));
  return exit_status_of(record);
}

ExitStatus replay_command(const Path& file, const Path& out, bool why, bool details) {
  const Captures captures = read_captures(file);
  std::optional<ResultsFolder> folder;
  if (!out.empty()) folder.emplace(out);
  Record record{.started = captures.started};
  for (const Capture& capture : captures.runs)
    add_result(record, diagnose(capture).result, capture.environment);
  Corpus corpus;
  add_advice(record, corpus);
  print(render(as_saved(masked(record)), Format::text, details));
  for (const Capture& capture : captures.runs) {
    if (why) print(words_for_deciding_rules(deciding_rules(capture)));
  }
  if (folder) folder->save_with_reports(record);
  return exit_status_of(record);
}

ExitStatus report_command(const Path& file, Format format, const std::string& case_id, bool details) {
  const Record record = masked(read_record_or_job(file));
  print(render(case_id.empty() ? record : only_case(record, case_id), format, details));
  return ExitStatus::as_expected;
}

ExitStatus cite_command(const Path& file, const std::string& case_id) {
  const Record record = masked(read_record_or_job(file));
  // A watched run has no cases, so a second word is a second run.
  if (is_watched(record) && !case_id.empty()) {
    const Record after = masked(read_record_or_job(case_id));
    if (!is_watched(after)) throw InputError(case_id + " is no record of `watch`, and the first is");
    print(render(compare_runs(record, after), record, after, Format::md));
    return ExitStatus::as_expected;
  }
  print(cite(case_id.empty() ? record : only_case(record, case_id), installation() / "share/memslope/cases",
             repository_address()));
  return ExitStatus::as_expected;
}

ExitStatus compare_command(const Path& before, const Path& after, Format format) {
  const Record old = masked(read_record_or_job(before));
  const Record current = masked(read_record_or_job(after));
  if (is_watched(old) && is_watched(current)) {
    const std::vector<RunChange> changes = compare_runs(old, current);
    print(render(changes, old, current, format));
    return exit_status_of(changes);
  }
  const Difference difference = compare(old, current);
  print(render(difference, format));
  return exit_status_of(difference);
}

ExitStatus history_command(const std::vector<Path>& files, HistoryFormat format, bool latest) {
  History history = history_of(read_nights(files, usable_cores()));
  if (latest) keep_news(history);
  print(render(history, format));
  return exit_status_of(history);
}

ExitStatus merge_command(const std::vector<Path>& files, const Path& out, std::size_t samples, bool brief) {
  std::vector<Record> records = read_for_merge(files);
  Record merged = has_nodes(records.front()) ? std::move(records.front()) : merge(records);
  if (is_job(merged)) shorten_processes(merged);
  complete(merged);
  word_comparisons(merged);
  if (brief) make_brief(merged);
  if (samples > 0) shrink(merged, samples);
  print(render(ResultsFolder(out).save_with_reports(merged), Format::text));
  const bool has_gaps = has_nodes(merged) ? !attendance_of(merged).is_complete : !gaps_in(merged).empty();
  const ExitStatus status = exit_status_of(merged);
  return status == ExitStatus::as_expected && has_gaps ? ExitStatus::no_answer : status;
}

}  // namespace memslope
