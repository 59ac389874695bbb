#pragma once

#include "collect/reading.h"
#include "launch/plan.h"
#include "probe/shared_state.h"

namespace memslope {

// Where a copy writes its result. Those of a running job share one file, each at its own offset.
struct CensusResult {
  static constexpr off_t most_bytes = off_t{1} << 28U;

  Descriptor file;
  off_t offset = 0;
};

// Follows one census, from the request until the forked copy that takes the census has ended.
class CensusRequest {
 public:
  enum class Outcome {
    pending,
    taken,
    unanswered,
    failed,
    timed_out,
    lacked_memory,
    unconfined,
    not_started,
    withdrawn
  };

  // `shared_bytes` is the process's private memory, all of which may be duplicated while the copy lives. Any
  // thread may answer an urgent request at once, and it stands until it is ended.
  CensusRequest(pid_t process, const SharedStateFile& shared, const Path& library, CensusResult result,
                bool deep, double shared_bytes, bool is_urgent);
  CensusRequest(const CensusRequest&) = delete;
  CensusRequest& operator=(const CensusRequest&) = delete;
  ~CensusRequest();

  Outcome follow();
  void signal_copy(int signal) const;
  // Cancels the census. follow() returns `outcome` once the copy is gone.
  void end_as(Outcome outcome);

  [[nodiscard]] pid_t process() const { return process_; }
  [[nodiscard]] bool is_deep() const { return census_.deep; }
  [[nodiscard]] bool is_urgent() const { return is_urgent_; }
  [[nodiscard]] bool is_ending() const { return ending_.has_value(); }
  [[nodiscard]] double shared_bytes() const { return shared_bytes_; }
  [[nodiscard]] bool is_answered() const { return mailbox_ == nullptr; }
  [[nodiscard]] bool has_started(pid_t process) const;
  [[nodiscard]] CensusCopy copy() const;

  // Returns the census, whose moment is in seconds of the monotonic clock.
  [[nodiscard]] const TakenCensus& census() const { return census_; }

 private:
  Outcome await_answer();
  Outcome await_copy();

  [[nodiscard]] std::string take_result() const;

  pid_t process_;
  const PidNamespace& pids_;
  probe::CensusMailbox* mailbox_;  // This is null once the process has answered.
  double shared_bytes_;
  bool is_urgent_;
  double asked_;
  double next_look_ = 0;
  CensusResult result_;
  pid_t copy_ = 0;
  std::optional<Outcome> ending_;
  TakenCensus census_;
};

}  // namespace memslope
