#include "cli/results_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <ctime>

#include "base/names.h"
#include "capture/file.h"
#include "cli/job_folder.h"
#include "mask/mask.h"
#include "record/json.h"
#include "report/report.h"

namespace memslope {
namespace {

Path new_folder_name() {
  const std::time_t time = std::time(nullptr);
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S-", std::localtime(&time));
  return Path("memslope-out") / (stamp.data() + std::to_string(getpid()));
}

}  // namespace

ResultsFolder::ResultsFolder(Path path, const std::optional<Node>& node)
    : path_(path.empty() ? new_folder_name() : std::move(path)), is_of_node_(node.has_value()) {
  if (node) path_ /= node->name;
  const auto refuse = [&](const std::string& cause) {
    return InputError("cannot write results to " + path_.string() + ": " + cause);
  };
  std::error_code error;
  create_directories(path_, error);
  if (error) throw refuse(error.message());
  lock_ = Descriptor(open((path_ / ".lock").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!lock_) throw refuse(std::strerror(errno));
  // Unlike flock, this lock does not pass to forked supervisors, so it ends with this process.
  if (lockf(lock_.get(), F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN))
    throw refuse("another run is using it");
  try {
    write_atomically(path_ / ".trial", "is there room?\n");
    remove(path_ / ".trial");
  } catch (const std::system_error& failure) {
    throw refuse(failure.code().message());
  }
}

void ResultsFolder::save_masked(const std::string& text) {
  if (!std::exchange(replaced_earlier_, true) && is_regular_file(record_file()))
    rename(record_file(), path_ / "results.previous.json");
  write_atomically(record_file(), text);
}

void ResultsFolder::save_record(const Record& record) { save_masked(to_json_text(masked(record))); }

void ResultsFolder::save_captures(Captures captures) {
  const Path file = path_ / capture_file_name;
  if (!std::exchange(replaced_capture_, true) && is_regular_file(file))
    rename(file, path_ / "capture.previous.json.zst");
  write_atomically(file, to_file_content(masked(std::move(captures))));
  if (is_of_node_) link_if_alone(path_);
}

Record ResultsFolder::save_with_reports(const Record& record) {
  const std::string text = to_json_text(masked(record));
  save_masked(text);
  Record saved = parse_record(text, "the new record");
  for (const Format format : {Format::md, Format::html})
    write_atomically(path_ / ("report." + name_of(format)), render(saved, format));
  if (is_of_node_) link_if_alone(path_);
  return saved;
}

Record as_saved(const Record& record) { return parse_record(to_json_text(record), "the new record"); }

}  // namespace memslope
