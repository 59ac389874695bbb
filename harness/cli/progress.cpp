#include "cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "base/units.h"
#include "report/render/document.h"

namespace memslope {

Progress::Progress(std::size_t pieces, double cost, int at_once)
    : terminal_(isatty(STDERR_FILENO) != 0),
      pieces_(pieces),
      cost_left_(cost),
      seconds_per_cost_(1.0 / at_once) {
  if (terminal_ && pieces > 0) show("starting");
}

Progress::~Progress() {
  if (terminal_) std::cerr << "\r\x1B[K";
}

void Progress::finished(const std::string& latest, double cost, std::size_t pieces) {
  done_ += pieces;
  cost_left_ -= cost;
  cost_done_ += cost;
  constexpr std::size_t enough_to_go_by = 4;
  if (done_ >= enough_to_go_by) seconds_per_cost_ = (now() - start_) / cost_done_;
  show(printable(latest));
}

void Progress::show(const std::string& latest) const {
  const std::string left = format_duration(std::ceil(std::max(1.0, cost_left_ * seconds_per_cost_)));
  const std::string line =
      fmt::format("[{}/{}{}] {}", done_, pieces_, done_ < pieces_ ? ", about " + left + " left" : "", latest);
  // A line that wraps cannot be overwritten.
  constexpr std::size_t narrowest_terminal = 79;
  std::cerr << (terminal_ ? "\r\x1B[K" + line.substr(0, narrowest_terminal) : line + "\n");
}

}  // namespace memslope
