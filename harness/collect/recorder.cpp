#include "collect/recorder.h"

#include <ranges>

#include "base/clock.h"
#include "collect/identity.h"

namespace memslope {
namespace {

constexpr std::size_t most_tracked = 64;  // Only this many of the largest processes get their own tracks.

double amount_in(const Amounts& amounts, Layer layer) {
  return amounts.contains(layer) ? amounts.at(layer) : 0;
}

// Returns how much a running total has grown beyond `known`, and updates `known`.
double advance(double& known, double current) {
  return std::max(0.0, current - std::exchange(known, current));
}

}  // namespace

void note_processes_and_peak(Capture& capture, const std::vector<ProcessReading>& tree, const Amounts& layers,
                             const SharedStateFile& shared) {
  if (auto identity = identity_of(tree, shared)) capture.identity = std::move(identity);
  for (const ProcessReading& process : tree) capture.names[process.pid].name = process.kernel.name;
  capture.peak_footprint = std::max(capture.peak_footprint, amount_in(layers, Layer::footprint));
}

void add_to_tracks(Tracks& tracks, double x, const std::vector<ProcessReading>& tree, const Amounts& layers,
                   std::span<const Layer> left_out) {
  const auto add_to = [&](LayerTracks& some, Amounts amounts) {
    std::erase_if(amounts, [&](const auto& entry) { return has(left_out, entry.first); });
    add(some, x, amounts);
  };
  add_to(tracks.tree, layers);
  for (const ProcessReading& process : tree | std::views::take(most_tracked))
    add_to(tracks.processes[process.pid], series_of(process));
  double address_space = 0;
  for (const ProcessReading& process : tree) address_space += process.kernel.address_space.value_or(0);
  tracks.address_space.add(x, address_space);
}

void Recorder::add_reading(double seconds, const std::vector<ProcessReading>& tree,
                           std::optional<std::uint64_t> step) {
  if (tree.empty()) return;
  Amounts layers = layers_of(tree);
  note_processes_and_peak(kept_, tree, layers, shared_);
  follow_processes(tree);
  layers[Layer::processes] = static_cast<double>(tree.size());
  if (const Amount bytes = shared_files_.bytes()) layers[Layer::shared_files] = *bytes;
  const double held =
      amount_in(layers, Layer::footprint) + amount_in(layers, Layer::rss) + amount_in(layers, Layer::device);
  if (held >= most_held_) kept_.peak = {seconds, layers};
  most_held_ = std::max(most_held_, held);
  uncounted_ = 0;
  for (const Layer layer :
       {Layer::mapped, Layer::shared_memory, Layer::copy_on_write, Layer::pinned, Layer::earlier})
    uncounted_ += std::max(amount_in(layers, layer), 0.0);
  if (shared_.has_whole_states() && now() >= next_residency_) add_residency(seconds);

  // The counted layers are left to add_counts(), which cannot assign them to the wrong step.
  add_to_tracks(kept_.by_time, seconds, tree, layers, counted_layers);
  if (step && counts_for(*step, last_line_read_))
    add_to_tracks(kept_.by_step, static_cast<double>(*step), tree, layers, counted_layers);
}

void Recorder::add_poll(double seconds, const QuickPoll& polled) {
  kept_.peak_footprint = std::max(kept_.peak_footprint, polled.least_footprint);
  // A process that has ended since may have left a last peak or refusal.
  if (shared_.has_whole_states() && polled.living != living_) read_gpus_and_refusals(seconds);
  living_ = polled.living;
  if (shared_.has_whole_states()) {
    read_stacks(living_);
    peak_reader_.read_host(living_, moment_at(seconds), polled.most_footprint, uncounted_);
  }
  std::erase_if(done_, [&](const auto& entry) { return !has(living_, entry.first); });
  if (living_.empty()) return;
  // Code does not count as new if the process had it when it became the largest, or unloads and reloads it.
  Amount& known = done_[living_.front()].code_loaded;
  Track& code = kept_.activity.code_loaded;
  code.add(seconds, code.last() + std::max(0.0, polled.code_loaded - known.value_or(polled.code_loaded)));
  known = std::max(known, Amount(polled.code_loaded));
}

void Recorder::add_counts(double seconds) {
  const std::uint64_t lines = relayed_ != nullptr ? shared_.gate().marks() : 0;
  const std::vector<ProcessReading> tree = counters_now();
  add_counted(kept_.by_time, seconds, tree);
  if (lines > 0 && counts_for(lines, last_line_counted_))
    add_counted(kept_.by_step, static_cast<double>(lines), tree);
  if (plan_.step_pattern.empty()) add_noted_steps(tree);
  add_activity(seconds, tree);
  for (const ProcessReading& process : tree) {
    if (process.probe->lost_devices) add_once(kept_.caveats, Caveat::device_memory_lost);
    if (process.probe->uses_other_gpu) add_once(kept_.caveats, Caveat::untried_gpu);
  }
  if (!shared_.has_whole_states()) return;
  read_gpus_and_refusals(seconds);
  add_sites(seconds, tree);
  phase_reader_.read(shared_, living_);
}

Capture& Recorder::capture(double seconds) {
  kept_.seconds = seconds;
  kept_.named_phases = phase_reader_.phases();
  for (const pid_t process : kept_.by_time.processes | std::views::keys) {
    const auto* process_state = has(living_, process) ? nullptr : shared_.state_of(process);
    const bool is_python =
        process_state != nullptr && (process_state->python_files_opened > 0 ||
                                     (shared_.has_whole_states() && process_state->census.has_python));
    if (!is_python) continue;
    // If Python's exit freed no sampled block, the last counts still show what it held.
    const probe::Counters last = process_state->counters();
    kept_.held_at_exit[process] =
        static_cast<double>(std::max(process_state->held_at_exit.load(), last.heap + last.tensors));
  }
  if (shared_.steps().pattern_given_up) add_once(kept_.caveats, Caveat::pattern_given_up);
  return kept_;
}

std::vector<ProcessReading> Recorder::counters_now() const {
  std::vector<ProcessReading> tree;
  for (const pid_t process : living_) {
    const auto* process_state = shared_.state_of(process);
    if (process_state == nullptr || (done_.contains(process) && !done_.at(process).has_probe)) continue;
    take_counters(tree.emplace_back(process).probe.emplace(), process_state->counters(), *process_state);
  }
  return tree;
}

void Recorder::add_noted_steps(std::vector<ProcessReading> tree) {
  constexpr std::uint64_t most_per_doubling = 512;
  const std::uint64_t marks = shared_.gate().marks();
  const std::uint64_t oldest = marks - std::min<std::uint64_t>(marks, shared_.steps().notes.size());
  for (std::uint64_t step = std::max(next_note_, oldest); step < marks;
       step += 1 + step / most_per_doubling) {
    const auto noted = shared_.noted_at(step);
    const auto* process_state = noted ? shared_.state_of(noted->first) : nullptr;
    if (process_state == nullptr) continue;
    kept_.last_to_step = noted->first;
    auto stepping = std::ranges::find(tree, noted->first, &ProcessReading::pid);
    if (stepping == tree.end()) stepping = tree.insert(tree.begin(), {noted->first});
    take_counters(stepping->probe.emplace(), noted->second, *process_state);
    add_counted(kept_.by_step, static_cast<double>(step), tree);
    next_note_ = step + 1 + step / most_per_doubling;
  }
}

void Recorder::add_activity(double seconds, const std::vector<ProcessReading>& tree) {
  double cpu_seconds = 0;
  double bytes = 0;
  for (const pid_t process : living_) {
    if (const Amount used = cpu_seconds_of(process))
      cpu_seconds += advance(done_[process].cpu_seconds, *used);
  }
  for (const ProcessReading& process : tree)
    bytes += advance(done_[process.pid].bytes_allocated, process.probe->traffic);
  ActivityCounters& activity = kept_.activity;
  activity.cpu_seconds.add(seconds, activity.cpu_seconds.last() + cpu_seconds);
  activity.wakings.add(seconds, activity.wakings.last() + (cpu_seconds > 0 ? 1 : 0));
  activity.bytes_allocated.add(seconds, activity.bytes_allocated.last() + bytes);
  activity.steps.add(seconds, static_cast<double>(shared_.gate().marks()));
}

void Recorder::add_shortage(double seconds, Shortage shortage, const std::vector<pid_t>& processes) {
  if (shared_.has_whole_states()) read_stacks(processes);
  peak_reader_.read_host_at(shortage, processes, moment_at(seconds));
}

Moment Recorder::moment_at(double seconds) const {
  return {seconds, static_cast<double>(shared_.gate().marks())};
}

void Recorder::read_stacks(const std::vector<pid_t>& processes) {
  for (const pid_t process : processes | std::views::take(most_tracked)) {
    if (probe::ProcessState* const process_state = shared_.state_of(process))
      site_reader_.read_stacks(process_state->sites, kept_.sites[process], kept_.frames);
  }
}

void Recorder::read_gpus_and_refusals(double seconds) {
  double graph_pools = 0;
  for (const pid_t process : living_ | std::views::take(most_tracked)) {
    const probe::ProcessState* const process_state = shared_.state_of(process);
    if (process_state == nullptr || (!process_state->uses_devices && process_state->refusal.count == 0))
      continue;
    const auto number_at = [&](std::size_t place) {
      return number_of(figures_of_gpu(*process_state, place));
    };
    if (peak_reader_.read_process(process, living_, moment_at(seconds), number_at,
                                  [&] { read_stacks(living_); }))
      refused_.push_back(process);
    for (const probe::Gpu& gpu : process_state->gpus) graph_pools += static_cast<double>(gpu.free_in_pools);
  }
  if (graph_pools > 0 || !kept_.graph_pools.points().empty()) kept_.graph_pools.add(seconds, graph_pools);
}

void Recorder::add_sites(double seconds, const std::vector<ProcessReading>& tree) {
  read_stacks(living_);
  for (const ProcessReading& process : tree | std::views::take(most_tracked)) {
    if (const probe::ProcessState* const process_state = shared_.state_of(process.pid))
      add_floor(process_state->sites, moment_at(seconds), kept_.sites[process.pid]);
  }
}

void Recorder::add_residency(double seconds) {
  constexpr double time_per_walk_time = 400;
  const double began = now();
  for (const pid_t process : living_ | std::views::take(most_tracked)) {
    const probe::ProcessState* const process_state = shared_.state_of(process);
    if (process_state != nullptr && kept_.sites.contains(process))
      add_untouched(process_state->sites, process, seconds, kept_.sites.at(process));
  }
  next_residency_ = now() + std::max(time_per_walk_time * (now() - began), 0.1);
}

void Recorder::add_counted(Tracks& tracks, double x, const std::vector<ProcessReading>& tree) {
  add(tracks.tree, x, counted_layers_of(tree));
  std::map<int, Amounts> gpus;
  for (const ProcessReading& process : tree | std::views::take(most_tracked)) {
    add(tracks.processes[process.pid], x, counted_series_of(process));
    for (const GpuFigures& gpu : process.probe->gpus) {
      Amounts& layers = gpus[number_of(gpu)];
      layers[Layer::device] += gpu.reserved + gpu.other;
      if (process.probe->device_other) layers[Layer::device_other] += gpu.other;
      if (!process.probe->device_allocated) continue;
      layers[Layer::device_tensors] += gpu.allocated;
      layers[Layer::device_cache] += gpu.reserved - gpu.allocated;
    }
  }
  for (const auto& [number, layers] : gpus) add(tracks.gpus[number], x, layers);
}

// Returns whether a sample counts for `step`. All samples between two matching lines count for one step, and
// the lowest is kept. Once the next line may have been written, a sample could show the program's teardown,
// so it counts only if the step has no sample yet.
bool Recorder::counts_for(std::uint64_t step, std::uint64_t& last_step) const {
  return relayed_ == nullptr || std::exchange(last_step, step) != step ||
         (!relayed_->is_behind() && shared_.gate().marks() == step);
}

// Returns a number for the GPU that holds across the tree, because ranks that each see one GPU all call it 0.
int Recorder::number_of(const GpuFigures& gpu) {
  const std::pair key(gpu.identity, gpu.identity != 0 ? 0 : gpu.index);
  if (!gpu_numbers_.contains(key)) {
    int number = gpu.index;
    while (gpu.identity != 0 && std::ranges::any_of(gpu_numbers_, [&](const auto& other) {
             return other.second == number && other.first.first != 0;
           }))
      ++number;
    gpu_numbers_[key] = number;
  }
  if (gpu.capacity) kept_.gpu_capacities[gpu_numbers_[key]] = *gpu.capacity;
  return gpu_numbers_[key];
}

void Recorder::follow_processes(const std::vector<ProcessReading>& tree) {
  living_.clear();
  for (const ProcessReading& process : tree) {
    living_.push_back(process.pid);
    if (process.probe && process.probe->earlier > 0)
      kept_.held_earlier.try_emplace(process.pid,
                                     process.probe->earlier + process.kernel.rss_shmem.value_or(0));
    done_[process.pid].has_probe = process.probe.has_value() || shared_.state_of(process.pid) == nullptr;
  }
  for (const auto& [process, label] : labels_.of(tree, kept_.root)) kept_.names[process].label = label;
  // The caveat needs several estimates in a row, because a process is also unreadable for a moment during
  // exec.
  estimates_in_a_row_ = std::ranges::any_of(tree, &ProcessReading::estimated) ? estimates_in_a_row_ + 1 : 0;
  if (estimates_in_a_row_ > 3) add_once(kept_.caveats, Caveat::unreadable_process);
  const double libraries = tree.front().kernel.libraries.value_or(kept_.activity.code_loaded.last());
  if (kept_.cuda == Cuda::not_loaded && std::exchange(libraries_at_reading_, libraries) != libraries)
    kept_.cuda = cuda_in(tree.front().pid);
  forget_brief_processes();
}

// Forgets all but the longest-lived of the processes that have ended. A data loader that restarts its workers
// would otherwise fill the supervisor's memory.
void Recorder::forget_brief_processes() {
  constexpr std::size_t most_ended = 16;
  std::multimap<double, pid_t, std::greater<>> ended;
  for (const auto& [process, tracks] : kept_.by_time.processes) {
    const PointSpan life = points_of(tracks, Layer::rss);
    if (!has(living_, process)) ended.emplace(life.empty() ? 0 : length_of(life), process);
  }
  for (const auto& [length, process] : ended | std::views::drop(most_ended)) {
    kept_.by_time.processes.erase(process);
    kept_.by_step.processes.erase(process);
    kept_.held_at_exit.erase(process);
    kept_.sites.erase(process);
    const auto has_it = [&](const PeakSample& peak) {
      return std::ranges::find(peak.stacks, process, &HeldStack::process) != peak.stacks.end();
    };
    if (std::ranges::any_of(kept_.peaks, has_it)) continue;
    kept_.names.erase(process);
    kept_.censuses.erase(process);
    kept_.held_earlier.erase(process);
  }
}

}  // namespace memslope
