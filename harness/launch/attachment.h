// Gets the probe into the processes of a job that is already running, and out again.
#pragma once

#include <map>
#include <memory>

#include "base/units.h"
#include "launch/shared_state_file.h"
#include "os/helper_process.h"

namespace memslope {

class Attachment {
 public:
  // With `is_invited` the root process loads the probe itself, and ptrace is never used.
  Attachment(SharedStateFile& shared, pid_t root, bool is_invited);

  // Enters the members, and waits a little for that.
  void begin(const std::vector<pid_t>& members);

  // Enters new members, and those that have something to do and run no hook. It never waits.
  void tend(const std::vector<pid_t>& members);

  // Lets go of the shared file, and has the probes notice that now. If memslope is killed instead, each
  // notices when its process next allocates.
  void end(const std::vector<pid_t>& members);

  // A census's copy writes its result into this file, which the probes hold.
  [[nodiscard]] const Descriptor& census_results() const { return census_results_; }

  // Returns why the largest process without a probe has none, or "".
  [[nodiscard]] std::string refusal() const;

 private:
  struct Member {
    std::unique_ptr<HelperProcess> helper;
    double next_try = 0;
    double tries = 0;
    bool is_settled = false;  // Its inherited memory has been noted.
    std::string refusal;
    double size = 0;
    double libraries = 0;  // at the last entry
    double overdue_since = unlimited;
    std::int64_t traffic_at_census = -1;
    pid_t ended_copy = 0;  // as the process numbers it
    double reap_by = unlimited;
  };

  [[nodiscard]] probe::ProcessState* living_state_of(pid_t process) const;
  [[nodiscard]] std::string paths() const;
  [[nodiscard]] bool is_worth_entering(pid_t process, const Member& member) const;
  bool has_work(pid_t process, probe::ProcessState& state, Member& member, double libraries) const;
  bool neglects_a_copy(pid_t process, const probe::ProcessState& state, Member& member) const;
  void enter(pid_t process, Member& member) const;
  static void take_outcome(Member& member);
  void wait_for_helpers(double seconds);
  void wait_for_invited();

  SharedStateFile& shared_;
  pid_t root_;
  bool is_invited_;
  std::string obstacle_;  // This says why no process can be entered.
  Descriptor lock_;
  Descriptor probe_;
  Descriptor unwinder_;
  Descriptor census_;
  Descriptor census_results_;
  std::map<pid_t, Member> members_;
  double next_look_ = 0;
};

}  // namespace memslope
