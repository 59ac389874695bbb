// What `watch` tells and saves while the program still runs.
#pragma once

#include <functional>
#include <future>

#include "capture/capture.h"
#include "record/result.h"

namespace memslope {

class LiveStatus {
 public:
  // It judges a run so far, and saves it if there is a place to.
  using Judge = std::function<Result(const Capture&)>;

  LiveStatus(Judge judge, bool quiet, double limit);

  // For Plan::on_progress. The work is done on another thread, since a program may be waiting for a reading.
  double take(const Capture& so_far);

 private:
  [[nodiscard]] bool has_halved_room(const Capture& so_far) const;
  void tell(const Result& result, bool rehearsed);

  Judge judge_;
  bool quiet_;
  double limit_;  // of memory
  double next_record_;
  double room_at_record_;
  double next_status_ = 10;
  int times_in_sight_ = 0;
  bool has_warned_ = false;
  bool has_failed_ = false;
  std::future<void> working_;  // last, so that it is waited for first
};

}  // namespace memslope
