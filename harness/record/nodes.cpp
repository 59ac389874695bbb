#include "record/nodes.h"

#include <fmt/format.h>

#include <charconv>
#include <ranges>
#include <set>
#include <utility>

namespace memslope {
namespace {

// All that one `watch` saved: a run for each allocator and repeat.
struct NodeRuns {
  Node node;
  std::vector<Result> cells;
  double seconds = 0;

  [[nodiscard]] double ended_ms() const { return static_cast<double>(node.started_ms) + 1000 * seconds; }
};

// Takes the cells out of the records. Of two copies of one node's record, the one that was saved later stays.
std::vector<NodeRuns> take_nodes(std::vector<Record>& records) {
  using ByNameAndStart = std::map<std::pair<std::string, std::int64_t>, NodeRuns>;
  ByNameAndStart all;
  for (Record& record : records) {
    ByNameAndStart own;
    for (Result& cell : std::exchange(record.cells, {})) {
      const Node* node = node_of(cell);
      if (node == nullptr)
        throw InputError("the record of a job's node can be merged only with those of its other nodes");
      NodeRuns& runs = own[{node->name, node->started_ms}];
      runs.node = *node;
      runs.seconds += cell.observed.seconds;
      cell.id = fmt::format("watch/{}/{}", cell.allocator(), node->name);
      runs.cells.push_back(std::move(cell));
    }
    for (auto& [key, runs] : own) {
      if (runs.seconds >= all[key].seconds) all[key] = std::move(runs);
    }
  }
  std::vector<NodeRuns> nodes;
  for (NodeRuns& runs : all | std::views::values) nodes.push_back(std::move(runs));
  return nodes;
}

// Gathers the nodes of the job that started last. They must be offered in the order of their ends, last
// first.
class LatestJob {
 public:
  explicit LatestJob(const Node& latest) : latest_(latest), started_ms_(latest.started_ms) {}

  // Returns why the node is of another job, or "" if it has joined this one.
  std::string admit(const NodeRuns& runs) {
    const Node& node = runs.node;
    const auto differs = [&](const char* how) {
      return fmt::format("{} and {} {}", node.name, latest_.name, how);
    };
    if (node.job != latest_.job) return differs("were started with different job ids or ports");
    if (node.kind != latest_.kind || node.count != latest_.count)
      return differs("were started in jobs of different sizes");
    if (node.name == latest_.name ? node.started_ms != latest_.started_ms : names_.contains(node.name))
      return "there are two runs of " + node.name;
    // A rerun looks like the run before it, but the nodes of one run work at the same time.
    if (!node.has_unique_job && runs.ended_ms() < static_cast<double>(started_ms_))
      return differs("did not run at the same time, by their clocks");
    started_ms_ = std::min(started_ms_, node.started_ms);
    names_.insert(node.name);
    return "";
  }

  [[nodiscard]] bool includes(const std::string& name) const { return names_.contains(name); }

 private:
  Node latest_;
  std::int64_t started_ms_;
  std::set<std::string> names_;
};

// Adds what a record holds beside its cells.
void add_context(Record& job, const Record& record) {
  job.environments.insert(record.environments.begin(), record.environments.end());
  for (const Lead& lead : record.leads) {
    if (std::ranges::count(job.leads, lead.case_id, &Lead::case_id) == 0) job.leads.push_back(lead);
  }
  for (const std::string& name : record.unreadable) add_once(job.unreadable, name);
  for (const std::string& name : record.other_runs) add_once(job.other_runs, name);
}

}  // namespace

const Node* node_of(const Result& result) {
  const auto* run = std::get_if<WatchedRun>(&result.subject);
  return run != nullptr && run->node ? &*run->node : nullptr;
}

bool has_nodes(const Record& record) {
  return !record.cells.empty() &&
         std::ranges::all_of(record.cells, [](const Result& cell) { return node_of(cell) != nullptr; });
}

bool is_job(const Record& record) {
  const auto is_of_another_node = [&](const Result& cell) {
    return node_of(cell)->name != node_of(record.cells.front())->name;
  };
  return has_nodes(record) && (!record.unreadable.empty() || !record.other_runs.empty() ||
                               std::ranges::any_of(record.cells, is_of_another_node));
}

std::optional<int> rank_in(std::string_view label) {
  constexpr std::string_view word = "rank ";
  const std::size_t at = label.rfind(word);
  int rank = 0;
  if (at == std::string_view::npos ||
      std::from_chars(label.data() + at + word.size(), label.data() + label.size(), rank).ec != std::errc())
    return std::nullopt;
  return rank;
}

Record join_nodes(std::vector<Record> records, OtherJobs other_jobs) {
  Record job;
  std::map<std::string, std::string> starts;
  for (const Record& record : records) {
    add_context(job, record);
    for (const Result& cell : record.cells) {
      if (const Node* node = node_of(cell)) starts[node->name] = record.started;
    }
  }
  std::vector<NodeRuns> nodes = take_nodes(records);
  if (nodes.empty()) throw InputError("there is no record of a node");
  LatestJob latest(
      std::ranges::max_element(nodes, {}, [](const NodeRuns& runs) { return runs.node.started_ms; })->node);
  std::ranges::stable_sort(nodes, std::greater(), &NodeRuns::ended_ms);
  for (NodeRuns& runs : nodes) {
    if (const std::string why = latest.admit(runs); why.empty()) {
      job.absorb({.started = starts.at(runs.node.name)});
      std::ranges::move(runs.cells, std::back_inserter(job.cells));
    } else if (other_jobs == OtherJobs::refuse) {
      throw InputError("these are not the records of one job: " + why);
    } else {
      add_once(job.other_runs, runs.node.name);
    }
  }
  std::ranges::stable_sort(job.cells, {}, [](const Result& cell) {
    const Node& node = *node_of(cell);
    return std::tie(node.index, node.ranks, node.name);
  });
  std::erase_if(job.other_runs, [&](const std::string& name) { return latest.includes(name); });
  std::erase_if(job.environments, [&](const auto& entry) {
    return std::ranges::count(job.cells, entry.first, &Result::environment) == 0;
  });
  return job;
}

void shorten_processes(Record& job) {
  for (Result& cell : job.cells) {
    for (Process& process : cell.observed.processes) {
      process.footprint.clear();
      for (Series& series : process.series | std::views::values) series.samples = thin(series.samples, 2);
    }
  }
}

Attendance attendance_of(const Record& record) {
  std::set<std::string> names;
  std::set<int> indices;
  bool is_running = false;
  for (const Result& cell : record.cells) {
    const Node& node = *node_of(cell);
    names.insert(node.name);
    if (node.index) indices.insert(*node.index);
    is_running |= cell.observed.ending.kind == Ending::Kind::running;
  }
  Attendance attendance{.present = static_cast<int>(names.size())};
  attendance.expected = std::max({node_of(record.cells.front())->count, attendance.present,
                                  indices.empty() ? 0 : *indices.rbegin() + 1});
  for (int index = 0; indices.size() == names.size() && index < attendance.expected; ++index) {
    if (!indices.contains(index)) attendance.missing.push_back(index);
  }
  attendance.is_complete =
      attendance.present == attendance.expected && !is_running && record.unreadable.empty();
  return attendance;
}

}  // namespace memslope
