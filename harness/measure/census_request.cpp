#include "measure/census_request.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

#include "base/clock.h"

namespace memslope {
namespace {

using DeskState = probe::CensusDesk::State;

constexpr double main_thread_seconds = 0.05;  // after which any thread may answer
constexpr double answer_seconds = 2;
constexpr double longest_census_seconds = 60;
constexpr int most_idle_looks = 20;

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

CensusRequest::CensusRequest(pid_t process, probe::CensusDesk& desk, const Path& package, bool deep,
                             double most_bytes)
    : process_(process),
      desk_(&desk),
      most_bytes_(most_bytes),
      asked_(now()),
      file_(memfd_create("census", MFD_CLOEXEC)),
      census_{.deep = deep} {
  write_all(file_.get(), fmt::format(R"(import sys
sys.dont_write_bytecode = True
sys.path.insert(0, "{}")
import memslope_census
memslope_census.take("{}", deep={})
)",
                                     package.string(), file_.path().string(), deep ? "True" : "False"));
  flock(file_.get(), LOCK_EX);
  desk.script = {};
  file_.path().string().copy(desk.script.data(), desk.script.size() - 1);
  desk.go_between = desk.copy = 0;
  desk.state = DeskState::wanted;
}

CensusRequest::~CensusRequest() {
  if (desk_ != nullptr && !withdraw(*desk_)) copy_ = desk_->copy;
  if (is_living_child(copy_)) kill(copy_, SIGKILL);
  if (copy_ > 0) waitpid(copy_, nullptr, 0);
}

void CensusRequest::wake() {
  if (woken_) return;
  woken_ = now();
  flock(file_.get(), LOCK_UN);
}

CensusRequest::Outcome CensusRequest::follow() { return desk_ != nullptr ? await_answer() : await_copy(); }

bool CensusRequest::has_started(pid_t process) const {
  return desk_ != nullptr ? process == desk_->go_between || process == desk_->copy : process == copy_;
}

void CensusRequest::signal_copy(int signal) const {
  if (is_living_child(copy_)) kill(copy_, signal);
}

void CensusRequest::end_as(Outcome outcome) { ending_ = ending_.value_or(outcome); }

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
    return copy_ > 0 ? Outcome::pending : Outcome::failed;
  }
  if (waited > main_thread_seconds) change(*desk_, DeskState::wanted, DeskState::overdue);
  // It may be idle, or have ended or run another program.
  const bool is_gone = desk_->state == DeskState::idle || !has_memory(living_folder(process_));
  return is_gone || (waited > answer_seconds && withdraw(*desk_)) ? Outcome::unanswered : Outcome::pending;
}

// It may wait for a lock that a thread held which did not come along. A slow file system lets it move now and
// then.
bool CensusRequest::is_stuck() {
  const Amount before = std::exchange(cpu_seconds_, cpu_seconds_of(copy_));
  idle_looks_ = cpu_seconds_ == before && is_sleeping(copy_) ? idle_looks_ + 1 : 0;
  return idle_looks_ > most_idle_looks;
}

CensusRequest::Outcome CensusRequest::await_copy() {
  if (now() < next_look_) return Outcome::pending;
  next_look_ = now() + 0.01;
  if (const auto figures = read_kernel_figures(proc_folder(copy_), false)) {
    if (figures->rss_anon > most_bytes_) end_as(Outcome::lacked_memory);
    if (woken_ && now() > *woken_ + longest_census_seconds) end_as(Outcome::timed_out);
    if (woken_ && is_stuck()) end_as(Outcome::failed);
    if (ending_) signal_copy(SIGKILL);
    return Outcome::pending;
  }
  if (is_living_child(copy_)) return Outcome::pending;  // giving up its pages takes a while
  if (ending_) return *ending_;
  census_.json = std::make_shared<const std::string>(try_read(file_.path()).value_or(""));
  return census_.json->starts_with('{') && census_.json->ends_with("]}") ? Outcome::taken : Outcome::failed;
}

}  // namespace memslope
