#include "record/record.h"

#include <fmt/format.h>

namespace memslope {

std::string Record::add_environment(const Facts& facts) {
  std::string content;
  for (const auto& [name, value] : facts) content += fmt::format("{}={}\n", name, value);
  std::string key = digest(content).substr(0, 8);
  environments[key] = facts;
  return key;
}

void Record::absorb(const Record& addition) {
  if (started.empty() || (!addition.started.empty() && addition.started < started))
    started = addition.started;
  environments.insert(addition.environments.begin(), addition.environments.end());
  cells.insert(cells.end(), addition.cells.begin(), addition.cells.end());
  for (const CaseNote& note : addition.cases) {
    const auto known = std::ranges::find(cases, note.id, &CaseNote::id);
    if (known == cases.end()) {
      cases.push_back(note);
    } else if (known->saw.empty() && !note.saw.empty()) {
      *known = note;  // the one with a symptom also says what was changed
    }
  }
}

CaseNote Record::note_for(const std::string& case_id) const {
  const auto note = std::ranges::find(cases, case_id, &CaseNote::id);
  return note == cases.end() ? CaseNote{.id = case_id} : *note;
}

Facts setting_of(Facts environment) {
  environment.erase("glibc");
  return environment;
}

std::string torch_source(const Facts& environment) {
  if (environment.contains("libtorch_source")) return environment.at("libtorch_source");
  // Before records had that fact, every pinned environment was conda's.
  const bool is_of_a_case = environment.contains("seed");
  return is_of_a_case && !has(Strings{"", "no", "wheel"}, lookup(environment, "pinned")) ? "conda" : "";
}

std::string torch_of(const Facts& environment) {
  const std::string source = torch_source(environment);
  return lookup(environment, "libtorch") + (source.empty() ? "" : " (" + source + ")");
}

bool is_rehearsal(const Facts& environment) { return lookup(environment, "gpu") == stand_in_gpu; }

bool has_rehearsal(const Record& record) {
  const auto is_rehearsed = [&](const auto& run) {
    return is_rehearsal(record.environments.at(run.environment));
  };
  return std::ranges::any_of(record.cells, is_rehearsed) || std::ranges::any_of(record.hunts, is_rehearsed);
}

ExitStatus exit_status_of(const Record& record) {
  std::vector<Status> statuses;
  for (const Result& cell : record.cells) statuses.push_back(cell.judged.status);
  for (const Comparison& comparison : record.comparisons) statuses.push_back(comparison.check.status);
  for (const Hunt& hunt : record.hunts)
    statuses.push_back(hunt.problems.empty() ? Status::pass : Status::error);
  if (has(statuses, Status::fail)) return ExitStatus::finding;
  if (has(statuses, Status::error) || !has(statuses, Status::pass)) return ExitStatus::no_answer;
  return ExitStatus::as_expected;
}

}  // namespace memslope
