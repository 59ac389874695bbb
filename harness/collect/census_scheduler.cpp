#include "collect/census_scheduler.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <ranges>

#include "base/clock.h"
#include "collect/identity.h"
#include "collect/sampling_share.h"
#include "os/cgroup.h"
#include "os/fork_safety.h"
#include "os/signals.h"

namespace memslope {
namespace {

using CensusOutcome = CensusRequest::Outcome;

constexpr std::size_t processes_per_round = 4;
constexpr std::size_t most_copies = 8;
constexpr std::size_t censuses_kept = 8;  // of each process and depth
constexpr double closing_seconds = 30;
constexpr double most_busy_share = 0.4;
constexpr double usual_deep_seconds = 1;
// This much is kept free for the copies' own tables, and for what the program may take between two checks.
constexpr double reserve_bytes = 128 * mebibyte;
constexpr double room_check_seconds = 0.005;

void keep(TakenCensus census, std::vector<TakenCensus>& taken) {
  const bool deep = census.deep;
  const auto seconds_of = [](const TakenCensus& each) { return each.moment.seconds; };
  const auto place = std::ranges::upper_bound(taken, census.moment.seconds, {}, seconds_of);
  taken.insert(place, std::move(census));
  std::vector<double> times;
  for (const TakenCensus& each : taken) {
    if (each.deep == deep) times.push_back(each.moment.seconds);
  }
  if (times.size() > censuses_kept) taken.erase(std::ranges::find(taken, least_needed(times), seconds_of));
}

}  // namespace

void CensusScheduler::tend(const QuickPoll& polled, bool is_loading, Capture& kept) {
  const Moment moment{now() - start_, static_cast<double>(shared_.gate().marks())};
  if (const double last = std::exchange(last_tended_, moment.seconds);
      has_forked_processes_ && living_copies() > 0 && !is_taking_stock_)
    busy_seconds_ += moment.seconds - last;
  follow_diagnosis(moment);
  const CensusSchedule::Situation situation{moment, polled.most_footprint, polled.code_loaded, is_loading};
  const double work = schedule_.work_seconds(moment);
  const double cpu_seconds = kept.activity.cpu_seconds.gain_over({moment.seconds - work, moment.seconds});
  shared_.sampling().share_of_time =
      share_for_explain(is_loading && moment.steps == 0, work, cpu_seconds, diagnosis_state_);
  collect(kept);
  is_taking_stock_ &= !requests_.empty();
  keep_room(polled.most_footprint, *kept.census_tally);
  if (!shared_.has_whole_states()) return;
  has_forked_processes_ = shared_.has_forked(polled.living);
  if (!schedule_.is_due(situation) || !has_time_for(false, moment)) return;

  bool deep = lacks_holders(diagnosis_state_) && schedule_.is_deep_due(moment) && has_time_for(true, moment);
  schedule_.note_round(situation, deep);
  for (const pid_t process : fastest_growers(polled.living)) {
    ask(process, deep, polled.most_footprint, *kept.census_tally);
    if (deep) end_superseded(process);
    if (has_forked_processes_) deep = false;
  }
}

// A diagnosis goes by the last three censuses. Fast steps order many deep ones before the first is done, and
// the earlier of those would only take the program's time.
void CensusScheduler::end_superseded(pid_t process) {
  constexpr int most_under_way = 3;
  int later = 0;
  for (CensusRequest& request : requests_ | std::views::reverse) {
    const bool is_regular = request.process() == process && request.is_deep() && !request.is_urgent();
    if (is_regular && !request.is_ending() && ++later > most_under_way)
      request.end_as(CensusOutcome::withdrawn);
  }
}

void CensusScheduler::take_stock(const QuickPoll& polled, bool deep, Capture& kept,
                                 const std::function<void()>& tend) {
  constexpr double longest_wait = 1;
  collect(kept);
  if (!shared_.has_whole_states()) return;
  is_taking_stock_ = true;
  has_forked_processes_ = shared_.has_forked(polled.living);
  for (const pid_t process : polled.living | std::views::take(most_copies)) {
    const probe::ProcessState* const process_state = shared_.state_of(process);
    if (process_state != nullptr && process_state->census.has_python)
      ask(process, deep, polled.most_footprint, *kept.census_tally);
  }
  for (const double deadline = now() + longest_wait;
       !std::ranges::all_of(requests_, &CensusRequest::is_answered) && now() < deadline; usleep(1000)) {
    tend();
    collect(kept);
  }
}

void CensusScheduler::ask_at_shortage(pid_t process, Capture& kept) {
  const probe::ProcessState* const process_state = shared_.state_of(process);
  if (process_state == nullptr || !process_state->census.has_python) return;
  for (CensusRequest& request : requests_) {
    if (request.process() != process) continue;
    // A program that looks for its largest batch is refused again and again, and the latest counts.
    if (!request.is_answered() || request.is_urgent()) request.end_as(CensusOutcome::withdrawn);
  }
  collect(kept);
  ask(process, true, -unlimited, *kept.census_tally, true);
}

void CensusScheduler::ask_at_refusal(pid_t process, Capture& kept) {
  constexpr double longest_gap = 60;
  if (now() < next_at_refusal_) return;
  ask_at_shortage(process, kept);
  gap_between_refusals_ = std::min(2 * gap_between_refusals_, longest_gap);
  next_at_refusal_ = now() + gap_between_refusals_;
}

void CensusScheduler::take_last(const std::function<QuickPoll()>& poll, Capture& kept) {
  constexpr double for_the_first = 10;  // seconds; one operator on a large tensor may take that long
  constexpr double for_the_others = 1;
  if (!shared_.has_whole_states()) return;
  const QuickPoll at_limit = poll();
  for (const pid_t process : at_limit.living | std::views::take(most_copies + 1))
    ask_at_shortage(process, kept);
  const auto count = [&](bool answered) {
    return std::ranges::count_if(requests_, [=](const CensusRequest& request) {
      return request.is_urgent() && !request.is_ending() && request.is_answered() == answered;
    });
  };
  for (double deadline = now() + for_the_first; count(false) > 0 && now() < deadline; usleep(1000)) {
    if (poll().most_footprint > at_limit.most_footprint + plan_.max_memory || StopSignals::received()) break;
    collect(kept);
    keep_room(0, *kept.census_tally);
    if (count(true) > 0) deadline = std::min(deadline, now() + for_the_others);
  }
  for (CensusRequest& request : requests_) {
    if (!request.is_answered() || !request.is_urgent()) request.end_as(CensusOutcome::withdrawn);
  }
}

void CensusScheduler::close(bool waits, Capture& kept) {
  const auto is_unanswered = [](const CensusRequest& request) { return !request.is_answered(); };
  collect(kept);
  std::erase_if(requests_, is_unanswered);
  for (const double began = now(); waits && !requests_.empty() && now() < began + closing_seconds;
       usleep(5000)) {
    if (StopSignals::received_since(began)) break;
    collect(kept);
    keep_room(0, *kept.census_tally);
  }
  kept.census_tally->timed_out += static_cast<int>(requests_.size());
  requests_.clear();
}

std::vector<pid_t> CensusScheduler::without_copies(std::vector<pid_t> members) const {
  for (const CensusRequest& request : requests_)
    std::erase_if(members, [&](pid_t process) { return request.has_started(process); });
  return members;
}

bool CensusScheduler::walk(TreeReader& reader, const std::vector<pid_t>& members) const {
  const auto signal_copies = [&](int signal) {
    for (const CensusRequest& request : requests_) request.signal_copy(signal);
  };
  // A running job is its copies' parent, and would get a SIGCHLD for each pause.
  const bool pauses = has_forked_processes_ && attachment_ == nullptr;
  if (pauses) signal_copies(SIGSTOP);
  const bool is_sound = reader.walk(members, [&] {
    std::vector<CensusCopy> copies;
    for (const CensusRequest& request : requests_) copies.push_back(request.copy());
    return copies;
  });
  if (pauses) signal_copies(SIGCONT);
  return is_sound;
}

void CensusScheduler::collect(Capture& kept) {
  CensusTally& tally = kept.census_tally ? *kept.census_tally : kept.census_tally.emplace();
  std::erase_if(requests_, [&](CensusRequest& request) {
    const CensusOutcome outcome = request.follow();
    tally.failed += outcome == CensusOutcome::failed ? 1 : 0;
    tally.timed_out += outcome == CensusOutcome::timed_out ? 1 : 0;
    tally.lacked_memory += outcome == CensusOutcome::lacked_memory ? 1 : 0;
    tally.unconfined += outcome == CensusOutcome::unconfined ? 1 : 0;
    tally.not_started += outcome == CensusOutcome::not_started ? 1 : 0;
    tally.unanswered += outcome == CensusOutcome::unanswered ? 1 : 0;
    if (outcome == CensusOutcome::taken) {
      ++tally.taken;
      TakenCensus census = request.census();
      census.moment.seconds -= start_;
      keep(std::move(census), kept.censuses[request.process()]);
    }
    return outcome != CensusOutcome::pending;
  });
}

// Restarts the schedule when the diagnosis lacks holders again: growth that no deep census has seen may have
// begun, or may remain after a cache has filled. With forked processes the schedule is not restarted, because
// that would also reset the working time that has_time_for() makes a census wait for.
void CensusScheduler::follow_diagnosis(Moment moment) {
  const DiagnosisState before = std::exchange(diagnosis_state_, plan_.diagnosis_state());
  // A leak may take some seconds to show.
  if (diagnosis_state_ == DiagnosisState::level && schedule_.is_young(moment))
    diagnosis_state_ = DiagnosisState::open;
  if (!lacks_holders(before) && lacks_holders(diagnosis_state_) && !has_forked_processes_)
    schedule_.begin_again(moment);
}

// Returns what would be left under the nearest limit if every copy came to duplicate every page. Pages that
// have already been duplicated count twice, so the margin is widest when the copies take longest to end.
double CensusScheduler::spare_memory(pid_t process, double footprint) const {
  double spare =
      std::min(free_memory("/", std::to_string(process)), plan_.max_memory - footprint) - reserve_bytes;
  for (const CensusRequest& request : requests_) spare -= request.is_ending() ? 0 : request.shared_bytes();
  return spare;
}

// Ends copies until there is enough spare memory. The oldest goes first, because it has the most pages of its
// own and has seen the least of the growth.
void CensusScheduler::keep_room(double footprint, CensusTally& tally) {
  if (now() < next_room_check_) return;
  for (CensusRequest& request : requests_) {
    const double spare = request.is_ending()
                             ? 0
                             : spare_memory(request.process(), request.is_urgent() ? -unlimited : footprint);
    if (spare >= 0) continue;
    tally.missing_bytes = std::max(tally.missing_bytes, -spare);
    request.end_as(CensusOutcome::lacked_memory);
  }
  next_room_check_ = now() + room_check_seconds;
}

// Returns the Python processes that have gained the most since their first round. Descendants add to a
// process's size, because a parent may be piling up children.
std::vector<pid_t> CensusScheduler::fastest_growers(const std::vector<pid_t>& living) {
  std::erase_if(first_sizes_, [&](const auto& entry) { return !has(living, entry.first); });
  std::multimap<double, pid_t, std::greater<>> by_gain;
  for (const pid_t process : living) {
    const probe::ProcessState* process_state = shared_.state_of(process);
    if (process_state == nullptr || !process_state->census.has_python) continue;
    const probe::Counters counted = process_state->counters();
    const double size = read_activity(living_folder(process)).resident_bytes +
                        static_cast<double>(counted.heap + counted.tensors) +
                        static_cast<double>(counted.device_allocated) +
                        8 * mebibyte * static_cast<double>(descendants_of(process).size());
    by_gain.emplace(size - first_sizes_.try_emplace(process, size).first->second, process);
  }
  const auto fastest = by_gain | std::views::values | std::views::take(processes_per_round);
  std::vector<pid_t> processes;
  std::ranges::copy(fastest, std::back_inserter(processes));
  return processes;
}

std::size_t CensusScheduler::living_copies() const {
  return static_cast<std::size_t>(std::ranges::count_if(requests_, &CensusRequest::is_answered));
}

// Returns whether another census may start now. A job with forked workers gets fewer, because it has no core
// to spare, and because pages that only two copies still share would count as the job's own.
bool CensusScheduler::has_time_for(bool deep, Moment moment) const {
  if (!has_forked_processes_) return requests_.size() < most_copies;
  const auto deep_copies =
      static_cast<std::size_t>(std::ranges::count_if(requests_, &CensusRequest::is_deep));
  if (living_copies() > 0 || deep_copies > 0) return !deep && living_copies() <= deep_copies;
  return busy_seconds_ + (deep ? usual_deep_seconds : 0) <= most_busy_share * schedule_.work_seconds(moment);
}

CensusResult CensusScheduler::next_result() {
  if (attachment_ == nullptr) return {Descriptor(memfd_create("census", MFD_CLOEXEC))};
  return {Descriptor(fcntl(attachment_->census_results().get(), F_DUPFD_CLOEXEC, 0)),
          results_++ * CensusResult::most_bytes};
}

void CensusScheduler::ask(pid_t process, bool deep, double footprint, CensusTally& tally, bool is_urgent) {
  tally.found_python = true;
  probe::ProcessState* const process_state = shared_.state_of(process);
  if (process_state == nullptr || process_state->census.state != probe::CensusMailbox::State::idle) return;
  const Path folder = living_folder(process);
  // A running job may have registered memory before the probe came.
  const auto may_have_registered = [&] { return attachment_ != nullptr && cuda_in(process) == Cuda::real; };
  if (fork_may_move_pinned_pages() &&
      (process_state->registers_memory || may_have_registered() || may_have_pinned_pages(folder))) {
    ++tally.unsafe_fork;
    return;
  }
  const double cost = most_bytes_for_a_copy(folder);
  if (const double missing = cost - spare_memory(process, footprint); missing > 0) {
    ++tally.lacked_memory;
    tally.missing_bytes = std::max(tally.missing_bytes, missing);
    return;
  }
  // The library is named by a descriptor, so that its path is short enough for the mailbox.
  if (!library_)
    library_ = Descriptor(
        open((installation() / "lib/memslope/libmemslope-census.so").c_str(), O_RDONLY | O_CLOEXEC));
  requests_.emplace_back(process, shared_, library_.path(), next_result(), deep, cost, is_urgent);
}

}  // namespace memslope
