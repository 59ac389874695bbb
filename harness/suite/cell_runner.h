#pragma once

#include "suite/matrix.h"
#include "suite/platform_setup.h"

namespace memslope {

struct Conditions {
  std::vector<Platform>
      platforms;  // of the jobs to come; a GPU or a Python is left alone unless one needs it
  int threads = 1;
  Facts variables;  // from --env
  std::optional<double> timeout;
  double max_memory = unlimited;
  bool alone = true;  // no other cell runs at the same time
};

// Measures and judges corpus cells, each in a fresh process with a fixed environment.
class CellRunner {
 public:
  explicit CellRunner(Conditions conditions);

  // A record of the one cell, without its prose. Whatever goes wrong with the workload is that cell's status.
  [[nodiscard]] Record run(const Job& job) const;

  // The same for a cell that could not be run at all.
  [[nodiscard]] Record give_up(const Job& job, Obstacle obstacle) const;

  // Known before it runs.
  [[nodiscard]] std::optional<Obstacle> reason_to_skip(const Job& job) const;

  // As far as it is known before the cell runs.
  [[nodiscard]] const Facts& environment(const Job& job) const {
    return setups_.at(job.platform()).environment();
  }

  // Changes with the workload, its manifest, the probe and the allocator.
  static std::string build_of(const Job& job);

 private:
  [[nodiscard]] Plan plan_for(const Job& job) const;
  Observation observe_job(const Job& job, Facts& environment) const;

  Conditions conditions_;
  std::map<Platform, PlatformSetup> setups_;
};

}  // namespace memslope
