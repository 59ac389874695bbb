#include "collect/supervisor.h"

#include <sys/wait.h>
#include <unistd.h>

#include <numeric>

#include "collect/identity.h"
#include "os/signals.h"
#include "os/variables.h"

namespace memslope {
namespace {

std::optional<Timing> timing_of(std::vector<double> seconds, bool alone) {
  if (seconds.empty()) return std::nullopt;
  const auto warmup = static_cast<std::ptrdiff_t>((seconds.size() + 8) / 10);
  seconds.erase(seconds.begin(), seconds.begin() + warmup);
  return Timing{
      .step_seconds = std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(seconds.size()),
      .p99_step_seconds = quantile(seconds, 0.99),
      .alone = alone};
}

void note_ending(Capture& result, int wait_status) {
  Ending& ending = result.ending;
  const bool signalled = WIFSIGNALED(wait_status);
  ending.code = signalled ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
  result.exit_status = ending.code + (signalled ? 128 : 0);
  if (ending.kind != Ending::Kind::exited) return;
  if (signalled) ending.kind = Ending::Kind::signalled;
  const bool crashed = signalled && !has(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}, ending.code);
  if (StopSignals::received() && !crashed) ending.kind = Ending::Kind::interrupted;
}

}  // namespace

void Supervisor::poll(const std::vector<pid_t>& members, double began) {
  constexpr double time_per_poll_time = 50;
  const QuickPoll last = std::exchange(polled_, quick_poll(members, shared_));
  tree_.reap(members);
  if (const pid_t owner = shared_.gate().owner(); has(last.living, owner) && !has(polled_.living, owner))
    shared_.gate().disown(owner);
  next_poll_ = now() + std::clamp(time_per_poll_time * (now() - began), poll_seconds * 3 / 4, 0.2);
}

double Supervisor::own_memory() const {
  const auto rss_of = [](pid_t process) {
    return read_kernel_figures(proc_folder(process), false).value_or(KernelFigures()).rss;
  };
  return std::transform_reduce(tree_.strangers().begin(), tree_.strangers().end(),
                               rss_of(getpid()) + shared_.most_bytes(), std::plus(), rss_of);
}

// Returns the machine's anonymous memory without memslope's own, which may rise or fall during the reading.
double Supervisor::memory_of_others() const {
  const double own_before = own_memory();
  const double machine = anonymous_memory();
  return machine - std::max(own_before, own_memory());
}

std::optional<Ending> Supervisor::passed_limit() const {
  using enum Ending::Kind;
  if (elapsed() > plan_.timeout) return Ending{.kind = timed_out, .limit = plan_.timeout};
  if (polled_.most_footprint <= plan_.max_memory) return std::nullopt;
  Ending too_large{.kind = out_of_memory, .limit = plan_.max_memory};
  // A census copy shares pages, which lowers the exact sum below but not the size of the largest process.
  if (plan_.takes_censuses && polled_.least_footprint > plan_.max_memory) return too_large;
  // quick_poll() counts a shared page once for each process, so the exact sum decides. If the kernel gives no
  // exact figures, as in gVisor, the tree is taken to hold what the rest of the machine has gained.
  const Amounts exact = layers_of(read_tree(polled_.living, shared_));
  const double held = exact.contains(Layer::footprint)
                          ? exact.at(Layer::footprint)
                          : std::max(polled_.least_footprint, memory_of_others() - others_at_start_);
  return held > plan_.max_memory ? std::optional(too_large) : std::nullopt;
}

void Supervisor::update(Capture& capture) const {
  capture.root = tree_.root();
  capture.steps_marked = shared_.gate().marks();
  capture.redraws = shared_.steps().redraws;
  capture.variables = tunables_in(plan_.variables);
  capture.timing = timing_of(shared_.step_seconds(), plan_.alone);
  capture.obstacle = mismatch(plan_.allocator, capture.identity);
}

void Supervisor::finish(Capture& capture) const {
  if (const auto status = tree_.wait_status()) note_ending(capture, *status);
  const bool never_read =
      footprint_in(capture.by_step.tree).empty() && footprint_in(capture.by_time.tree).empty();
  if (const auto* process_state = shared_.state_of(tree_.root()); process_state != nullptr && never_read)
    capture.identity = identity_in(*process_state);
  capture.page_faults = tree_.page_faults();
  update(capture);
}

Capture capture_of_failed_start(const Plan& plan, const StartError& error) {
  return {
      .variables = tunables_in(plan.variables),
      .ending = {
          .kind = Ending::Kind::not_started, .code = error.code().value(), .program = plan.command.front()}};
}

}  // namespace memslope
