#pragma once

#include "base/clock.h"
#include "base/text.h"

namespace memslope {

// On standard error: one changing line on a terminal, a line for each finished piece of work elsewhere.
class Progress {
 public:
  // The cost is about how many seconds all the pieces take.
  Progress(std::size_t pieces, double cost, int at_once);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void finished(const std::string& latest, double cost, std::size_t pieces = 1);

 private:
  void show(const std::string& latest) const;

  bool terminal_;
  std::size_t pieces_;
  std::size_t done_ = 0;
  double cost_left_;
  double cost_done_ = 0;
  double seconds_per_cost_;
  double start_ = now();
};

}  // namespace memslope
