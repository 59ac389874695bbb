// The functions that a measured program may call.
#include <cerrno>
#include <ctime>

#include "probe/state.h"

using namespace memslope::probe;

namespace {

double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

extern "C" {

MEMSLOPE_EXPORT void memslope_step() {
  if (board == nullptr || !board->gate.belongs_to(this_process)) return;
  const int saved_errno = errno;
  if (this_thread.last_step_end > 0) {
    board->step_seconds[board->steps_timed++ % board->step_seconds.size()] =
        static_cast<float>(now() - this_thread.last_step_end);
  }
  board->gate.mark([] { board->noted = slot->counters(); });
  this_thread.last_step_end = now();  // a pause for a reading is no part of any step
  errno = saved_errno;
}

MEMSLOPE_EXPORT void memslope_device(std::uint64_t allocated, std::uint64_t reserved) {
  notice_fork();
  slot->device_allocated = allocated;
  slot->device_reserved = reserved;
  slot->reports_device = true;
}

MEMSLOPE_EXPORT void memslope_pinned(std::uint64_t in_use) {
  notice_fork();
  slot->pinned = in_use;
  slot->reports_pinned = true;
}

}  // extern "C"
