#include "cli/job_folder.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <functional>
#include <iostream>
#include <set>

#include "base/names.h"
#include "capture/file.h"
#include "cli/metrics_file.h"
#include "launch/launchers.h"
#include "os/host.h"
#include "os/variables.h"
#include "record/json.h"
#include "record/nodes.h"
#include "report/render/document.h"

namespace memslope {
namespace {

constexpr std::size_t tag_length = 8;

bool is_name_of_node(std::string_view name) {
  if (!name.starts_with("node-") && !name.starts_with("rank-")) return false;
  const std::string_view end = name.substr(name.find('-') + 1);
  const bool is_tag = end.starts_with('x') && end.size() == tag_length + 1;
  return !end.empty() &&
         end.find_first_not_of(is_tag ? "x0123456789abcdef" : "0123456789") == std::string_view::npos;
}

// It stops looking once it has found `most`.
std::vector<Path> node_folders_in(const Path& out, std::size_t most = Node::most) {
  std::vector<Path> folders;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(out, error), end;
       !error && entry != end && folders.size() < most; entry.increment(error)) {
    std::error_code ignored;
    if (is_name_of_node(entry->path().filename().string()) && entry->is_directory(ignored))
      folders.push_back(entry->path());
  }
  std::ranges::sort(folders);
  return folders;
}

bool is_link_to_node(const Path& file) {
  std::error_code ignored;
  return is_name_of_node(read_symlink(file, ignored).parent_path().string());
}

// The records that could be read, and the names of the others.
class Reading {
 public:
  void add(const std::string& name, const std::function<Record()>& read) {
    try {
      records.push_back(read());
    } catch (const InputError& error) {
      errors_.emplace_back(error.what());
      unreadable_.push_back(name);
    }
  }

  void throw_first_error() const {
    if (!errors_.empty()) throw InputError(errors_.front());
  }

  Record join(OtherJobs other_jobs) {
    constexpr std::size_t most_told = 3;
    for (std::size_t index = 0; index < std::min(errors_.size(), most_told); ++index)
      std::cerr << "memslope: " << printable(errors_[index]) << '\n';
    records.push_back({.unreadable = unreadable_});
    return join_nodes(std::move(records), other_jobs);
  }

  std::vector<Record> records;

 private:
  Strings errors_;
  Strings unreadable_;
};

}  // namespace

std::optional<Node> this_node(const Strings& command, Facts variables) {
  variables.merge(inherited_variables());
  std::optional<Node> node = node_from(command, variables);
  if (!node) return node;
  const auto time = std::chrono::system_clock::now().time_since_epoch();
  node->started_ms = std::chrono::duration_cast<std::chrono::milliseconds>(time).count();
  // Containers may have the same host name and process id, so the time to the nanosecond is added.
  const std::string tag = digest(fmt::format("{} {} {}", host_name(), getpid(), time.count()));
  node->name = name_of(node->kind) + "-" +
               (node->index ? std::to_string(*node->index) : "x" + tag.substr(0, tag_length));
  return node;
}

void add_ranks(Capture& capture) {
  if (!capture.run.node) return;
  std::set<int> ranks;
  for (const auto& [pid, process] : capture.names) {
    // Only a rank's first process counts, since Slurm's number also reaches the commands that torchrun runs.
    if (const auto rank = rank_in(process.label); rank && process.label.starts_with("rank "))
      ranks.insert(*rank);
  }
  capture.run.node->ranks.assign(ranks.begin(), ranks.end());
}

void link_if_alone(const Path& node_folder) {
  const Path out = node_folder.parent_path();
  const std::map<std::string, std::string> files_and_earlier = {
      {"results.json", "results.previous.json"},
      {capture_file_name, "capture.previous.json.zst"},
      {"report.md", ""},
      {"report.html", ""},
      {metrics_file_name, ""}};
  const auto is_alone = [&] { return node_folders_in(out, 2).size() == 1; };
  std::error_code ignored;
  for (const auto& [name, earlier] : is_alone() ? files_and_earlier : Facts()) {
    if (is_link_to_node(out / name) || !exists(node_folder / name, ignored)) continue;
    earlier.empty() ? static_cast<void>(remove(out / name, ignored))
                    : rename(out / name, out / earlier, ignored);
    create_symlink(node_folder.filename() / name, out / name, ignored);
  }
  // This looks again, since another node may have come while the links were made.
  for (const auto& [name, earlier] : is_alone() ? Facts() : files_and_earlier) {
    if (is_link_to_node(out / name)) remove(out / name, ignored);
  }
}

Record read_record_or_job(const Path& path) {
  const std::vector<Path> folders = node_folders_in(path);
  if (folders.empty()) return read_record(path);
  const Path own_file = path / "results.json";
  const bool is_link = is_link_to_node(own_file);
  if (is_link && folders.size() == 1) return read_record(path);

  Reading reading;
  // The folder may also hold a merge, or the record of a run on one node.
  if (std::error_code ignored; !is_link && exists(own_file, ignored))
    reading.add(own_file.filename(), [&] {
      Record own = read_record(path);
      own.unreadable.clear();  // The folders are read again.
      return own;
    });
  for (const Path& folder : folders) {
    reading.add(folder.filename(), [&] {
      Record record = read_record_without_id(folder);
      if (!has_nodes(record)) throw InputError(folder.string() + " is not the record of a job's node");
      return record;
    });
  }
  const auto latest = std::ranges::max_element(reading.records, {}, &Record::started);
  if (latest != reading.records.end() && !has_nodes(*latest)) return std::move(*latest);
  std::erase_if(reading.records, std::not_fn(has_nodes));
  if (reading.records.empty()) reading.throw_first_error();
  return reading.join(OtherJobs::leave_out);
}

std::vector<Record> read_for_merge(const std::vector<Path>& paths) {
  Reading reading;
  for (const Path& path : paths) reading.add(path, [&] { return read_record_or_job(path); });
  if (std::ranges::none_of(reading.records, has_nodes)) {
    reading.throw_first_error();
    return std::move(reading.records);
  }
  std::vector<Record> one;
  one.push_back(reading.join(OtherJobs::refuse));
  return one;
}

}  // namespace memslope
