// Names processes as a PyTorch user knows them.
#pragma once

#include "base/text.h"
#include "collect/attribution.h"

namespace memslope {

class Labels {
 public:
  // Returns a label for each process, such as "rank 1", "loader worker 0 of rank 1", "main process" or
  // "ffmpeg (pid 12)".
  std::map<pid_t, std::string> of(std::span<const ProcessReading> tree, pid_t root);

 private:
  struct Role {
    std::string name;  // The process had this name when the other fields were found.
    std::string rank;
    std::optional<int> worker;
    bool is_first_of_rank = false;
    // The process starts ranks, as torchrun does. Slurm gives such a process a rank of its own.
    bool is_launcher = false;
  };
  [[nodiscard]] int first_free_worker(const std::string& rank) const;

  std::map<pid_t, Role> roles_;
};

}  // namespace memslope
