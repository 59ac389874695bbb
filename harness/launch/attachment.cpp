#include "launch/attachment.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmath>
#include <ranges>

#include "base/clock.h"
#include "helpers/attach/outcome.h"
#include "os/procfs.h"

namespace memslope {
namespace {

constexpr double look_seconds = 0.05;
constexpr double start_seconds = 2;
// A younger process may be between vfork and exec, or about to end.
constexpr double least_age = 0.2;

// The job gets a copy that cannot be changed. It may be another user's, or in a container that must not reach
// our files.
Descriptor sealed_copy(const std::string& library, const char* name) {
  constexpr int add_seals = 1033;  // F_ADD_SEALS
  constexpr int all_seals = 15;
  Descriptor copy(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  const auto bytes = try_read(installation() / "lib/memslope" / library);
  if (!bytes || !write_all(copy.get(), *bytes)) throw_errno("cannot copy " + library);
  fcntl(copy.get(), add_seals, all_seals);
  return copy;
}

bool has_variable(pid_t process, std::string_view name) {
  return try_read(proc_folder(process) / "environ").value_or("").find(name) != std::string::npos;
}

Descriptor locked(const Path& file) {
  Descriptor opened(open(file.c_str(), O_RDWR | O_CLOEXEC));
  const flock lock{.l_type = F_WRLCK};
  fcntl(opened.get(), probe::set_file_lock, &lock);
  return opened;
}

// A worker that was forked earlier still shares pages with its parent. They are noted as the probe would have
// at the fork, so that they count once.
void note_inheritance(pid_t process, probe::ProcessState& state, const std::vector<pid_t>& members) {
  if (state.earlier_bytes == 0) return;  // The probe saw this one's fork.
  const auto kernel = read_kernel_figures(living_folder(process), true);
  if (!kernel) return;
  const bool is_worker = has(members, static_cast<pid_t>(kernel->parent.value_or(0))) || members.size() == 1;
  const double shared = kernel->anonymous.value_or(0) - kernel->private_dirty.value_or(0);
  if (!is_worker || shared < mebibyte) return;
  state.anonymous_at_fork = static_cast<std::int64_t>(shared);
  state.earlier_bytes = std::max<std::int64_t>(state.earlier_bytes - state.anonymous_at_fork, 1);
}

}  // namespace

Attachment::Attachment(SharedStateFile& shared, pid_t root, bool is_invited)
    : shared_(shared),
      root_(root),
      is_invited_(is_invited),
      lock_(locked(shared.path())),
      census_results_(memfd_create("memslope-results", MFD_CLOEXEC)) {
  if (!shared.has_whole_states()) {
    obstacle_ = "That needs a higher `ulimit -f`.";
  } else if (is_invited && has_variable(root, probe::shared_state_variable)) {
    obstacle_ = "It was started by `memslope watch`, which is measuring it already.";
  } else {
    probe_ = sealed_copy("libmemslope-probe.so", "memslope-probe");
    unwinder_ = sealed_copy("libunwind.so.8", "memslope-unwinder");
    census_ = sealed_copy("libmemslope-census.so", "memslope-census");
  }
}

void Attachment::begin(const std::vector<pid_t>& members) {
  // The root may be only what started a container.
  shared_.pids().set_to_that_of(*std::ranges::max_element(members, {}, [&](pid_t process) {
    return is_invited_ ? 0 : read_activity(living_folder(process)).resident_bytes;
  }));
  if (is_invited_) wait_for_invited();
  while (!is_invited_ && age_of(root_) < least_age) usleep(10'000);
  tend(members);
  wait_for_helpers(start_seconds);
  next_look_ = 0;
  tend(members);
  if (is_invited_) write_all(STDOUT_FILENO, "\n");
}

// python/memslope/_watcher.py is the other side.
void Attachment::wait_for_invited() {
  write_all(STDOUT_FILENO, obstacle_.empty() ? paths() + "\n" : "\n");
  if (!obstacle_.empty()) return;
  for (const double deadline = now() + start_seconds; living_state_of(root_) == nullptr; usleep(1000)) {
    if (now() < deadline) continue;
    members_[root_].refusal = "It did not load memslope's library, or another memslope is attached to it.";
    return;
  }
}

void Attachment::tend(const std::vector<pid_t>& members) {
  if (now() < next_look_) return;
  const double began = now();
  std::erase_if(members_,
                [&](const auto& entry) { return entry.first != root_ && !has(members, entry.first); });
  for (const pid_t process : members) {
    const auto kernel = read_kernel_figures(living_folder(process), false);
    if (!kernel) continue;
    Member& member = members_[process];
    member.size = kernel->rss_anon.value_or(kernel->rss);
    take_outcome(member);
    probe::ProcessState* const state = living_state_of(process);
    if (state != nullptr) member.refusal.clear();
    if (state != nullptr && !member.is_settled) note_inheritance(process, *state, members);
    member.is_settled = state != nullptr;
    if (member.helper || now() < member.next_try) continue;
    const double libraries = kernel->libraries.value_or(0);
    if (state == nullptr) member.libraries = 0;
    if (state != nullptr ? has_work(process, *state, member, libraries) : is_worth_entering(process, member))
      enter(process, member);
  }
  next_look_ = now() + std::clamp(100 * (now() - began), look_seconds, 4 * look_seconds);
}

void Attachment::end(const std::vector<pid_t>& members) {
  lock_ = Descriptor();
  wait_for_helpers(look_seconds);
  for (const pid_t process : members) {
    if (living_state_of(process) != nullptr) enter(process, members_[process]);
  }
  wait_for_helpers(start_seconds);
}

std::string Attachment::refusal() const {
  if (!obstacle_.empty()) return obstacle_;
  const auto importance = [](const auto& entry) {
    return entry.second.refusal.empty() ? -1 : entry.second.size;
  };
  const auto largest = std::ranges::max_element(members_, {}, importance);
  return largest != members_.end() ? largest->second.refusal : "";
}

// An exec drops the probe, even if it starts the same program, and closes the probe's descriptor.
probe::ProcessState* Attachment::living_state_of(pid_t process) const {
  probe::ProcessState* const state = shared_.state_of(process);
  if (state == nullptr || state->identity.executable == 0) return nullptr;
  std::error_code error;
  const Path held = living_folder(process) / "fd" / std::to_string(state->identity.state_descriptor);
  if (equivalent(held, shared_.path(), error)) return state;
  if (has_memory(living_folder(process))) state->identity.executable = 0;
  return nullptr;
}

std::string Attachment::paths() const {
  return join({probe_.path(), shared_.path(), unwinder_.path(), census_.path(), census_results_.path()}, " ");
}

// Shells and other small helpers are left alone.
bool Attachment::is_worth_entering(pid_t process, const Member& member) const {
  return (process == root_ || member.size > mebibyte) && age_of(process) >= least_age &&
         shared_.pids().inner(process) != 0;
}

// New libraries need hooks. A process that runs no Python is entered for a census, but only once while it
// allocates nothing.
bool Attachment::has_work(pid_t process, probe::ProcessState& state, Member& member, double libraries) const {
  constexpr double answer_seconds = 0.1;
  const bool has_new_libraries = libraries != std::exchange(member.libraries, libraries);
  if (is_invited_ && has_new_libraries) state.has_new_libraries = true;
  const bool is_overdue = state.census.state == probe::CensusMailbox::State::overdue;
  member.overdue_since = is_overdue ? std::min(member.overdue_since, now()) : unlimited;
  const std::int64_t traffic = state.counters().traffic;
  const bool must_answer = now() > member.overdue_since + answer_seconds &&
                           std::exchange(member.traffic_at_census, traffic) != traffic;
  return has_new_libraries || must_answer || neglects_a_copy(process, state, member);
}

// A busy process soon reaps a census's copy by itself. One that is left would pass to another parent in the
// end.
bool Attachment::neglects_a_copy(pid_t process, const probe::ProcessState& state, Member& member) const {
  constexpr double reaping_seconds = 0.3;
  const pid_t latest = state.census.copy;
  if (latest == 0 || (latest == member.ended_copy && now() < member.reap_by)) return false;
  const pid_t copy = shared_.pids().outer(latest, process);
  if (has_memory(proc_folder(copy))) return false;
  const bool is_due = std::exchange(member.ended_copy, latest) == latest;
  member.reap_by = is_due ? unlimited : now() + reaping_seconds;
  return is_due && try_read(proc_folder(copy) / "stat");
}

void Attachment::enter(pid_t process, Member& member) const {
  if (is_invited_ || !obstacle_.empty()) return;
  member.helper = std::make_unique<HelperProcess>("memslope-attach");
  const std::string request = fmt::format("{} {}\n", process, paths());
  send(member.helper->socket(), request.data(), request.size(), MSG_NOSIGNAL);
  if (member.refusal.empty()) member.refusal = "It has not let go of Python's GIL.";
}

void Attachment::take_outcome(Member& member) {
  constexpr double longest_wait = 30;
  if (!member.helper) return;
  std::array<char, 2048> answer{};
  if (recv(member.helper->socket(), answer.data(), answer.size() - 1, MSG_DONTWAIT) < 0 && errno == EAGAIN)
    return;
  member.helper.reset();
  using enum attach::Outcome;
  const auto outcome = static_cast<attach::Outcome>(answer[0]);
  member.refusal =
      answer[0] != '\0' ? &answer[1] : "memslope's helper did not finish. It runs only on x86-64.";
  if (outcome == entered && member.refusal.empty())
    member.refusal = "It could not start a thread, or has left.";
  if (outcome != entered) member.libraries = 0;
  // A process that drops the probe again and again is entered ever more rarely.
  member.tries = member.is_settled && outcome == entered ? 0 : member.tries + 1;
  const double wait = std::min(look_seconds * (std::exp2(member.tries) - 1), longest_wait);
  member.next_try = now() + (outcome == entered || outcome == not_now ? wait : longest_wait);
}

void Attachment::wait_for_helpers(double seconds) {
  const auto is_busy = [](const auto& entry) { return entry.second.helper != nullptr; };
  for (const double deadline = now() + seconds; std::ranges::any_of(members_, is_busy) && now() < deadline;
       usleep(1000)) {
    for (Member& member : members_ | std::views::values) take_outcome(member);
  }
}

}  // namespace memslope
