#include "collect/census_request.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/clock.h"
#include "capture/file.h"
#include "os/fork_safety.h"

namespace memslope {
namespace {

using MailboxState = probe::CensusMailbox::State;

constexpr double main_thread_seconds = 0.05;  // After this long, any thread may answer.
constexpr double answer_seconds = 2;
constexpr double longest_census_seconds = 60;

bool change(probe::CensusMailbox& mailbox, MailboxState from, MailboxState to) {
  return mailbox.state.compare_exchange_strong(from, to);
}

bool withdraw(probe::CensusMailbox& mailbox) {
  return change(mailbox, MailboxState::wanted, MailboxState::idle) ||
         change(mailbox, MailboxState::overdue, MailboxState::idle);
}

// Returns whether the process is our child and still runs. Only a child's pid is sure not to have been
// reused.
bool is_living_child(pid_t process) {
  siginfo_t ending{};
  return process > 0 &&
         waitid(P_PID, static_cast<id_t>(process), &ending, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         ending.si_pid == 0;
}

}  // namespace

CensusRequest::CensusRequest(pid_t process, const SharedStateFile& shared, const Path& library,
                             CensusResult result, bool deep, double shared_bytes, bool is_urgent)
    : process_(process),
      pids_(shared.pids()),
      mailbox_(&shared.state_of(process)->census),
      shared_bytes_(shared_bytes),
      is_urgent_(is_urgent),
      asked_(now()),
      result_(std::move(result)),
      census_{.deep = deep} {
  probe::CensusMailbox& mailbox = *mailbox_;
  mailbox.order = {.result_offset = result_.offset,
                   .deep = deep,
                   .avoids_registered_memory = fork_may_move_pinned_pages()};
  library.string().copy(mailbox.order.library.data(), mailbox.order.library.size() - 1);
  result_.file.path().string().copy(mailbox.order.result.data(), mailbox.order.result.size() - 1);
  mailbox.go_between = mailbox.copy = 0;
  mailbox.state = is_urgent ? MailboxState::overdue : MailboxState::wanted;
}

CensusRequest::~CensusRequest() {
  if (mailbox_ != nullptr && !withdraw(*mailbox_)) copy_ = pids_.outer(mailbox_->copy, process_);
  signal_copy(SIGKILL);
  if (copy_ > 0) waitpid(copy_, nullptr, 0);
  fallocate(result_.file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, result_.offset,
            CensusResult::most_bytes);
}

CensusRequest::Outcome CensusRequest::follow() { return mailbox_ != nullptr ? await_answer() : await_copy(); }

bool CensusRequest::has_started(pid_t process) const {
  if (mailbox_ == nullptr) return process == copy_;
  const pid_t inner = pids_.inner(process);
  return inner != 0 && (inner == mailbox_->go_between || inner == mailbox_->copy);
}

void CensusRequest::signal_copy(int signal) const {
  // The copy is not our child if the watched program adopts orphans, or was running already. In that case the
  // copy's open result proves that the pid has not been reused.
  std::error_code error;
  if (is_living_child(copy_) || equivalent(proc_folder(copy_) / "fd/3", result_.file.path(), error))
    kill(copy_, signal);
}

void CensusRequest::end_as(Outcome outcome) {
  ending_ = ending_.value_or(outcome);
  if (mailbox_ != nullptr) withdraw(*mailbox_);
  signal_copy(SIGKILL);
}

CensusCopy CensusRequest::copy() const {
  if (mailbox_ == nullptr) return {process_, copy_};
  return {process_, mailbox_->is_wanted() ? CensusCopy::not_yet : CensusCopy::being_made};
}

CensusRequest::Outcome CensusRequest::await_answer() {
  const double waited = now() - asked_;
  if (mailbox_->state == MailboxState::answered) {
    copy_ = pids_.outer(mailbox_->copy, process_);
    census_.moment = {mailbox_->time, static_cast<double>(mailbox_->steps)};
    std::exchange(mailbox_, nullptr)->state = MailboxState::idle;
    return copy_ > 0 ? Outcome::pending : Outcome::not_started;
  }
  if (waited > main_thread_seconds) change(*mailbox_, MailboxState::wanted, MailboxState::overdue);
  // A process that does not answer may be idle, or may have ended or run another program.
  const bool is_gone = mailbox_->state == MailboxState::idle || !has_memory(living_folder(process_));
  const bool is_over = is_gone || (waited > answer_seconds && !is_urgent_ && withdraw(*mailbox_));
  return is_over ? ending_.value_or(Outcome::unanswered) : Outcome::pending;
}

// A result has no zero byte, and a hole follows it.
std::string CensusRequest::take_result() const {
  std::string text;
  for (std::array<char, 65536> part{};; part = {}) {
    const off_t offset = result_.offset + std::ssize(text);
    if (pread(result_.file.get(), part.data(), part.size() - 1, offset) <= 0 || part.front() == '\0')
      return text;
    text += part.data();
  }
}

CensusRequest::Outcome CensusRequest::await_copy() {
  if (now() < next_look_) return Outcome::pending;
  next_look_ = now() + 0.01;
  if (!has_exited(copy_)) {
    if (ending_ || now() > asked_ + longest_census_seconds) end_as(Outcome::timed_out);
    return Outcome::pending;
  }
  const std::string json = take_result();
  if (json == unconfined_census) return Outcome::unconfined;
  if (!json.ends_with('\n')) return ending_.value_or(Outcome::failed);
  census_.top = std::make_shared<const RetentionNode>(parse_census(json));
  return Outcome::taken;
}

}  // namespace memslope
