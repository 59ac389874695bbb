// The functions that a measured program may call.
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/state.h"
#include "probe/unseen.h"

using namespace memslope::probe;

namespace {

// A census waits for the main thread, but for no more than a step of another: a brief run would end first.
void hurry_census(CensusDesk& desk) {
  auto wanted = CensusDesk::State::wanted;
  if (desk.is_wanted() && syscall(SYS_gettid) != this_process)
    desk.state.compare_exchange_strong(wanted, CensusDesk::State::overdue);
}

void mark_step(Steps& steps) {
  hurry_census(slot->census);
  if (this_thread.last_step_end > 0)
    steps.seconds[steps.timed++ % steps.seconds.size()] =
        static_cast<float>(now() - this_thread.last_step_end);
  steps.gate.mark([&](std::uint64_t step) {
    if (!steps.wants_notes) return;
    StepNote& note = steps.notes[step % steps.notes.size()];
    note.steps = 0;
    note.process = this_process;
    note.counters = slot->counters();
    note.steps.store(step + 1, std::memory_order_release);
  });
  this_thread.last_step_end = now();  // a pause for a reading is no part of any step
}

PhaseTotals& phase_named(const char* name) {
  notice_fork();
  return slot->named_phases.named(name);
}

}  // namespace

extern "C" {

MEMSLOPE_EXPORT void memslope_step() {
  const KeptErrno kept;
  notice_fork();
  if (board != nullptr && board->steps.gate.belongs_to(this_process)) mark_step(board->steps);
}

MEMSLOPE_EXPORT std::uint64_t memslope_steps_marked() {
  return board != nullptr ? board->steps.gate.marks() : 0;
}

MEMSLOPE_EXPORT void memslope_enter_phase(const char* name) {
  phase_named(name).enter(slot->phase_figures(now()));
}

MEMSLOPE_EXPORT void memslope_leave_phase(const char* name) {
  phase_named(name).leave(slot->phase_figures(now()));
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
