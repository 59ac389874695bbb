// The functions that a measured program may call.
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/state.h"
#include "probe/unseen.h"

using namespace memslope::probe;

namespace {

// A census waits for the main thread, but for no more than a step of another: a brief run would end first.
void hurry_census(CensusMailbox& mailbox) {
  auto wanted = CensusMailbox::State::wanted;
  if (mailbox.is_wanted() && syscall(SYS_gettid) != this_process)
    mailbox.state.compare_exchange_strong(wanted, CensusMailbox::State::overdue);
}

void mark_step(Steps& steps) {
  hurry_census(process_state->census);
  if (this_thread.last_step_end > 0)
    steps.seconds[steps.timed++ % steps.seconds.size()] =
        static_cast<float>(now() - this_thread.last_step_end);
  const auto note_step = [&](std::uint64_t step) {
    if (!steps.wants_notes) return;
    StepNote& note = steps.notes[step % steps.notes.size()];
    note.steps = 0;
    note.process = this_process;
    note.counters = process_state->counters();
    note.steps.store(step + 1, std::memory_order_release);
  };
  steps.gate.mark(note_step, loaded_late ? has_lost_supervisor : nullptr);
  this_thread.last_step_end = now();  // a pause for a reading is no part of any step
}

PhaseTotals& phase_named(const char* name) {
  notice_fork();
  return process_state->named_phases.named(name);
}

}  // namespace

extern "C" {

MEMSLOPE_EXPORT void memslope_step() {
  const KeptErrno kept;
  notice_fork();
  if (shared_state != nullptr && shared_state->steps.gate.belongs_to(this_process))
    mark_step(shared_state->steps);
}

MEMSLOPE_EXPORT std::uint64_t memslope_steps_marked() {
  return shared_state != nullptr ? shared_state->steps.gate.marks() : 0;
}

MEMSLOPE_EXPORT void memslope_enter_phase(const char* name) {
  phase_named(name).enter(process_state->phase_figures(now()));
}

MEMSLOPE_EXPORT void memslope_leave_phase(const char* name) {
  phase_named(name).leave(process_state->phase_figures(now()));
}

MEMSLOPE_EXPORT void memslope_device(std::uint64_t allocated, std::uint64_t reserved) {
  notice_fork();
  process_state->device_allocated = allocated;
  process_state->device_reserved = reserved;
  process_state->reports_device = true;
}

MEMSLOPE_EXPORT void memslope_pinned(std::uint64_t in_use) {
  notice_fork();
  process_state->pinned = in_use;
  process_state->reports_pinned = true;
}

}  // extern "C"
