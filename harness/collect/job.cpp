#include "collect/census_scheduler.h"
#include "collect/measure.h"
#include "collect/oom_kills.h"
#include "collect/recorder.h"
#include "collect/sampling_share.h"
#include "collect/schedule.h"
#include "collect/supervisor.h"
#include "collect/tree_reader.h"
#include "os/signals.h"

namespace memslope {
namespace {

constexpr double grace_seconds = 10;
constexpr double count_seconds = 0.005;
// Counting may take 1% of the time, and so may the readings that are not due at a step.
constexpr double time_per_reading_time = 100;
constexpr double time_per_urgent_reading = 4;
constexpr double time_per_listing_time = 50;
// Loading, or stepping, is taken to be over after this long without new code, or without a marked step.
constexpr double quiet_seconds = 0.2;
constexpr double brief_seconds = 0.5;
constexpr double new_height = 1.03;
// The helpers that a program leaves behind get this long to end. PyTorch's shared-memory helper waits 2 s.
constexpr double lingering_seconds = 3;
// Resident figures may lag by this much, which spares a user's program some page walks. It is a small part of
// the least rise that counts as growth.
constexpr double lag_bytes = 64 * kibibyte;
// Resident figures may be ahead of their step by this much, if the program keeps running during a page walk.
constexpr double lead_bytes = resident_rise / 2;

class JobCollector {
 public:
  JobCollector(const Plan& plan, ProcessTree& tree, const SharedStateFile& shared, RelayedOutput* relayed,
               Attachment* attachment = nullptr)
      : plan_(plan), tree_(tree), shared_(shared), relayed_(relayed), attachment_(attachment) {}

  // Returns why the job must be ended, if it must.
  std::optional<Ending> run() {
    if (attachment_ != nullptr) take_stock(true);
    while (!ending_ && !tree_.root_has_ended()) {
      if (look()) ending_ = early_ending();
      if (plan_.on_progress && !ending_ && elapsed() >= next_progress_)
        next_progress_ = elapsed() + plan_.on_progress(capture_at(elapsed()));
    }
    if (is_over_limit())
      recorder_.add_shortage(elapsed(), {.limit = plan_.max_memory}, supervisor_.polled().living);
    take_last_look();
    left_running_ = plan_.running_process == 0 && !ending_ && others_go_on();
    seconds_ = elapsed();
    shared_.gate().close();  // Whatever runs on must not wait for the last censuses.
    if (plan_.is_invited) take_stock(false);
    if (is_over_limit() && plan_.takes_censuses)
      censuses_.take_last([&] { return quick_poll(members_now(), shared_); }, recorder_.kept());
    return ending_;
  }

  // The censuses' copies live on, until take_capture() has their results.
  void kill_job() {
    tree_.kill_all(grace_seconds, [&] { return members_now(); });
  }

  Capture take_capture() {
    if (plan_.takes_censuses)
      censuses_.close(!ending_ || is_over_limit() || attachment_ != nullptr, recorder_.kept());
    Capture result = std::move(capture_at(seconds_));
    if (ending_) result.ending = *ending_;
    if (left_running_) result.caveats.push_back(Caveat::left_running);
    if (attachment_ == nullptr) supervisor_.finish(result);
    return result;
  }

 private:
  [[nodiscard]] double elapsed() const { return supervisor_.elapsed(); }

  [[nodiscard]] bool is_over_limit() const { return ending_ && ending_->kind == Ending::Kind::out_of_memory; }

  Capture& capture_at(double seconds) {
    Capture& capture = recorder_.capture(seconds);
    supervisor_.update(capture);
    if (attachment_ != nullptr) capture.not_attached = attachment_->refusal();
    return capture;
  }

  // Returns why the run must end early, if it must. A signal ends it only for an attached process: a program
  // that we started gets the signal too, and decides for itself whether to stop.
  [[nodiscard]] std::optional<Ending> early_ending() const {
    if (plan_.running_process != 0 && StopSignals::received()) return Ending{Ending::Kind::interrupted};
    return supervisor_.passed_limit();
  }

  std::vector<pid_t> members_now() {
    const double began = now();
    const double cpu_before = cpu_seconds_of(getpid()).value_or(0);
    members_ = censuses_.without_copies(tree_.members());
    // A busy machine inflates the wall time, and a coarse clock the CPU time.
    const double cost = std::min(now() - began, cpu_seconds_of(getpid()).value_or(0) - cpu_before);
    members_serve_until_ = now() + time_per_listing_time * cost;
    return members_;
  }

  // Listing the members reads a file for each thread, so a job with hundreds of threads is listed less often.
  // After the root has ended, the list decides whether anything was left running, and must be up to date.
  std::vector<pid_t> recent_members() {
    return now() < members_serve_until_ && !tree_.wait_status() ? members_ : members_now();
  }

  // Waits a moment, and does whatever is due. Returns whether it polled.
  bool look() {
    if (const auto step = shared_.gate().wait_for_step(count_seconds)) read_step(*step);
    const bool polls = supervisor_.is_poll_due();
    if (polls) poll();
    if (polls && attachment_ != nullptr) attachment_->tend(supervisor_.polled().living);
    if (now() >= next_count_) count();
    if (polls && !plan_.takes_censuses) shared_.sampling().share_of_time = sampling_share();
    tend_censuses();
    read_if_due();
    return polls;
  }

  [[nodiscard]] bool is_loading() const { return now() < last_loading_ + quiet_seconds; }

  [[nodiscard]] double sampling_share() const {
    const bool is_starting = is_loading() && shared_.gate().marks() == 0 && elapsed() > brief_seconds;
    return share_for_watch(is_starting, now() - std::max(last_loading_, supervisor_.start()),
                           plan_.diagnosis_state());
  }

  void tend_censuses() {
    if (plan_.takes_censuses) censuses_.tend(supervisor_.polled(), is_loading(), recorder_.kept());
  }

  void take_stock(bool deep) {
    if (!plan_.takes_censuses) return;
    if (supervisor_.polled().living.empty()) poll();
    censuses_.take_stock(supervisor_.polled(), deep, recorder_.kept(),
                         [&] { attachment_->tend(supervisor_.polled().living); });
  }

  bool others_go_on() {
    const double deadline = now() + lingering_seconds;
    while (!supervisor_.polled().living.empty() && now() < deadline && !StopSignals::received()) look();
    return !supervisor_.polled().living.empty() && !StopSignals::received();
  }

  void poll() {
    const double began = now();
    const double code_before = supervisor_.polled().code_loaded;
    const std::vector<pid_t> before = supervisor_.polled().living;
    supervisor_.poll(recent_members(), began);
    if (const auto shortage = oom_kills_.look(before, supervisor_.polled().living))
      recorder_.add_shortage(elapsed(), *shortage, before);
    if (relayed_ != nullptr) relayed_->tend(supervisor_.polled().living);
    recorder_.add_poll(elapsed(), supervisor_.polled());
    if (supervisor_.polled().code_loaded > code_before + 1) last_loading_ = now();
  }

  void count() {
    const double before = now();
    recorder_.add_counts(elapsed());
    for (const pid_t process : recorder_.take_refused()) answer_refusal(process);
    next_count_ = now() + std::min(time_per_reading_time * (now() - before), poll_seconds);
  }

  // The process waits for this, so that a census sees its variables before the error unwinds them.
  void answer_refusal(pid_t process) {
    probe::ProcessState* const process_state = shared_.state_of(process);
    if (process_state == nullptr) return;
    if (plan_.takes_censuses) censuses_.ask_at_refusal(process, recorder_.kept());
    process_state->refusal.seen = process_state->refusal.count.load();
    for (probe::Gpu& gpu : process_state->gpus) gpu.refusal.seen = gpu.refusal.count.load();
  }

  void take_last_look() {
    poll();
    read_by_time();
    count();
  }

  void keep_reading(std::optional<std::uint64_t> step) {
    recorder_.add_reading(elapsed(), reader_.tree(), step);
    last_reading_ = now();
    highest_read_ = std::max(highest_read_, supervisor_.polled().most_footprint);
  }

  void read_step(std::uint64_t step) {
    probe::StepGate& gate = shared_.gate();
    const double before = now();
    const std::vector<pid_t> members = members_now();
    const bool quiet = reader_.refresh(members, lag_bytes);
    if (!quiet && !censuses_.walk(reader_, members)) return gate.release(step + 1);
    // If the program did not wait, the walk describes this step only if little has changed since the step. A
    // process may also have started or ended before the walk began.
    const bool is_same_tree = std::exchange(members_at_step_, members) == members;
    if (gate.lets_pass() &&
        !(is_same_tree && (quiet || reader_.refresh(members, lead_bytes)) && reader_.use_counters_at(step)))
      return gate.release(step + 1);
    count();
    if (!gate.lets_pass()) held_seconds_ += now() - before;
    tend_censuses();
    const std::uint64_t next = next_reading(step, 0);
    gate.release(next, is_same_tree && (quiet || reader_.drift_in_a_walk() < lead_bytes) &&
                           may_pass(held_seconds_, elapsed(),
                                    static_cast<double>(next - step) * shared_.shortest_recent_step()));
    keep_reading(step);
  }

  void read_by_time() {
    const auto lines = plan_.step_pattern.empty() ? 0 : shared_.gate().marks();
    const std::vector<pid_t> members = recent_members();
    if (!reader_.refresh(members, lag_bytes) && !censuses_.walk(reader_, members)) return;
    // The reading counts for no step if processes have ended meanwhile. On a busy machine a walk can outlast
    // the last steps, and run on into the program's teardown.
    keep_reading(lines > 0 && !reader_.has_lost_processes() ? std::optional(lines) : std::nullopt);
  }

  void read_if_due() {
    // Readings are spaced by the cost of a walk even if no walk is needed, or samples would crowd wherever
    // memory is quiet.
    const double waited = now() - last_reading_;
    const bool is_spare = waited >= std::max(time_per_reading_time * reader_.walk_seconds(), poll_seconds);
    if (is_spare) shared_.gate().hold_next_step();
    const std::uint64_t steps = shared_.gate().marks();
    const bool by_lines = !plan_.step_pattern.empty();
    if (std::exchange(steps_seen_, steps) != steps && !by_lines) last_mark_ = now();
    // Urgent readings are spaced by a walk's CPU time, or a busy machine would leave too few readings to
    // judge.
    if (now() < last_mark_ + quiet_seconds || waited < time_per_urgent_reading * reader_.walk_cpu_seconds())
      return;

    // A run of a few seconds needs more readings than the time budget allows, and so does a sudden rise. The
    // extra readings grow only with the logarithm of the run's length or of the rise. None is taken during
    // start-up, where they would be wasted and would slow the program.
    const bool is_urgent = !is_loading() && (waited >= elapsed() / 60 || supervisor_.polled().most_footprint >
                                                                             new_height * highest_read_);
    const bool is_at_line = by_lines && steps > next_line_;
    if (is_at_line) next_line_ = next_reading(steps - 1, 0);
    if (is_spare || is_urgent || is_at_line) read_by_time();
  }

  const Plan& plan_;
  ProcessTree& tree_;
  const SharedStateFile& shared_;
  RelayedOutput* relayed_;
  Attachment* attachment_;
  TreeReader reader_{shared_, counts_pages_exactly()};
  Recorder recorder_{plan_, shared_, tree_.root(), relayed_};
  Supervisor supervisor_{plan_, shared_, tree_};
  std::vector<pid_t> members_;
  double members_serve_until_ = 0;
  std::vector<pid_t> members_at_step_;
  CensusScheduler censuses_{shared_, plan_, supervisor_.start(), attachment_};
  OomKills oom_kills_;
  std::optional<Ending> ending_;
  bool left_running_ = false;
  double seconds_ = 0;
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

void prepare(const SharedStateFile& shared, const Plan& plan) {
  shared.gate().supervise();
  shared.steps().wants_notes = true;
  shared.sampling().share_of_time = plain_sampling_share;
  shared.sampling().takes_censuses = plan.takes_censuses;
}

Capture attach(const Plan& plan) {
  SharedStateFile shared;
  prepare(shared, plan);
  const StopSignals signals;
  // No program inherits our mask here, and the caller's might block the signal that ends the watching.
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  ProcessTree tree(plan.running_process);
  Attachment attachment(shared, plan.running_process, plan.is_invited);
  attachment.begin(tree.members());
  JobCollector collector(plan, tree, shared, nullptr, &attachment);
  collector.run();
  Capture capture = collector.take_capture();
  attachment.end(tree.members());
  return capture;
}

}  // namespace

Capture measure_job(const Plan& plan) {
  if (plan.running_process != 0) return attach(plan);
  const SharedStateFile shared;
  prepare(shared, plan);
  Launcher launcher(plan, shared.path());
  std::optional<RelayedOutput> relayed;  // The helpers start before the tree, so that they are no part of it.
  if (!plan.step_pattern.empty()) relayed.emplace(plan.step_pattern, shared);
  const HelperProcess forwarder("signal-forwarder");
  ProcessTree tree;
  try {
    tree.set_root(launcher.start(restore_child_signal, relayed ? relayed->output() : -1,
                                 relayed ? relayed->errors() : -1));
  } catch (const StartError& error) {
    return capture_of_failed_start(plan, error);
  }
  // The handlers are installed after the start, so that the command inherits the signals that our caller
  // ignores.
  StopSignals signals;
  signals.forward_to(tree.root(), forwarder);

  JobCollector collector(plan, tree, shared, relayed ? &*relayed : nullptr);
  const std::optional<Ending> ending = collector.run();
  if (relayed) relayed->let_go();
  if (ending) collector.kill_job();
  Capture capture = collector.take_capture();
  relayed.reset();
  return capture;
}

}  // namespace memslope
