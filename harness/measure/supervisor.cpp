#include "measure/supervisor.h"

#include "base/clock.h"
#include "measure/census_office.h"
#include "measure/recorder.h"
#include "measure/sampling_share.h"
#include "measure/schedule.h"
#include "measure/signals.h"
#include "measure/tree_reader.h"

namespace memslope {
namespace {

constexpr double count_seconds = 0.005;
constexpr double poll_seconds = 0.02;
constexpr double time_per_reading_time = 100;  // counts, and readings that are not due by step, take 1% each
constexpr double time_per_poll_time = 50;      // polls guard the limits
constexpr double time_per_urgent_reading = 4;
constexpr double quiet_seconds = 0.2;  // without new code or a marked step
constexpr double brief_seconds = 0.5;
constexpr double new_height = 1.03;
// How long the helpers that a program leaves may take to end. PyTorch's for shared memory waits 2 s.
constexpr double lingering_seconds = 3;
// How far resident figures may lag, to spare a user's program. It is a small part of their least rise.
constexpr double lag_bytes = 64 * kibibyte;
// How far they may be ahead, where it goes on during a walk.
constexpr double lead_bytes = resident_rise / 2;

class Supervisor {
 public:
  Supervisor(const Plan& plan, ProcessTree& tree, const SharedBoard& board, RelayedOutput* relayed)
      : plan_(plan), tree_(tree), board_(board), relayed_(relayed) {}

  Capture run(const Limits& limits) {
    std::optional<Ending> ending;
    while (!ending && !tree_.root_has_ended()) {
      if (look()) ending = limits.passed(elapsed(), glance_);
      if (plan_.on_progress && elapsed() >= next_progress_)
        next_progress_ = elapsed() + plan_.on_progress(recorder_.capture(elapsed()));
    }
    if (plan_.foreground) take_last_look();
    const bool left_running = plan_.foreground && plan_.running_process == 0 && !ending && others_go_on();
    const double seconds = elapsed();
    if (plan_.takes_censuses) {
      board_.gate().close();  // whatever runs on must not wait for the last censuses
      censuses_.close(!ending, recorder_.kept());
    }
    Capture result = std::move(recorder_.capture(seconds));
    if (ending) result.ending = *ending;
    if (left_running) result.caveats.push_back(Caveat::left_running);
    return result;
  }

 private:
  [[nodiscard]] double elapsed() const { return Track::rounded(now() - start_); }

  [[nodiscard]] std::vector<pid_t> members_now() const { return censuses_.without_copies(tree_.members()); }

  // Waits a moment, and does whatever is due. Returns whether it polled.
  bool look() {
    if (const auto step = board_.gate().wait_for_step(plan_.foreground ? count_seconds : poll_seconds))
      read_step(*step);
    const bool polls = now() >= next_poll_;
    if (polls) poll();
    if (!plan_.foreground) return polls;
    if (now() >= next_count_) count();
    if (polls && !plan_.takes_censuses) board_.sampling().share_of_time = sampling_share();
    tend_censuses();
    read_if_due();
    return polls;
  }

  [[nodiscard]] bool is_loading() const { return now() < last_loading_ + quiet_seconds; }

  [[nodiscard]] double sampling_share() const {
    const bool is_starting = is_loading() && board_.gate().marks() == 0 && elapsed() > brief_seconds;
    return share_for_watch(is_starting, now() - std::max(last_loading_, start_), plan_.outlook());
  }

  void tend_censuses() {
    if (plan_.takes_censuses) censuses_.tend(glance_, is_loading(), recorder_.kept());
  }

  bool others_go_on() {
    const double deadline = now() + lingering_seconds;
    while (!glance_.living.empty() && now() < deadline && !StopSignals::received()) look();
    return !glance_.living.empty() && !StopSignals::received();
  }

  void poll() {
    const double before = now();
    const auto members = members_now();
    const Glance last = std::exchange(glance_, glance_at(members, board_));
    tree_.reap(members);
    if (relayed_ != nullptr) relayed_->tend(glance_.living);
    recorder_.add_glance(elapsed(), glance_);
    if (const pid_t owner = board_.gate().owner(); has(last.living, owner) && !has(glance_.living, owner))
      board_.gate().disown(owner);
    if (glance_.code_loaded > last.code_loaded + 1) last_loading_ = now();
    next_poll_ = now() + std::clamp(time_per_poll_time * (now() - before), poll_seconds * 3 / 4, 0.2);
  }

  void count() {
    const double before = now();
    recorder_.add_counts(elapsed());
    next_count_ = now() + std::min(time_per_reading_time * (now() - before), poll_seconds);
  }

  void take_last_look() {
    poll();
    read_by_time();
    count();
  }

  void keep_reading(std::optional<std::uint64_t> step) {
    recorder_.add_reading(elapsed(), reader_.tree(), step);
    last_reading_ = now();
    highest_read_ = std::max(highest_read_, glance_.most_footprint);
  }

  void read_step(std::uint64_t step) {
    probe::StepGate& gate = board_.gate();
    const double before = now();
    const std::vector<pid_t> members = members_now();
    const bool quiet = reader_.refresh(members, plan_.foreground ? lag_bytes : 0);
    if (!quiet && !censuses_.walk(reader_, members)) return gate.release(step + 1);
    // The program has gone on, so the walk is of this step only if little has changed since. A process may
    // have come or gone before the walk began.
    const bool is_same_tree = std::exchange(members_at_step_, members) == members;
    if (gate.lets_pass() &&
        !(is_same_tree && (quiet || reader_.refresh(members, lead_bytes)) && reader_.use_counters_at(step)))
      return gate.release(step + 1);
    if (plan_.foreground) count();
    if (!gate.lets_pass()) held_seconds_ += now() - before;
    tend_censuses();
    const std::uint64_t next = next_reading(step, plan_.planned_steps);
    gate.release(next, plan_.foreground && is_same_tree &&
                           (quiet || reader_.drift_in_a_walk() < lead_bytes) &&
                           may_pass(held_seconds_, elapsed(),
                                    static_cast<double>(next - step) * board_.shortest_recent_step()));
    keep_reading(step);
  }

  void read_by_time() {
    const auto lines = plan_.step_pattern.empty() ? 0 : board_.gate().marks();
    const std::vector<pid_t> members = members_now();
    if (!reader_.refresh(members, lag_bytes) && !censuses_.walk(reader_, members)) return;
    // On a busy machine a walk can outlast the last steps, and run on into the teardown.
    keep_reading(lines > 0 && !reader_.has_lost_processes() ? std::optional(lines) : std::nullopt);
  }

  void read_if_due() {
    // By the cost of a walk even where none is needed, or samples would crowd wherever memory is quiet.
    const double waited = now() - last_reading_;
    const bool is_spare = waited >= std::max(time_per_reading_time * reader_.walk_seconds(), poll_seconds);
    if (is_spare) board_.gate().hold_next_step();
    const std::uint64_t steps = board_.gate().marks();
    const bool by_lines = !plan_.step_pattern.empty();
    if (std::exchange(steps_seen_, steps) != steps && !by_lines) last_mark_ = now();
    // By CPU time, or a busy machine would leave too few readings to judge.
    if (now() < last_mark_ + quiet_seconds || waited < time_per_urgent_reading * reader_.walk_cpu_seconds())
      return;

    // A run of seconds needs more readings than are spare, and so does a sudden rise. Their number grows only
    // with the logarithm of either. They would be wasted on start-up, and slow it.
    const bool is_urgent =
        !is_loading() && (waited >= elapsed() / 60 || glance_.most_footprint > new_height * highest_read_);
    const bool is_at_line = by_lines && steps > next_line_;
    if (is_at_line) next_line_ = next_reading(steps - 1, 0);
    if (is_spare || is_urgent || is_at_line) read_by_time();
  }

  const Plan& plan_;
  ProcessTree& tree_;
  const SharedBoard& board_;
  RelayedOutput* relayed_;
  TreeReader reader_{board_, plan_.foreground&& counts_pages_exactly()};
  Recorder recorder_{plan_, board_, tree_.root(), relayed_};
  Glance glance_;
  std::vector<pid_t> members_at_step_;
  double start_ = now();
  CensusOffice censuses_{board_, plan_, start_};
  double next_poll_ = 0;
  double next_count_ = 0;
  double next_progress_ = 0;
  std::uint64_t next_line_ = 0;
  std::uint64_t steps_seen_ = 0;
  double last_mark_ = 0;
  double last_reading_ = 0;
  double held_seconds_ = 0;
  double last_loading_ = 0;
  double highest_read_ = 0;
};

}  // namespace

Capture supervise(const Plan& plan, ProcessTree& tree, const SharedBoard& board, const Limits& limits,
                  RelayedOutput* relayed) {
  return Supervisor(plan, tree, board, relayed).run(limits);
}

}  // namespace memslope
