#pragma once

#include <list>

#include "measure/census_request.h"
#include "measure/census_schedule.h"
#include "measure/outlook.h"
#include "measure/tree_reader.h"

namespace memslope {

// Asks a tree's Python processes for censuses, where there is time and memory for them.
class CensusOffice {
 public:
  CensusOffice(const SharedBoard& board, const Plan& plan, double start)
      : board_(board), plan_(plan), start_(start) {}

  // Takes in what has finished, and asks for what is due.
  void tend(const Glance& glance, bool is_loading, Capture& kept);
  void close(bool waits, Capture& kept);

  [[nodiscard]] std::vector<pid_t> without_copies(std::vector<pid_t> members) const;

  // Among forked processes the copies stand still meanwhile, since each page that they write changes hands.
  bool walk(TreeReader& reader, const std::vector<pid_t>& members) const;

 private:
  void collect(Capture& kept);
  void follow_outlook(Moment moment);
  [[nodiscard]] double spare_memory(pid_t process, double footprint) const;
  void keep_room(double footprint, CensusTally& tally);
  std::vector<pid_t> fastest_growers(const std::vector<pid_t>& living);
  [[nodiscard]] std::size_t living_copies() const;
  [[nodiscard]] bool has_time_for(bool deep, Moment moment) const;
  void ask(pid_t process, bool deep, double footprint, CensusTally& tally);

  const SharedBoard& board_;
  const Plan& plan_;
  double start_;
  Descriptor library_;
  CensusSchedule schedule_;
  std::list<CensusRequest> requests_;
  std::map<pid_t, double> first_sizes_;
  bool has_forked_processes_ = false;
  Outlook outlook_ = Outlook::open;
  double last_tended_ = 0;
  double busy_seconds_ = 0;
  double next_room_check_ = 0;
};

}  // namespace memslope
