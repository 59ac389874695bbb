// Which part of a distributed job one `watch` saw.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memslope {

struct Node {
  enum class Kind { node, rank };  // A launcher starts one `watch` for each node, or one for each rank.
  static constexpr int most = 1 << 20;

  Kind kind = Kind::node;
  std::optional<int> index;     // A rendezvous numbers the nodes only after they have started.
  int count = 0;                // The job has at least this many. Zero means that the launcher did not say.
  std::string name;             // of its folder: "node-3", or "node-x5be0a1c2" if it has no index
  std::string job;              // This digest is the same on all nodes of a job.
  std::string master;           // This digest of the master's address and the script is usually the same too.
  bool has_unique_job = false;  // A rerun would have another `job`.
  std::int64_t started_ms = 0;  // since 1970
  std::vector<int> ranks;       // that ran on it
};

}  // namespace memslope
