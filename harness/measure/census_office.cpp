#include "measure/census_office.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <ranges>
#include <thread>

#include "base/clock.h"
#include "measure/cgroup.h"
#include "measure/sampling_share.h"
#include "measure/signals.h"

namespace memslope {
namespace {

using CensusOutcome = CensusRequest::Outcome;

constexpr std::size_t processes_per_round = 4;
constexpr std::size_t most_copies = 8;
constexpr std::size_t most_deep_copies = 3;
constexpr std::size_t censuses_kept = 8;  // of each process and depth
constexpr double closing_seconds = 30;
constexpr double most_busy_share = 0.4;
constexpr double usual_deep_seconds = 2;
constexpr double least_table_bytes = 128 * mebibyte;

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

// In a level run the last may still find garbage from the first seconds.
bool needs_deep_census(Outlook outlook, bool is_last) {
  return lacks_holders(outlook) || (is_last && outlook == Outlook::level);
}

}  // namespace

void CensusOffice::tend(const Glance& glance, bool is_loading, Measurement& kept) {
  const Moment moment{now() - start_, static_cast<double>(board_.gate().marks())};
  if (const double last = std::exchange(last_tended_, moment.seconds);
      has_forked_processes_ && living_copies() > 0)
    busy_seconds_ += moment.seconds - last;
  follow_outlook(moment);
  const CensusSchedule::Situation situation{moment, glance.most_footprint, glance.code_loaded, is_loading};
  const double work = schedule_.work_seconds(moment);
  const double cpu_seconds = kept.effort.cpu_seconds.gain_over({moment.seconds - work, moment.seconds});
  board_.sampling().share_of_time =
      share_for_explain(is_loading && moment.steps == 0, work, cpu_seconds, outlook_);
  collect(kept);
  const bool deep_ones_sleep = lets_deep_copies_sleep(moment, glance.most_footprint);
  wake_in_turn(deep_ones_sleep);
  if (!board_.has_whole_slots()) return;
  has_forked_processes_ = board_.has_forked(glance.living);
  if (!schedule_.is_due(situation) || !has_time_for(false, moment)) return;

  if (schedule_.has_outgrown_deep(moment) && !has_forked_processes_) drop_early_deep_copy();
  const bool deep = (deep_ones_sleep || lacks_holders(outlook_)) && schedule_.is_deep_due(moment) &&
                    has_time_for(true, moment);
  schedule_.note_round(situation, deep);
  bool is_first = true;
  for (const pid_t process : fastest_growers(glance.living)) {
    kept.census_tally->found_python = true;
    const bool goes_deep = deep && (std::exchange(is_first, false) || !has_forked_processes_);
    if (!ask(process, goes_deep, glance.most_footprint)) ++kept.census_tally->lacked_memory;
  }
  wake_in_turn(deep_ones_sleep);
}

void CensusOffice::close(bool waits, Measurement& kept) {
  const auto is_unanswered = [](const CensusRequest& request) { return !request.is_answered(); };
  collect(kept);
  std::erase_if(requests_, is_unanswered);
  std::ranges::for_each(requests_, &CensusRequest::wake);
  for (const double began = now(); waits && !requests_.empty() && now() < began + closing_seconds;
       usleep(5000)) {
    if (StopSignals::received_since(began)) break;
    collect(kept);
  }
  kept.census_tally->timed_out += static_cast<int>(requests_.size());
  requests_.clear();
}

std::vector<pid_t> CensusOffice::without_copies(std::vector<pid_t> members) const {
  for (const CensusRequest& request : requests_)
    std::erase_if(members, [&](pid_t process) { return request.has_started(process); });
  return members;
}

bool CensusOffice::walk(TreeReader& reader, const std::vector<pid_t>& members) const {
  const auto signal_copies = [&](int signal) {
    for (const CensusRequest& request : requests_) request.signal_copy(signal);
  };
  if (has_forked_processes_) signal_copies(SIGSTOP);
  const bool is_sound = reader.walk(members, [&] {
    std::vector<CensusCopy> copies;
    for (const CensusRequest& request : requests_) copies.push_back(request.copy());
    return copies;
  });
  if (has_forked_processes_) signal_copies(SIGCONT);
  return is_sound;
}

void CensusOffice::collect(Measurement& kept) {
  CensusTally& tally = kept.census_tally ? *kept.census_tally : kept.census_tally.emplace();
  std::erase_if(requests_, [&](CensusRequest& request) {
    const CensusOutcome outcome = request.follow();
    tally.failed += outcome == CensusOutcome::failed ? 1 : 0;
    tally.timed_out += outcome == CensusOutcome::timed_out ? 1 : 0;
    tally.lacked_memory += outcome == CensusOutcome::lacked_memory ? 1 : 0;
    if (outcome == CensusOutcome::taken) {
      ++tally.taken;
      TakenCensus census = request.census();
      census.moment.seconds -= start_;
      keep(std::move(census), kept.censuses[request.process()]);
    }
    return outcome != CensusOutcome::pending;
  });
}

// A growth that no deep census has seen may have begun, or been left by a cache that has filled. With forked
// processes, the time that a census must wait for would begin again too.
void CensusOffice::follow_outlook(Moment moment) {
  const Outlook before = std::exchange(outlook_, plan_.outlook());
  // A leak may take some seconds to show.
  if (outlook_ == Outlook::level && schedule_.may_defer_deep(moment)) outlook_ = Outlook::open;
  if (!lacks_holders(before) && lacks_holders(outlook_) && !has_forked_processes_)
    schedule_.begin_again(moment);
}

// A run that is ended at a limit gets no time for them afterwards, and among forked processes a copy holds up
// the next.
bool CensusOffice::lets_deep_copies_sleep(Moment moment, double footprint) const {
  const bool is_limit_near = moment.seconds > plan_.timeout / 8 || footprint > plan_.max_memory / 8;
  return schedule_.may_defer_deep(moment) && !is_limit_near && !has_forked_processes_;
}

// A deep census works for seconds. Too many at once would take the program's own core.
void CensusOffice::wake_in_turn(bool deep_ones_sleep) {
  static const unsigned deep_at_once = std::max(std::thread::hardware_concurrency() / 2, 1U);
  unsigned deep = 0;
  std::size_t later_deep = deep_copies();
  for (CensusRequest& request : requests_) {
    if (request.is_deep() && deep_ones_sleep) continue;
    if (request.is_deep()) --later_deep;
    if (request.is_deep() && request.is_asleep() && !needs_deep_census(outlook_, later_deep == 0)) {
      request.end_as(CensusOutcome::unanswered);
    } else if (!request.is_deep() || ++deep <= deep_at_once) {
      request.wake();
    }
  }
}

// In a brief run the first are not done before the end, and the later ones see more of the growth.
void CensusOffice::drop_early_deep_copy() {
  if (deep_copies() >= most_deep_copies)
    std::ranges::find_if(requests_, &CensusRequest::is_deep)->end_as(CensusOutcome::unanswered);
}

// Those with a Python, by what they have gained since their first round. A parent may be piling up children.
std::vector<pid_t> CensusOffice::fastest_growers(const std::vector<pid_t>& living) {
  std::erase_if(first_sizes_, [&](const auto& entry) { return !has(living, entry.first); });
  std::multimap<double, pid_t, std::greater<>> by_gain;
  for (const pid_t process : living) {
    const probe::Slot* slot = board_.slot_of(process);
    if (slot == nullptr || !slot->census.has_python) continue;
    const probe::Counters counted = slot->counters();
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

std::size_t CensusOffice::deep_copies() const {
  return static_cast<std::size_t>(std::ranges::count_if(requests_, &CensusRequest::is_deep));
}

std::size_t CensusOffice::living_copies() const {
  return static_cast<std::size_t>(std::ranges::count_if(requests_, &CensusRequest::is_answered));
}

// A job with workers has no core to spare. And pages that only two copies still share would count as its own.
bool CensusOffice::has_time_for(bool deep, Moment moment) const {
  if (!has_forked_processes_) return deep ? deep_copies() < most_deep_copies : requests_.size() < most_copies;
  if (living_copies() > 0 || deep_copies() > 0) return !deep && living_copies() <= deep_copies();
  return busy_seconds_ + (deep ? usual_deep_seconds : 0) <= most_busy_share * schedule_.work_seconds(moment);
}

// False if there is no room for its copy.
bool CensusOffice::ask(pid_t process, bool deep, double footprint) {
  probe::Slot* const slot = board_.slot_of(process);
  if (slot == nullptr || slot->census.state != probe::CensusDesk::State::idle) return true;
  double room = std::min(free_memory(), plan_.max_memory - footprint);
  for (const CensusRequest& request : requests_) room -= request.most_bytes();
  // A copy may come to have its own version of every page, and needs room for its tables.
  const double resident =
      read_kernel_figures(living_folder(process), false).value_or(KernelFigures()).rss_anon.value_or(0);
  if (resident + least_table_bytes > room) return false;
  // By its descriptor the folder has a name that needs no quoting.
  if (!package_)
    package_ = Descriptor(open((installation() / "share/memslope/python").c_str(), O_RDONLY | O_CLOEXEC));
  requests_.emplace_back(process, slot->census, package_.path(), deep,
                         std::min(room, 2 * resident + least_table_bytes));
  return true;
}

}  // namespace memslope
