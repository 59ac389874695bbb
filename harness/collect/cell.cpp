#include "collect/measure.h"
#include "collect/recorder.h"
#include "collect/schedule.h"
#include "collect/supervisor.h"
#include "collect/tree_reader.h"
#include "launch/output.h"
#include "os/signals.h"

namespace memslope {
namespace {

class CellCollector {
 public:
  CellCollector(const Plan& plan, const SharedStateFile& shared, ProcessTree& tree, CapturedOutput& output)
      : plan_(plan), shared_(shared), tree_(tree), output_(output) {}

  Capture run() {
    std::optional<Ending> ending;
    while (!ending && !tree_.root_has_ended()) {
      if (const auto step = shared_.gate().wait_for_step(poll_seconds)) read_step(*step);
      if (supervisor_.is_poll_due()) ending = poll();
    }
    capture_.seconds = supervisor_.elapsed();
    capture_.ending = ending.value_or(Ending());
    shared_.gate().close();
    tree_.kill_all(0);
    capture_.last_output = output_.finish();
    supervisor_.finish(capture_);
    return std::move(capture_);
  }

 private:
  std::optional<Ending> poll() {
    constexpr double flood_bytes = 64 * mebibyte;
    const double began = now();
    supervisor_.poll(tree_.members(), began);
    capture_.peak_footprint = std::max(capture_.peak_footprint, supervisor_.polled().least_footprint);
    if (StopSignals::received()) return Ending{Ending::Kind::interrupted};
    if (static_cast<double>(output_.bytes()) > flood_bytes) return Ending{Ending::Kind::flooded};
    return supervisor_.passed_limit();
  }

  void read_step(std::uint64_t step) {
    const std::vector<pid_t> members = tree_.members();
    if (!reader_.refresh(members, 0)) reader_.walk(members);
    shared_.gate().release(next_reading(step, plan_.planned_steps));
    if (reader_.tree().empty()) return;
    const Amounts layers = layers_of(reader_.tree());
    note_processes_and_peak(capture_, reader_.tree(), layers, shared_);
    add_to_tracks(capture_.by_step, static_cast<double>(step), reader_.tree(), layers);
  }

  const Plan& plan_;
  const SharedStateFile& shared_;
  ProcessTree& tree_;
  CapturedOutput& output_;
  Supervisor supervisor_{plan_, shared_, tree_};
  TreeReader reader_{shared_};
  Capture capture_;
};

}  // namespace

Capture measure_cell(const Plan& plan) {
  const SharedStateFile shared;
  shared.gate().supervise();
  Launcher launcher(plan, shared.path());
  CapturedOutput output;
  ProcessTree tree;
  try {
    tree.set_root(launcher.start(make_expendable, output.command_end(), output.command_end()));
  } catch (const StartError& error) {
    return capture_of_failed_start(plan, error);
  }
  // The handlers are installed after the start, so that the command inherits the signals that our caller
  // ignores.
  const StopSignals signals;
  output.start();
  return CellCollector(plan, shared, tree, output).run();
}

}  // namespace memslope
