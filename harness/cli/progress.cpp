#include "cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "report/evidence.h"
#include "report/render/document.h"
#include "suite/platform_setup.h"

namespace memslope {

Progress::Progress(std::size_t cells, double cost, int at_once)
    : terminal_(isatty(STDERR_FILENO) != 0),
      cells_(cells),
      cost_left_(cost),
      seconds_per_cost_(1.0 / at_once) {
  if (terminal_ && cells > 0) show("starting");
}

Progress::~Progress() {
  if (terminal_) std::cerr << "\r\x1B[K";
}

void Progress::finished(const Job& job, const Result& result) {
  ++done_;
  cost_left_ -= job.cost();
  cost_done_ += job.cost();
  constexpr std::size_t enough_to_go_by = 4;
  if (done_ >= enough_to_go_by) seconds_per_cost_ = (now() - start_) / cost_done_;
  const bool rehearsed = job.device == Device::cuda && rehearsal_is_wanted();
  show(printable(result.id) + (rehearsed ? " on the stand-in: " : ": ") + verdict_of(result));
}

void Progress::show(const std::string& latest) const {
  const std::string left = format_duration(std::ceil(std::max(1.0, cost_left_ * seconds_per_cost_)));
  const std::string line =
      fmt::format("[{}/{}{}] {}", done_, cells_, done_ < cells_ ? ", about " + left + " left" : "", latest);
  // A line that wraps cannot be overwritten.
  constexpr std::size_t narrowest_terminal = 79;
  std::cerr << (terminal_ ? "\r\x1B[K" + line.substr(0, narrowest_terminal) : line + "\n");
}

}  // namespace memslope
