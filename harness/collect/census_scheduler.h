#pragma once

#include <list>

#include "capture/diagnosis_state.h"
#include "collect/census_request.h"
#include "collect/census_schedule.h"
#include "collect/tree_reader.h"
#include "launch/attachment.h"

namespace memslope {

// Asks a tree's Python processes for censuses, where there is time and memory for them.
class CensusScheduler {
 public:
  CensusScheduler(const SharedStateFile& shared, const Plan& plan, double start, const Attachment* attachment)
      : shared_(shared), plan_(plan), start_(start), attachment_(attachment) {}

  // Asks the largest processes of a running job what they hold, and waits until their copies are made. `tend`
  // is called meanwhile.
  void take_stock(const QuickPoll& polled, bool deep, Capture& kept, const std::function<void()>& tend);

  // Collects the censuses that have finished, and requests those that are due.
  void tend(const QuickPoll& polled, bool is_loading, Capture& kept);
  // Asks for a deep census now, since memory has run out. It needs real room, whatever --max-memory says.
  // A program that is refused again and again is asked ever more rarely.
  void ask_at_refusal(pid_t process, Capture& kept);

  // Asks the largest processes before the job is killed, and waits until their copies are made. It gives up
  // if the job takes as much again as its limit.
  void take_last(const std::function<QuickPoll()>& poll, Capture& kept);

  void close(bool waits, Capture& kept);

  [[nodiscard]] std::vector<pid_t> without_copies(std::vector<pid_t> members) const;

  // Calls reader.walk(). If the tree has forked processes, the census copies are paused meanwhile, because
  // each page that a copy writes changes the other processes' shares of that page.
  bool walk(TreeReader& reader, const std::vector<pid_t>& members) const;

 private:
  void ask_at_shortage(pid_t process, Capture& kept);
  void collect(Capture& kept);
  void end_superseded(pid_t process);
  void follow_diagnosis(Moment moment);
  [[nodiscard]] double spare_memory(pid_t process, double footprint) const;
  void keep_room(double footprint, CensusTally& tally);
  std::vector<pid_t> fastest_growers(const std::vector<pid_t>& living);
  [[nodiscard]] std::size_t living_copies() const;
  [[nodiscard]] bool has_time_for(bool deep, Moment moment) const;
  CensusResult next_result();
  void ask(pid_t process, bool deep, double footprint, CensusTally& tally, bool is_urgent = false);

  const SharedStateFile& shared_;
  const Plan& plan_;
  double start_;
  const Attachment* attachment_;  // This is null unless the job was running already.
  off_t results_ = 0;
  bool is_taking_stock_ = false;
  Descriptor library_;
  CensusSchedule schedule_;
  std::list<CensusRequest> requests_;
  std::map<pid_t, double> first_sizes_;
  bool has_forked_processes_ = false;
  DiagnosisState diagnosis_state_ = DiagnosisState::open;
  double last_tended_ = 0;
  double busy_seconds_ = 0;
  double next_room_check_ = 0;
  double next_at_refusal_ = 0;
  double gap_between_refusals_ = 0.01;
};

}  // namespace memslope
