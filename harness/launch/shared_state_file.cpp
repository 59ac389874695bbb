#include "launch/shared_state_file.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace memslope {
namespace {

// Returns a layout that fits within RLIMIT_FSIZE. A larger file would raise SIGXFSZ, even a file in memory.
probe::Layout layout_within_limit() {
  constexpr std::size_t enough_processes = 32;
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlim_t room = limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur, probe::state_offset({}, 0));
  const std::size_t bytes = room / sizeof(probe::ProcessState) >= enough_processes
                                ? sizeof(probe::ProcessState)
                                : probe::state_without_ranges;
  return {probe::Layout::expected_signature, std::min<rlim_t>(room / bytes, probe::most_processes), bytes};
}

}  // namespace

SharedStateFile::SharedStateFile()
    : file_(memfd_create("memslope", MFD_CLOEXEC)), layout_(layout_within_limit()) {
  // With no room for a ProcessState the file stays empty, and no probe attaches.
  const bool shared = layout_.process_count > 0;
  if (!file_ || (shared && ftruncate(file_.get(), probe::state_offset(layout_, layout_.process_count)) != 0))
    throw_errno("cannot create the probe's memory");
  void* const memory = mmap(nullptr, sizeof(probe::SharedState), PROT_READ | PROT_WRITE,
                            MAP_SHARED | (shared ? 0 : MAP_ANONYMOUS), file_.get(), 0);
  if (memory == MAP_FAILED) throw_errno("cannot map the probe's memory");
  shared_ = static_cast<probe::SharedState*>(memory);
  shared_->layout = layout_;
}

SharedStateFile::~SharedStateFile() {
  gate().close();
  for (const auto& [index, memory] : states_) munmap(memory, layout_.state_bytes);
  munmap(shared_, sizeof(probe::SharedState));
}

bool SharedStateFile::has_forked(const std::vector<pid_t>& processes) const {
  return std::ranges::any_of(processes, [&](pid_t process) {
    const probe::ProcessState* process_state = state_of(process);
    return process_state != nullptr && process_state->anonymous_at_fork > 0;
  });
}

double SharedStateFile::most_bytes() const {
  const auto claimed = std::ranges::count_if(shared_->state_owners, [](pid_t owner) { return owner != 0; });
  return static_cast<double>(claimed) * static_cast<double>(layout_.state_bytes);
}

probe::ProcessState* SharedStateFile::state_of(pid_t process) const {
  const auto& owners = shared_->state_owners;
  const pid_t owner = pids_.inner(process);
  const auto index =
      static_cast<std::size_t>(std::find(owners.begin(), owners.end(), owner) - owners.begin());
  if (owner == 0 || index >= layout_.process_count) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (!states_.contains(index)) {
    void* const memory = mmap(nullptr, layout_.state_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                              probe::state_offset(layout_, index));
    if (memory == MAP_FAILED) return nullptr;
    states_[index] = memory;
  }
  return static_cast<probe::ProcessState*>(states_[index]);
}

std::optional<std::pair<pid_t, probe::Counters>> SharedStateFile::noted_at(std::uint64_t step) const {
  const probe::StepNote& note = steps().notes[step % steps().notes.size()];
  if (note.steps != step + 1) return std::nullopt;
  const std::pair copy(note.process, note.counters);
  return note.steps == step + 1 ? std::optional(copy) : std::nullopt;
}

std::vector<double> SharedStateFile::step_seconds() const {
  const auto& ring = steps().seconds;
  const std::uint64_t timed = steps().timed;
  std::vector<double> seconds;
  for (auto step = timed - std::min<std::uint64_t>(timed, ring.size()); step < timed; ++step) {
    seconds.push_back(ring[step % ring.size()]);
  }
  return seconds;
}

double SharedStateFile::shortest_recent_step() const {
  constexpr std::uint64_t recent = 8;
  const auto& ring = steps().seconds;
  const std::uint64_t timed = steps().timed;
  float shortest = timed < recent ? 0 : ring[(timed - 1) % ring.size()].load();
  for (std::uint64_t back = 2; back <= recent; ++back)
    shortest = std::min<float>(shortest, ring[(timed - back) % ring.size()]);
  return shortest;
}

}  // namespace memslope
