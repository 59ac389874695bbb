#include "measure/measure.h"

#include <sys/wait.h>

#include "measure/launch.h"
#include "measure/relayed_output.h"
#include "measure/sampling_share.h"
#include "measure/signals.h"
#include "measure/supervisor.h"
#include "measure/variables.h"

namespace memslope {
namespace {

constexpr double grace_seconds = 10;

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

Capture attach(const Plan& plan) {
  const SharedBoard board;
  const StopSignals signals;
  ProcessTree tree(plan.running_process);
  return supervise(plan, tree, board, {plan, board});
}

}  // namespace

Capture measure(const Plan& plan) {
  if (plan.running_process != 0) return attach(plan);
  const SharedBoard board;
  board.gate().supervise();
  board.steps().wants_notes = plan.foreground;
  board.sampling().share_of_time = plan.foreground ? plain_sampling_share : 0;
  board.sampling().takes_censuses = plan.takes_censuses;
  Launcher launcher(plan, board.path());
  std::optional<CapturedOutput> captured;
  std::optional<RelayedOutput> relayed;  // before the tree, of which the relay is then no part
  if (!plan.foreground) captured.emplace();
  if (!plan.step_pattern.empty()) relayed.emplace(plan.step_pattern, board);
  std::optional<HelperProcess> witness;
  if (plan.foreground) witness.emplace("signal-witness");
  ProcessTree tree;
  try {
    tree.set_root(captured  ? launcher.start(captured->command_end(), captured->command_end())
                  : relayed ? launcher.start(relayed->output(), relayed->errors())
                            : launcher.start(-1, -1));
  } catch (const StartError& error) {
    return {.variables = tunables_in(plan.variables),
            .ending = {.kind = Ending::Kind::not_started,
                       .code = error.code().value(),
                       .program = plan.command.front()}};
  }
  StopSignals signals;  // only now, so that the command inherits what our caller ignores
  if (witness) signals.forward_to(tree.root(), *witness);
  if (captured) captured->start();

  Capture result = supervise(plan, tree, board, {plan, board, captured ? &*captured : nullptr},
                             relayed ? &*relayed : nullptr);
  if (relayed) relayed->let_go();
  board.gate().close();
  if (!plan.foreground || result.ending.kind != Ending::Kind::exited)
    tree.kill_all(plan.foreground ? grace_seconds : 0);
  if (captured) result.last_output = captured->finish();
  relayed.reset();

  if (const auto status = tree.wait_status()) note_ending(result, *status);
  const bool never_read =
      footprint_in(result.by_step.tree).empty() && footprint_in(result.by_time.tree).empty();
  if (const auto* slot = board.slot_of(tree.root()); slot != nullptr && never_read)
    result.identity = identity_in(*slot);
  result.obstacle = mismatch(plan.allocator, result.identity);
  result.page_faults = tree.page_faults();
  result.steps_marked = board.gate().marks();
  result.redraws = board.steps().redraws;
  return result;
}

}  // namespace memslope
