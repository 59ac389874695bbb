#include "cli/live_status.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "report/evidence.h"
#include "report/render/document.h"
#include "report/watch/diagnosis.h"

namespace memslope {
namespace {

constexpr double first_seconds = 3;
constexpr double shortest_between_records = 0.5;
constexpr double longest_between_records = 30;
constexpr double longest_between_statuses = 600;
// A limit is in sight within this many times the run so far.
constexpr double sight = 10;

// On a terminal the line is put in above the cursor, which leaves a progress bar whole.
std::string beside_a_bar(const std::string& line, bool on_terminal) {
  if (!on_terminal) return "\n" + line + "\n";
  // Make room below, save the cursor, insert a row, write without wrapping, and return to the bar.
  return "\033D\033M\0337\r\033[L\033[?7l" + line + "\033[?7h\0338\033[B";
}

// Only if it will not block: the program may be filling the same pipe.
void say(const std::string& line) {
  pollfd errors{.fd = STDERR_FILENO, .events = POLLOUT};
  if (poll(&errors, 1, 0) > 0)
    write_all(STDERR_FILENO, beside_a_bar("memslope: " + printable(line), isatty(STDERR_FILENO) != 0));
}

}  // namespace

LiveStatus::LiveStatus(Judge judge, bool quiet, double limit)
    : judge_(std::move(judge)),
      quiet_(quiet),
      limit_(limit),
      next_record_(first_seconds),
      room_at_record_(limit) {}

double LiveStatus::take(const Capture& so_far) {
  if (so_far.seconds < next_record_ && !has_halved_room(so_far)) return shortest_between_records;
  if (working_.valid() && working_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return shortest_between_records;
  next_record_ = so_far.seconds + std::clamp(so_far.seconds / 30, first_seconds, longest_between_records);
  room_at_record_ = limit_ - so_far.peak_footprint;
  // std::async gets no launch policy, so that if no thread can be started, only the status updates are lost
  // and the run goes on.
  working_ = std::async([this, capture = so_far]() mutable {
    capture.ending.kind = Ending::Kind::running;
    try {
      tell(judge_(capture), capture.cuda == Cuda::stand_in);
    } catch (const std::exception& error) {
      if (!std::exchange(has_failed_, true)) say(error.what());
    }
  });
  return shortest_between_records;
}

// The kernel may kill memslope with the program, so records come closer together as the limit nears.
bool LiveStatus::has_halved_room(const Capture& so_far) const {
  return limit_ - so_far.peak_footprint < room_at_record_ / 2 && room_at_record_ > 0;
}

void LiveStatus::tell(const Result& result, bool rehearsed) {
  if (quiet_ || !result.observed.timeline) return;  // an obstacle leaves no figures
  const std::string label = rehearsed ? "(stand-in, no GPU) " : "";
  const Observation& observed = result.observed;
  const auto& forecast = result.judged.forecast;
  // Twice in a row, since a warm-up looks like growth.
  times_in_sight_ = forecast && !forecast->untouched && forecast->seconds < sight * observed.seconds
                        ? times_in_sight_ + 1
                        : 0;
  if (times_in_sight_ >= 2 && !std::exchange(has_warned_, true)) {
    say(label + "warning: " + growth_of(result));
    say(label + sentence_on(*forecast, observed.axis));
  }
  if (observed.seconds < next_status_ || observed.timeline->footprint.empty()) return;
  next_status_ = observed.seconds + std::min(observed.seconds, longest_between_statuses);
  say(label + fmt::format("{}{}, footprint {}; so far {}", format_duration(observed.seconds),
                          observed.steps_marked > 0 ? fmt::format(", {} steps", observed.steps_marked) : "",
                          format_amount(observed.timeline->footprint.back().y), growth_of(result)));
}

}  // namespace memslope
