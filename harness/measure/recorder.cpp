#include "measure/recorder.h"

#include <numeric>
#include <ranges>

#include "measure/variables.h"

namespace memslope {
namespace {

constexpr std::size_t most_tracked = 64;  // processes, the largest first

double amount_in(const Amounts& amounts, Layer layer) {
  return amounts.contains(layer) ? amounts.at(layer) : 0;
}

// By how much a running total has passed what was known of it.
double advance(double& known, double current) {
  return std::max(0.0, current - std::exchange(known, current));
}

std::optional<Timing> timing_of(std::vector<double> seconds, bool alone) {
  if (seconds.empty()) return std::nullopt;
  const auto warmup = static_cast<std::ptrdiff_t>((seconds.size() + 8) / 10);
  seconds.erase(seconds.begin(), seconds.begin() + warmup);
  return Timing{
      .step_seconds = std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(seconds.size()),
      .p99_step_seconds = quantile(seconds, 0.99),
      .alone = alone};
}

}  // namespace

void Recorder::add_reading(double seconds, const std::vector<ProcessReading>& tree,
                           std::optional<std::uint64_t> step) {
  if (tree.empty()) return;
  note_processes(tree);
  Amounts layers = layers_of(tree);
  kept_.peak_footprint = std::max(kept_.peak_footprint, amount_in(layers, Layer::footprint));
  if (!plan_.foreground) return add_read(kept_.by_step, static_cast<double>(step.value()), tree, layers);

  layers[Layer::processes] = static_cast<double>(tree.size());
  if (const Amount bytes = shared_files_.bytes()) layers[Layer::shared_files] = *bytes;
  const double held =
      amount_in(layers, Layer::footprint) + amount_in(layers, Layer::rss) + amount_in(layers, Layer::device);
  if (held >= most_held_) kept_.peak = {seconds, layers};
  most_held_ = std::max(most_held_, held);

  // The counted layers come from add_counts alone, where a step's number cannot slip.
  add_read(kept_.by_time, seconds, tree, layers);
  if (step && counts_for(*step, last_line_read_))
    add_read(kept_.by_step, static_cast<double>(*step), tree, layers);
}

void Recorder::add_glance(double seconds, const Glance& glance) {
  kept_.peak_footprint = std::max(kept_.peak_footprint, glance.least_footprint);
  living_ = glance.living;
  std::erase_if(done_, [&](const auto& entry) { return !has(living_, entry.first); });
  if (living_.empty()) return;
  // What a process had when it became the largest is not new, nor is what it unloads and loads again.
  Amount& known = done_[living_.front()].code_loaded;
  Track& code = kept_.effort.code_loaded;
  code.add(seconds, code.last() + std::max(0.0, glance.code_loaded - known.value_or(glance.code_loaded)));
  known = std::max(known, Amount(glance.code_loaded));
}

void Recorder::add_counts(double seconds) {
  const std::uint64_t lines = relayed_ != nullptr ? board_.gate().marks() : 0;
  const std::vector<ProcessReading> tree = counters_now();
  add_counted(kept_.by_time, seconds, tree);
  if (lines > 0 && counts_for(lines, last_line_counted_))
    add_counted(kept_.by_step, static_cast<double>(lines), tree);
  if (plan_.step_pattern.empty()) add_noted_steps(tree);
  add_effort(seconds, tree);
  for (const ProcessReading& process : tree) {
    if (process.probe->lost_devices) add_once(kept_.caveats, Caveat::device_memory_lost);
    if (process.probe->uses_other_gpu) add_once(kept_.caveats, Caveat::untried_gpu);
  }
  if (!board_.has_whole_slots()) return;
  add_sites(seconds, tree);
  phase_reader_.read(board_, living_);
}

Capture& Recorder::capture(double seconds) {
  kept_.seconds = seconds;
  kept_.steps_marked = board_.gate().marks();
  kept_.redraws = board_.steps().redraws;
  kept_.variables = tunables_in(plan_.variables);
  kept_.timing = timing_of(board_.step_seconds(), plan_.alone);
  kept_.obstacle = mismatch(plan_.allocator, kept_.identity);
  kept_.named_phases = phase_reader_.phases();
  if (board_.steps().pattern_given_up) add_once(kept_.caveats, Caveat::pattern_given_up);
  return kept_;
}

std::vector<ProcessReading> Recorder::counters_now() const {
  std::vector<ProcessReading> tree;
  for (const pid_t process : living_) {
    const auto* slot = board_.slot_of(process);
    if (slot == nullptr || (done_.contains(process) && !done_.at(process).has_probe)) continue;
    take_counters(tree.emplace_back(process).probe.emplace(), slot->counters(), *slot);
  }
  return tree;
}

void Recorder::add_noted_steps(std::vector<ProcessReading> tree) {
  constexpr std::uint64_t most_per_doubling = 512;
  const std::uint64_t marks = board_.gate().marks();
  const std::uint64_t oldest = marks - std::min<std::uint64_t>(marks, board_.steps().notes.size());
  for (std::uint64_t step = std::max(next_note_, oldest); step < marks;
       step += 1 + step / most_per_doubling) {
    const auto noted = board_.noted_at(step);
    const auto* slot = noted ? board_.slot_of(noted->first) : nullptr;
    if (slot == nullptr) continue;
    kept_.last_to_step = noted->first;
    auto stepping = std::ranges::find(tree, noted->first, &ProcessReading::pid);
    if (stepping == tree.end()) stepping = tree.insert(tree.begin(), {noted->first});
    take_counters(stepping->probe.emplace(), noted->second, *slot);
    add_counted(kept_.by_step, static_cast<double>(step), tree);
    next_note_ = step + 1 + step / most_per_doubling;
  }
}

void Recorder::add_effort(double seconds, const std::vector<ProcessReading>& tree) {
  double cpu_seconds = 0;
  double bytes = 0;
  for (const pid_t process : living_) {
    if (const Amount used = cpu_seconds_of(process))
      cpu_seconds += advance(done_[process].cpu_seconds, *used);
  }
  for (const ProcessReading& process : tree)
    bytes += advance(done_[process.pid].bytes_allocated, process.probe->traffic);
  Effort& effort = kept_.effort;
  effort.cpu_seconds.add(seconds, effort.cpu_seconds.last() + cpu_seconds);
  effort.wakings.add(seconds, effort.wakings.last() + (cpu_seconds > 0 ? 1 : 0));
  effort.bytes_allocated.add(seconds, effort.bytes_allocated.last() + bytes);
  effort.steps.add(seconds, static_cast<double>(board_.gate().marks()));
}

void Recorder::add_sites(double seconds, const std::vector<ProcessReading>& tree) {
  const Moment moment{seconds, static_cast<double>(board_.gate().marks())};
  for (const ProcessReading& process : tree | std::views::take(most_tracked)) {
    if (probe::Slot* const slot = board_.slot_of(process.pid))
      site_reader_.read(slot->sites, moment, kept_.sites[process.pid], kept_.frames);
  }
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

void Recorder::add_read(Tracks& tracks, double x, const std::vector<ProcessReading>& tree,
                        const Amounts& layers) {
  const auto add_to = [&](LayerTracks& some, Amounts amounts) {
    if (plan_.foreground)
      std::erase_if(amounts, [](const auto& entry) { return has(counted_layers, entry.first); });
    add(some, x, amounts);
  };
  add_to(tracks.tree, layers);
  for (const ProcessReading& process : tree | std::views::take(most_tracked))
    add_to(tracks.processes[process.pid], series_of(process));
  double address_space = 0;
  for (const ProcessReading& process : tree) address_space += process.kernel.address_space.value_or(0);
  tracks.address_space.add(x, address_space);
}

// All that is seen between two lines counts for one step, and the lowest of it is kept. Once the next line
// may have been written, a sample could be of the teardown, so it counts only for a step that has none.
bool Recorder::counts_for(std::uint64_t step, std::uint64_t& last_step) const {
  return relayed_ == nullptr || std::exchange(last_step, step) != step ||
         (!relayed_->is_behind() && board_.gate().marks() == step);
}

// Ranks that each see one GPU all call it 0.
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

void Recorder::note_processes(const std::vector<ProcessReading>& tree) {
  if (auto identity = identity_of(tree, board_)) kept_.identity = std::move(identity);
  for (const ProcessReading& process : tree) kept_.names[process.pid].name = process.kernel.name;
  if (!plan_.foreground) return;

  living_.clear();
  for (const ProcessReading& process : tree) {
    living_.push_back(process.pid);
    done_[process.pid].has_probe = process.probe.has_value() || board_.slot_of(process.pid) == nullptr;
  }
  for (const auto& [process, label] : labels_.of(tree, kept_.root)) kept_.names[process].label = label;
  // A process is also unreadable for a moment as it execs.
  estimates_in_a_row_ = std::ranges::any_of(tree, &ProcessReading::estimated) ? estimates_in_a_row_ + 1 : 0;
  if (estimates_in_a_row_ > 3) add_once(kept_.caveats, Caveat::unreadable_process);
  const double code = kept_.effort.code_loaded.last();
  if (kept_.cuda == Cuda::not_loaded && std::exchange(code_at_reading_, code) != code)
    kept_.cuda = cuda_in(tree.front().pid);
  forget_brief_processes();
}

// A loader that restarts its workers would otherwise fill the supervisor's memory.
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
    kept_.names.erase(process);
    kept_.sites.erase(process);
    kept_.censuses.erase(process);
  }
}

}  // namespace memslope
