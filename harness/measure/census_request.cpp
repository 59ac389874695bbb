#include "measure/census_request.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

#include "base/clock.h"
#include "capture/file.h"
#include "measure/fork_safety.h"

namespace memslope {
namespace {

using DeskState = probe::CensusDesk::State;

constexpr double main_thread_seconds = 0.05;  // after which any thread may answer
constexpr double answer_seconds = 2;
constexpr double longest_census_seconds = 60;

bool change(probe::CensusDesk& desk, DeskState from, DeskState to) {
  return desk.state.compare_exchange_strong(from, to);
}

bool withdraw(probe::CensusDesk& desk) {
  return change(desk, DeskState::wanted, DeskState::idle) ||
         change(desk, DeskState::overdue, DeskState::idle);
}

// Only while it is our child is its number sure to be its own.
bool is_living_child(pid_t process) {
  siginfo_t ending{};
  return process > 0 &&
         waitid(P_PID, static_cast<id_t>(process), &ending, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         ending.si_pid == 0;
}

}  // namespace

CensusRequest::CensusRequest(pid_t process, probe::CensusDesk& desk, const Path& library, bool deep,
                             double shared_bytes)
    : process_(process),
      desk_(&desk),
      shared_bytes_(shared_bytes),
      asked_(now()),
      result_(memfd_create("census", MFD_CLOEXEC)),
      census_{.deep = deep} {
  desk.order = {.deep = deep, .avoids_registered_memory = fork_may_move_pinned_pages()};
  library.string().copy(desk.order.library.data(), desk.order.library.size() - 1);
  result_.path().string().copy(desk.order.result.data(), desk.order.result.size() - 1);
  desk.go_between = desk.copy = 0;
  desk.state = DeskState::wanted;
}

CensusRequest::~CensusRequest() {
  if (desk_ != nullptr && !withdraw(*desk_)) copy_ = desk_->copy;
  signal_copy(SIGKILL);
  if (copy_ > 0) waitpid(copy_, nullptr, 0);
}

CensusRequest::Outcome CensusRequest::follow() { return desk_ != nullptr ? await_answer() : await_copy(); }

bool CensusRequest::has_started(pid_t process) const {
  return desk_ != nullptr ? process == desk_->go_between || process == desk_->copy : process == copy_;
}

void CensusRequest::signal_copy(int signal) const {
  // A program that adopts orphans has adopted it. Then its only file shows that the number is still its own.
  std::error_code error;
  if (is_living_child(copy_) || equivalent(proc_folder(copy_) / "fd/3", result_.path(), error))
    kill(copy_, signal);
}

void CensusRequest::end_as(Outcome outcome) {
  ending_ = ending_.value_or(outcome);
  if (desk_ != nullptr) withdraw(*desk_);
  signal_copy(SIGKILL);
}

CensusCopy CensusRequest::copy() const {
  if (desk_ == nullptr) return {process_, copy_};
  return {process_, desk_->is_wanted() ? CensusCopy::not_yet : CensusCopy::being_made};
}

CensusRequest::Outcome CensusRequest::await_answer() {
  const double waited = now() - asked_;
  if (desk_->state == DeskState::answered) {
    copy_ = desk_->copy;
    census_.moment = {desk_->time, static_cast<double>(desk_->steps)};
    std::exchange(desk_, nullptr)->state = DeskState::idle;
    return copy_ > 0 ? Outcome::pending : Outcome::not_started;
  }
  if (waited > main_thread_seconds) change(*desk_, DeskState::wanted, DeskState::overdue);
  // It may be idle, or have ended or run another program.
  const bool is_gone = desk_->state == DeskState::idle || !has_memory(living_folder(process_));
  const bool is_over = is_gone || (waited > answer_seconds && withdraw(*desk_));
  return is_over ? ending_.value_or(Outcome::unanswered) : Outcome::pending;
}

CensusRequest::Outcome CensusRequest::await_copy() {
  if (now() < next_look_) return Outcome::pending;
  next_look_ = now() + 0.01;
  if (is_living_child(copy_) || has_memory(proc_folder(copy_))) {
    if (ending_ || now() > asked_ + longest_census_seconds) end_as(Outcome::timed_out);
    return Outcome::pending;
  }
  const std::string json = try_read(result_.path()).value_or("");
  if (json == unconfined_census) return Outcome::unconfined;
  if (!json.ends_with('\n')) return ending_.value_or(Outcome::failed);
  census_.top = std::make_shared<const Place>(parse_census(json));
  return Outcome::taken;
}

}  // namespace memslope
