#include "report/watch/node_names.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/words.h"

namespace memslope {
namespace {

std::string first_few(Strings names, std::size_t most) {
  if (names.size() > most) {
    const std::size_t rest = names.size() - most;
    names.resize(most);
    names.push_back(fmt::format("{} more", rest));
  }
  return in_words(names);
}

std::string missing_nodes(const Record& job, std::size_t most) {
  const Attendance attendance = attendance_of(job);
  const std::string kind = name_of(node_of(job.cells.front())->kind);
  if (!attendance.missing.empty()) return "Missing: " + numbered(kind, attendance.missing, most) + ".";
  if (attendance.present == attendance.expected) return "";
  std::vector<int> ranks;
  for (const Result& run : job.cells) std::ranges::copy(node_of(run)->ranks, std::back_inserter(ranks));
  return fmt::format("Missing: {}, which the launcher did not number.{}",
                     counted(static_cast<std::size_t>(attendance.expected - attendance.present), kind),
                     ranks.empty() ? "" : " This report has only " + numbered("rank", ranks, most) + ".");
}

}  // namespace

std::string numbered(const std::string& thing, std::vector<int> numbers, std::size_t most) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  Strings ranges;
  std::size_t first = 0;
  while (first < numbers.size() && ranges.size() < most) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] - 1 == numbers[last]) ++last;
    ranges.push_back(std::to_string(numbers[first]) +
                     (last > first ? fmt::format("-{}", numbers[last]) : ""));
    first = last + 1;
  }
  if (first < numbers.size()) ranges.push_back(fmt::format("{} more", numbers.size() - first));
  return thing + (numbers.size() == 1 ? " " : "s ") + in_words(ranges);
}

std::string nodes_named(const std::vector<const Result*>& runs, std::size_t most) {
  std::vector<int> indices;
  std::vector<int> ranks;
  Strings names;
  bool all_have_ranks = true;
  for (const Result* run : runs) {
    const Node& node = *node_of(*run);
    if (node.index) indices.push_back(*node.index);
    std::ranges::copy(node.ranks, std::back_inserter(ranks));
    all_have_ranks = all_have_ranks && !node.ranks.empty();
    add_once(names, node.name);
  }
  if (indices.size() == runs.size()) return numbered(name_of(node_of(*runs.at(0))->kind), indices, most);
  if (!all_have_ranks) return first_few(names, most);
  return (names.size() == 1 ? "the node of " : "the nodes of ") + numbered("rank", ranks, most);
}

Strings sentences_on_absent_nodes(const Record& job, std::size_t most) {
  Strings sentences = {missing_nodes(job, most)};
  if (!job.unreadable.empty())
    sentences.push_back("No record, or a damaged one, is in " + first_few(job.unreadable, most) + ".");
  if (!job.other_runs.empty())
    sentences.push_back("Left out, as records of an earlier job: " + first_few(job.other_runs, most) + ".");
  if (const Node& node = *node_of(job.cells.front()); node.count == 0)
    sentences.push_back(fmt::format(
        "The launcher did not say how many {}s the job has, so more may be missing.", name_of(node.kind)));
  std::erase(sentences, "");
  return sentences;
}

std::string sentence_on_other_nodes(const Record& record) {
  if (!has_nodes(record)) return "";
  const Attendance attendance = attendance_of(record);
  const Result& run = record.cells.front();
  const std::string kind = name_of(node_of(run)->kind);
  std::string others = "any others";
  if (attendance.expected > 1)
    others = counted(static_cast<std::size_t>(attendance.expected - 1), "other " + kind);
  if (!attendance.missing.empty()) others = numbered(kind, attendance.missing, few_names);
  return fmt::format(
      "This report is of {}, and lacks {}. `memslope report` of a shared --out, or `memslope merge`, joins "
      "all that left a record.",
      nodes_named({&run}, few_names), others);
}

}  // namespace memslope
