#pragma once

#include <map>

#include "launch/shared_state_file.h"
#include "os/procfs.h"

namespace memslope {

// The files in /dev/shm that the tree created. It takes the shared state's notes of them, so a shared state
// has only one.
class SharedFiles {
 public:
  explicit SharedFiles(const SharedStateFile& shared) : created_(shared.created_files()) {}

  // The space taken by those that are still linked, mapped or not. Absent until the tree has made one, and
  // while there is a file that may be among more than the shared state could note between two calls.
  Amount bytes();

 private:
  using Inode = probe::CreatedFiles::Inode;
  struct File {
    bool certain = true;
    int times_missed = 0;
  };

  bool take_notes();

  probe::CreatedFiles& created_;
  std::uint64_t notes_taken_ = 0;
  time_t last_call_ = time(nullptr);
  std::map<Inode, File> files_;
};

}  // namespace memslope
