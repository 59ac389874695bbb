#include "measure/measure.h"

#include <sys/wait.h>

#include <list>
#include <regex>

#include "base/clock.h"
#include "measure/launch.h"
#include "measure/output.h"
#include "measure/schedule.h"
#include "measure/signals.h"
#include "measure/tree.h"
#include "measure/tree_reader.h"

namespace memslope {
namespace {

constexpr double poll_seconds = 0.02;
constexpr double time_per_reading_time = 50;  // readings that are not due by step take 2% of the time
constexpr double quiet_seconds = 0.5;         // without new code for this long, start-up may be over
// How far resident figures may lag, to spare a user's program. It is a small part of their least rise.
constexpr double lag_bytes = 64 * kibibyte;
constexpr double flood_bytes = 64 * mebibyte;
constexpr double grace_seconds = 10;

// Takes readings of a running tree until it ends or passes a limit.
class Supervisor {
 public:
  Supervisor(const Plan& plan, ProcessTree& tree, const SharedBoard& board)
      : plan_(plan), tree_(tree), board_(board) {}

  Measurement run(const OutputStream* captured) {
    std::optional<Ending> ending;
    while (!ending) {
      if (const auto step = board_.gate().wait_for_step(poll_seconds)) read_step(*step);
      if (tree_.root_has_ended()) break;
      if (now() < next_poll_) continue;
      ending = check_limits(captured);
      read_if_time_allows();
    }
    if (ending) result_.ending = *ending;
    result_.seconds = now() - start_;
    result_.by_step = by_step_.take();
    result_.by_time = by_time_.take();
    return std::move(result_);
  }

 private:
  // Returns whether the last walk served.
  bool read(const std::vector<pid_t>& members) {
    if (reader_.refresh(members)) return true;
    reader_.walk(members);
    return false;
  }

  void keep_reading(SampleLog& log, double x) {
    const auto& tree = reader_.tree();
    if (tree.empty()) return;
    const pid_t largest = tree.front().pid;
    note_identity(tree);
    Sample sample = sample_of(tree, board_, x);
    if (plan_.foreground && result_.cuda == Cuda::not_loaded &&
        std::exchange(code_loaded_, sample.code_loaded) != sample.code_loaded) {
      result_.cuda = cuda_in(largest);
    }
    result_.peak_footprint = std::max(result_.peak_footprint, figure(sample.layers, "footprint").value_or(0));
    // Even if it did not walk, or samples would crowd wherever memory is quiet.
    const double cost = reader_.walk_seconds();
    next_spare_reading_ = now() + time_per_reading_time * cost;
    next_early_reading_ = now() + std::max(3 * cost, (now() - start_) / 60);
    log.add(std::move(sample));
  }

  // From the largest process that has made tensors, or else from the largest.
  void note_identity(const std::vector<ProcessReading>& tree) {
    for (const ProcessReading& process : tree) {
      const auto* slot = board_.slot_of(process.pid);
      if (slot == nullptr || !process.probe) continue;
      const bool made_tensors = slot->tensor_from_malloc || slot->tensor_from_elsewhere;
      if (made_tensors || &process == &tree.front()) result_.identity = identity_in(*slot);
      if (made_tensors) return;
    }
  }

  void read_step(std::uint64_t step) {
    probe::StepGate& gate = board_.gate();
    bool quiet = true;
    if (!gate.lets_pass()) {
      quiet = read(tree_.members());
    } else if (reader_.refresh(tree_.members())) {
      reader_.use_noted_counters();
    } else {
      return gate.release(step + 1);  // a walk needs the program to stand still
    }
    const double pause = now() - std::exchange(last_step_read_, now());
    gate.release(next_reading(step, plan_.planned_steps), plan_.foreground && quiet && may_pass(step, pause));
    keep_reading(by_step_, static_cast<double>(step));
  }

  // Time is the axis until the program has marked enough steps.
  void read_if_time_allows() {
    if (plan_.planned_steps != 0) return;
    const bool spare = now() >= next_spare_reading_;
    if (by_step_.size() >= fewest_samples) {
      if (spare && by_step_.wants(static_cast<double>(board_.gate().marks()))) board_.gate().hold_next_step();
      return;
    }
    // A run of seconds needs more readings than are spare; their number grows only with its logarithm. They
    // would be wasted on start-up, and slow it.
    const bool early = now() >= next_early_reading_ && now() >= last_loading_ + quiet_seconds;
    const double elapsed = now() - start_;
    if (!plan_.foreground || !(spare || early) || !by_time_.wants(elapsed)) return;
    read(tree_.members());
    keep_reading(by_time_, elapsed);
  }

  std::optional<Ending> check_limits(const OutputStream* captured) {
    const double before = now();
    const auto members = tree_.members();
    const Glance glance = glance_at(members, board_);
    tree_.reap(members);
    next_poll_ = now() + std::clamp(time_per_reading_time * (now() - before), poll_seconds / 2, 0.2);
    result_.peak_footprint = std::max(result_.peak_footprint, glance.least_footprint);
    if (std::exchange(glanced_code_, glance.code_loaded) != glance.code_loaded) last_loading_ = now();

    if (StopSignals::received() && (!plan_.foreground || plan_.running_process != 0))
      return Ending::interrupted;
    if (now() - start_ > plan_.timeout) return Ending::timed_out;
    if (captured != nullptr && static_cast<double>(captured->bytes()) > flood_bytes) return Ending::flooded;
    if (glance.most_footprint > plan_.max_memory) {
      const double exact =
          figure(layers_of(read_tree(members, board_)), "footprint").value_or(glance.most_footprint);
      if (exact > plan_.max_memory) return Ending::out_of_memory;
    }
    return std::nullopt;
  }

  const Plan& plan_;
  ProcessTree& tree_;
  const SharedBoard& board_;
  TreeReader reader_{board_, plan_.foreground ? lag_bytes : 0};
  Measurement result_;
  SampleLog by_step_{1};
  SampleLog by_time_{poll_seconds / 2};
  double start_ = now();
  double next_poll_ = 0;
  double next_spare_reading_ = 0;
  double next_early_reading_ = 0;
  double last_step_read_ = 0;
  double last_loading_ = 0;
  double glanced_code_ = 0;
  double code_loaded_ = 0;
};

std::regex compile(const std::string& pattern) {
  try {
    return std::regex(pattern);
  } catch (const std::regex_error& error) {
    throw InputError("--step '" + pattern + "' is not a regular expression: " + error.what());
  }
}

// Standard output first, standard error last; none if the command keeps ours.
std::list<OutputStream> streams_for(const Plan& plan, probe::StepGate& gate) {
  std::list<OutputStream> streams;
  if (!plan.foreground) {
    streams.emplace_back();
  } else if (!plan.step_pattern.empty()) {
    gate.belongs_to(getpid());
    const auto on_line = [&gate, pattern = compile(plan.step_pattern)](std::string_view line) {
      if (std::regex_search(line.begin(), line.end(), pattern)) gate.mark([] {});
    };
    streams.emplace_back(STDOUT_FILENO, on_line);
    streams.emplace_back(STDERR_FILENO, on_line);
  }
  return streams;
}

void note_ending(Measurement& result, int wait_status) {
  const bool signalled = WIFSIGNALED(wait_status);
  result.code = signalled ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
  result.exit_status = result.code + (signalled ? 128 : 0);
  if (result.ending != Ending::exited) return;
  if (signalled) result.ending = Ending::signalled;
  const bool crashed = signalled && !has(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT}, result.code);
  if (StopSignals::received() && !crashed) result.ending = Ending::interrupted;
}

Measurement observe(const Plan& plan) {
  const SharedBoard board;
  const StopSignals signals;
  ProcessTree tree(plan.running_process);
  Measurement result = Supervisor(plan, tree, board).run(nullptr);
  result.root = tree.root();
  return result;
}

}  // namespace

Measurement measure(const Plan& plan) {
  if (plan.running_process != 0) return observe(plan);
  const SharedBoard board;
  Launcher launcher(plan, board.path());
  auto streams = streams_for(plan, board.gate());
  ProcessTree tree;
  try {
    tree.set_root(streams.empty()
                      ? launcher.start(-1, -1)
                      : launcher.start(streams.front().command_end(), streams.back().command_end()));
  } catch (const StartError& error) {
    return {.ending = Ending::not_started, .code = error.code().value()};
  }
  StopSignals signals;  // only now, so that the command inherits what our caller ignores
  if (plan.foreground) signals.forward_to(tree.root());
  for (OutputStream& stream : streams) stream.start();

  Measurement result = Supervisor(plan, tree, board).run(plan.foreground ? nullptr : &streams.front());
  board.gate().close();
  if (!plan.foreground || result.ending != Ending::exited) tree.kill_all(plan.foreground ? grace_seconds : 0);
  if (!plan.foreground) result.last_output = streams.front().finish();
  streams.clear();

  if (const auto status = tree.wait_status()) note_ending(result, *status);
  const bool never_read = result.by_step.empty() && result.by_time.empty();
  if (const auto* slot = board.slot_of(tree.root()); slot != nullptr && never_read)
    result.identity = identity_in(*slot);
  result.root = tree.root();
  result.page_faults = tree.page_faults();
  result.steps_marked = board.gate().marks();
  result.step_seconds = board.step_seconds();
  return result;
}

}  // namespace memslope
