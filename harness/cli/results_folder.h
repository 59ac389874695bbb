#pragma once

#include "base/files.h"
#include "capture/capture.h"
#include "record/record.h"

namespace memslope {

// The folder that --out names. It belongs to one run at a time.
class ResultsFolder {
 public:
  // An empty path makes a new folder under memslope-out/. Throws InputError if it is unwritable or in use.
  // A node of a job gets a folder of its own inside it.
  explicit ResultsFolder(Path path, const std::optional<Node>& node = {});

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Path record_file() const { return path_ / "results.json"; }

  // A record that was there before is kept as results.previous.json, unless it is being resumed.
  void save_record(const Record& record);
  Record save_with_reports(const Record& record);  // which returns it as it was saved
  void save_captures(Captures captures);           // which keeps an earlier one likewise
  void resume() { replaced_earlier_ = true; }

 private:
  void save_masked(const std::string& text);

  Path path_;
  bool is_of_node_;
  Descriptor lock_;
  bool replaced_earlier_ = false;
  bool replaced_capture_ = false;
};

// With its numbers rounded as in the file, so that a report printed now is the one that the file gives later.
Record as_saved(const Record& record);

}  // namespace memslope
