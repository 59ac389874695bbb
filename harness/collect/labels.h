// Names processes as a PyTorch user knows them.
#pragma once

#include "base/text.h"
#include "collect/attribution.h"

namespace memslope {

class Labels {
 public:
  // "rank 1", "loader worker 0 of rank 1", "main process" or "ffmpeg (pid 12)".
  std::map<pid_t, std::string> of(std::span<const ProcessReading> tree, pid_t root);

 private:
  struct Role {
    std::string name;  // when the rest was found
    std::string rank;
    std::optional<int> worker;
    bool is_first_of_rank = false;
    bool is_launcher = false;  // of ranks, as torchrun is; Slurm gives it a rank of its own
  };
  [[nodiscard]] int first_free_worker(const std::string& rank) const;

  std::map<pid_t, Role> roles_;
};

}  // namespace memslope
