#include "collect/tree_reader.h"

#include <unistd.h>

#include <cmath>

#include "base/clock.h"

namespace memslope {

bool TreeReader::refresh(const std::vector<pid_t>& members, double tolerance) {
  const auto same = [&](const State& before, const State& after) {
    const Activity& from = before.activity;
    const Activity& to = after.activity;
    return before.pid == after.pid && before.ranges == after.ranges && from.threads == to.threads &&
           from.descriptors == to.descriptors &&
           std::abs(to.faulted_bytes - from.faulted_bytes) <= tolerance &&
           std::abs(to.resident_bytes - from.resident_bytes) <= tolerance;
  };
  // A walk expires after a second, because processes outside the tree also change the tree's share of pages.
  const bool expired = now() > walk_began_ + walk_seconds_ + 1;
  if (expired || !is_sound_ || !std::ranges::equal(before_walk_, states_of(members), same)) return false;
  for (ProcessReading& process : tree_) update(process, std::nullopt);
  return true;
}

bool TreeReader::walk(const std::vector<pid_t>& members, const CopiesNow& copies_now) {
  const double elapsed = now() - std::exchange(walk_began_, now());
  const double cpu_before = cpu_seconds_of(getpid()).value_or(0);
  const std::vector<State> earlier = std::exchange(before_walk_, states_of(members));
  double faulted = 0;
  for (const State& state : before_walk_) faulted += state.activity.faulted_bytes;
  for (const State& state : earlier) faulted -= state.activity.faulted_bytes;
  faulted_per_second_ = std::abs(faulted) / elapsed;
  if (read_by_counter(earlier)) {
    // The cost of the last whole walk still sets the pace of readings. It is raised if this reading took
    // longer, because that walk may have been of a far smaller program.
    walk_seconds_ = std::max(walk_seconds_, now() - walk_began_);
    return true;
  }
  is_sound_ = read_whole(members, copies_now);
  walk_seconds_ = now() - walk_began_;
  walk_cpu_seconds_ = cpu_seconds_of(getpid()).value_or(0) - cpu_before;
  return is_sound_;
}

bool TreeReader::read_by_counter(const std::vector<State>& earlier) {
  constexpr double seconds_between_walks = 5;
  const auto same = [](const State& before, const State& after) { return before.pid == after.pid; };
  if (!trusts_counter_ || !is_sound_ || now() > last_whole_walk_ + seconds_between_walks ||
      tree_.size() != earlier.size() || !std::ranges::equal(earlier, before_walk_, same))
    return false;
  auto tree = read_again(tree_, shared_);
  if (tree) tree_ = std::move(*tree);
  return tree.has_value();
}

bool TreeReader::read_whole(const std::vector<pid_t>& members, const CopiesNow& copies_now) {
  last_whole_walk_ = now();
  const std::vector<CensusCopy> copies = copies_now();
  if (copies.empty() || shared_.has_forked(members))
    return read_beside(copies, members) && copies_now() == copies;
  // No member was forked, so each shares anonymous pages only with its census copies, and they all count as
  // its own.
  tree_ = read_tree(members, shared_);
  for (ProcessReading& process : tree_) process.kernel.pss_anon = process.kernel.anonymous;
  return true;
}

// Reads the tree while census copies exist, and credits each copy's share of pages to its original process.
bool TreeReader::read_beside(const std::vector<CensusCopy>& copies, const std::vector<pid_t>& members) {
  std::map<pid_t, double> shares;
  for (const auto [original, copy] : copies) {
    const auto figures = read_kernel_figures(proc_folder(copy), true).value_or(KernelFigures());
    shares[original] += std::max(figures.pss_anon.value_or(0) - figures.private_dirty.value_or(0), 0.0);
  }
  tree_ = read_tree(members, shared_);
  for (const auto [original, share] : shares) {
    const auto found = std::ranges::find(tree_, original, &ProcessReading::pid);
    const auto heir = found != tree_.end() ? found : tree_.begin();
    if (heir != tree_.end() && heir->kernel.pss_anon) *heir->kernel.pss_anon += share;
  }
  restore_lost_shares();
  return std::ranges::all_of(copies, [](CensusCopy each) {
    return each.copy == CensusCopy::not_yet || has_memory(proc_folder(each.copy));
  });
}

// A forked child that starts or ends during a walk is not read, and its share of its parent's pages is lost.
// Processes that had called exec before the walk share no anonymous page with each other, so the tree holds
// at least the sum of theirs. Whatever is missing from that goes to the one that shares the most.
void TreeReader::restore_lost_shares() {
  double missing = 0;
  KernelFigures* heir = nullptr;
  const auto lent_by = [](const KernelFigures& kernel) { return *kernel.anonymous - *kernel.pss_anon; };
  for (ProcessReading& process : tree_) {
    KernelFigures& kernel = process.kernel;
    if (!kernel.pss_anon || !kernel.anonymous) return;
    if (std::ranges::find(before_walk_, process.pid, &State::pid)->activity.has_called_exec) {
      missing += lent_by(kernel);
      if (heir == nullptr || lent_by(kernel) > lent_by(*heir)) heir = &kernel;
    } else {
      missing -= *kernel.pss_anon;
    }
  }
  if (heir != nullptr && missing > 0) *heir->pss_anon += missing;
}

bool TreeReader::has_lost_processes() const {
  double held = 0;
  double lost = 0;
  for (const State& state : before_walk_) {
    held += state.activity.resident_bytes;
    if (!has_memory(living_folder(state.pid))) lost += state.activity.resident_bytes;
  }
  return lost > held / 10;
}

bool TreeReader::use_counters_at(std::uint64_t step) {
  const auto noted = shared_.noted_at(step);
  const auto stepping = noted ? std::ranges::find(tree_, noted->first, &ProcessReading::pid) : tree_.end();
  if (stepping != tree_.end()) update(*stepping, noted->second);
  return stepping != tree_.end();
}

std::vector<TreeReader::State> TreeReader::states_of(const std::vector<pid_t>& members) const {
  std::vector<State> states;
  for (const pid_t process : members) {
    states.push_back({process, read_activity(living_folder(process)), {}});
    if (const auto* process_state = shared_.state_of(process))
      states.back().ranges = ranges_in(*process_state);
  }
  return states;
}

void TreeReader::update(ProcessReading& process, const std::optional<probe::Counters>& counters) const {
  const auto* process_state = shared_.state_of(process.pid);
  if (process_state == nullptr || !process.probe) return;
  take_counters(*process.probe, counters.value_or(process_state->counters()), *process_state);
}

}  // namespace memslope
