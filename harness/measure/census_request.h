#pragma once

#include "measure/measure.h"
#include "measure/reading.h"
#include "probe/board.h"

namespace memslope {

// One census, from the request until its copy has ended.
class CensusRequest {
 public:
  enum class Outcome { pending, taken, unanswered, failed, timed_out, lacked_memory };

  // The copy is killed if it comes to hold more than `most_bytes`. `package` is the folder with the census.
  CensusRequest(pid_t process, probe::CensusDesk& desk, const Path& package, bool deep, double most_bytes);
  CensusRequest(const CensusRequest&) = delete;
  CensusRequest& operator=(const CensusRequest&) = delete;
  ~CensusRequest();

  void wake();  // its copy does no work until then
  Outcome follow();
  void signal_copy(int signal) const;
  void end_as(Outcome outcome);  // which follow() gives once the copy is gone

  [[nodiscard]] pid_t process() const { return process_; }
  [[nodiscard]] bool is_deep() const { return census_.deep && !ending_; }
  [[nodiscard]] double most_bytes() const { return most_bytes_; }
  [[nodiscard]] bool is_answered() const { return desk_ == nullptr; }
  [[nodiscard]] bool is_asleep() const { return !woken_; }
  [[nodiscard]] bool has_started(pid_t process) const;
  [[nodiscard]] CensusCopy copy() const;

  // Its seconds are those of the monotonic clock.
  [[nodiscard]] const TakenCensus& census() const { return census_; }

 private:
  Outcome await_answer();
  Outcome await_copy();
  bool is_stuck();

  pid_t process_;
  probe::CensusDesk* desk_;  // until it has answered
  double most_bytes_;
  double asked_;
  std::optional<double> woken_;
  double next_look_ = 0;
  Amount cpu_seconds_;
  int idle_looks_ = 0;  // in a row
  Descriptor file_;     // holds the script, which writes its result over itself
  pid_t copy_ = 0;
  std::optional<Outcome> ending_;
  TakenCensus census_;
};

}  // namespace memslope
