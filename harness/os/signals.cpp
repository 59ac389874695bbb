#include "os/signals.h"

#include <sys/socket.h>

#include <atomic>
#include <cerrno>

#include "base/clock.h"
#include "base/units.h"
#include "helpers/signal_forwarder/notice.h"

namespace memslope {
namespace {

std::atomic<double> last_request;
// A shell's background job ignores SIGINT, and so does any program that the job starts.
std::atomic<bool> interrupts_ignored;
std::atomic<pid_t> recipient;
std::atomic<int> to_forwarder = -1;

// Tells the forwarder of a signal, even one with no recipient, so that no signal stays pending in the
// forwarder.
void pass_on(int number, pid_t process) {
  const signal_forwarder::Notice notice{number, process};
  if (send(to_forwarder, &notice, sizeof(notice), MSG_NOSIGNAL | MSG_DONTWAIT) < 0 && process != 0)
    kill(process, number);
}

void on_signal(int number, siginfo_t* origin, void* /*context*/) {
  const int saved_errno = errno;
  const bool from_keyboard = origin->si_code == SI_KERNEL && number != SIGHUP;
  const bool is_ignored = number == SIGINT && interrupts_ignored;
  if (number != SIGUSR1 && number != SIGUSR2 && !(is_ignored && from_keyboard)) last_request = now();
  const pid_t process = from_keyboard ? 0 : recipient.load();
  pass_on(number, is_ignored ? 0 : process);
  if (is_ignored && process != 0) kill(process, SIGTERM);
  errno = saved_errno;
}

}  // namespace

bool take_child_signals() {
  static const bool was_ignored = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  return was_ignored;
}

StopSignals::StopSignals() {
  last_request = -unlimited;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) handle(number);
  interrupts_ignored = previous_[SIGINT].sa_handler == SIG_IGN;
}

StopSignals::~StopSignals() {
  recipient = 0;
  to_forwarder = -1;
  for (const auto& [number, action] : previous_) sigaction(number, &action, nullptr);
}

void StopSignals::forward_to(pid_t process, const HelperProcess& forwarder) {
  to_forwarder = forwarder.socket();
  recipient = process;
  for (const int number : {SIGQUIT, SIGUSR1, SIGUSR2}) handle(number);
}

bool StopSignals::received() {
  constexpr double longest_shutdown = 120;
  return received_since(now() - longest_shutdown);
}

bool StopSignals::received_since(double time) { return last_request > time; }

void StopSignals::handle(int number) {
  sigaction(number, nullptr, &previous_[number]);
  // Under nohup, SIGHUP must stay ignored for the watched program too.
  if (number == SIGHUP && previous_[number].sa_handler == SIG_IGN) return;
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO;
  sigaction(number, &action, nullptr);
}

}  // namespace memslope
