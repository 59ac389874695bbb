#pragma once

#include <map>

#include "launch/shared_state_file.h"
#include "os/procfs.h"

namespace memslope {

// Measures the files that the tree created in /dev/shm. It consumes the probes' notes of those files, so
// there must be only one SharedFiles for each SharedStateFile.
class SharedFiles {
 public:
  explicit SharedFiles(const SharedStateFile& shared) : created_(shared.created_files()) {}

  // Returns the space taken by the files that are still linked, mapped or not. Returns nothing until the tree
  // has made a file. It also returns nothing while a file exists that may or may not be the tree's, which
  // happens when more files are created between two calls than the probes can note.
  Amount bytes();

 private:
  using Inode = probe::CreatedFiles::Inode;
  struct File {
    bool certain = true;
    int times_missed = 0;
    Path path;  // at the last listing
  };

  bool take_notes();
  [[nodiscard]] Amount bytes_at_known_paths() const;

  probe::CreatedFiles& created_;
  std::uint64_t notes_taken_ = 0;
  time_t last_call_ = time(nullptr);
  std::map<Inode, File> files_;
};

}  // namespace memslope
