#include "diagnose/cause/peaks.h"

#include <ranges>

#include "diagnose/cause/holders.h"
#include "diagnose/diagnose.h"
#include "diagnose/growth/ascent.h"

namespace memslope {
namespace {

constexpr std::size_t most_in_a_peak = 8;

double amount_of(Layer layer, const Peak& peak) {
  return peak.held.contains(layer) ? peak.held.at(layer) : 0;
}

std::string label_for(pid_t process, const Capture& capture) {
  return capture.names.size() > 1 && capture.names.contains(process) ? capture.names.at(process).label : "";
}

// Mappings count by their size, and a shared one in each process that has it. Their layer says how much is
// there.
std::vector<HeldStack> resident_stacks(const PeakSample& sample, const Peak& peak) {
  std::map<Layer, double> sampled;
  for (const HeldStack& held : sample.stacks) sampled[layer_of(held.stack.memory)] += held.bytes;
  std::vector<HeldStack> stacks = sample.stacks;
  std::erase_if(stacks, [](const HeldStack& held) { return held.stack.frames.empty(); });
  for (HeldStack& held : stacks) {
    const Layer layer = layer_of(held.stack.memory);
    if (layer == Layer::mapped || layer == Layer::shared_memory)
      held.bytes *= std::clamp(amount_of(layer, peak) / sampled[layer], 0.0, 1.0);
  }
  return stacks;
}

// A line that holds less may be one sample of small blocks.
double least_amount(const Peak& peak) {
  const double size = std::max(peak.amount, peak.gpu && peak.shortage ? peak.shortage->limit / 4 : 0);
  return std::max(limits::least_named_share * size, peak.gpu ? 0 : static_cast<double>(probe::large_sample));
}

std::vector<Site> sites_at(const std::vector<HeldStack>& stacks, const Peak& peak, const Capture& capture,
                           const FrameNamer& name) {
  const StackNamer resolving(capture, name);
  const StackNamer plain(capture, frames_of);
  // Naming native frames takes seconds, which a run pays only for a native program's large stacks.
  const bool has_python = std::ranges::any_of(capture.frames, std::not_fn(&RawFrame::is_native));
  const auto namer_for = [&](const HeldStack& held) -> const StackNamer& {
    return !has_python && (held.refused || held.bytes > least_amount(peak) / 2) ? resolving : plain;
  };
  std::map<std::pair<Frame, bool>, std::vector<const HeldStack*>> lines;
  double total = 0;
  for (const HeldStack& held : stacks) {
    Frame own = namer_for(held).own_frame(held.stack);
    if (&namer_for(held) == &plain && own.line == 0) own.function.clear();  // Its addresses say nothing.
    lines[{own, held.refused}].push_back(&held);
    total += held.bytes;
  }
  std::vector<Site> sites;
  for (const auto& [line, held] : lines) {
    Site site{.own = line.first, .refused = line.second};
    std::vector<WeighedStack> weighed;
    std::map<pid_t, double> by_process;
    for (const HeldStack* each : held) {
      site.amount += each->bytes;
      by_process[each->process] += each->bytes;
      weighed.push_back({&each->stack, each->bytes});
    }
    if (site.amount < least_amount(peak) && !site.refused) continue;
    site.share = site.amount / std::max(total, peak.amount);
    // The stacks come largest first.
    site.layer = layer_of(held.front()->stack.memory);
    namer_for(*held.front()).describe(site, std::move(weighed), false);
    if (plain.is_arrows_pool(held.front()->stack))
      site.stack.push_back({.file = arrow_library, .library = arrow_library});
    for (const auto [process, bytes] : by_process) {
      if (bytes > limits::minor_share * site.amount / static_cast<double>(by_process.size()))
        site.processes.push_back(label_for(process, capture));
    }
    std::erase(site.processes, "");
    sites.push_back(std::move(site));
  }
  std::ranges::stable_sort(sites, std::greater(), &Site::amount);
  std::size_t count = 0;
  std::erase_if(sites, [&](const Site& site) { return ++count > most_in_a_peak && !site.refused; });
  return sites;
}

Measures measures_for(const Peak& peak) {
  using enum Measure;
  return peak.gpu ? Measures{device} : Measures{small, large, tensors, foreign, shared, pooled};
}

// Where memory ran out it is the census that this set off, or else the latest. Otherwise it is the heaviest.
const TakenCensus& census_for(const std::vector<TakenCensus>& taken, const PeakSample& sample,
                              const Peak& peak) {
  if (!peak.shortage) {
    return *std::ranges::max_element(taken, {}, [&](const TakenCensus& census) {
      double weight = 0;
      for (const RetentionNode& root : census.top->children)
        weight += root.role == RetentionNode::Role::named ? root.weight(measures_for(peak)) : 0;
      return weight;
    });
  }
  const auto after = std::ranges::find_if(
      taken, [&](const TakenCensus& census) { return census.moment.seconds >= sample.moment.seconds; });
  const bool is_its_own =
      after != taken.end() &&
      (!peak.shortage->survived || after->moment.seconds < sample.moment.seconds + limits::shortest_phase);
  return is_its_own || after == taken.begin() ? *after : *std::prev(after);
}

// Returns the process's own number for the GPU of the holder's largest tensors there.
std::optional<int> gpu_of(const Holder& holder) {
  for (const HeldTensors& tensors : holder.tensors) {
    if (const auto colon = tensors.device.find(':'); colon != std::string::npos)
      return static_cast<int>(std::strtol(&tensors.device[colon + 1], nullptr, 10));
  }
  return std::nullopt;
}

// A process that sees only one GPU calls it 0, whichever it is. One that uses several numbers them as we do.
std::vector<Holder> variables_at(const Peak& peak, const TakenCensus& census, double least) {
  std::vector<Holder> holders = largest_variables(*census.top, measures_for(peak), least);
  const auto is_here = [&](const Holder& holder) { return gpu_of(holder) == peak.gpu; };
  if (peak.gpu && std::ranges::any_of(holders, is_here))
    std::erase_if(holders, [&](const Holder& holder) { return gpu_of(holder) && !is_here(holder); });
  return holders;
}

struct HolderSum {
  Holder holder;
  Strings processes;
};

// Workers that are in different calls reach their like objects by different paths.
void add_to_sums(std::vector<HolderSum>& sums, Holder holder, const std::string& process) {
  const auto last_name = [](const std::string& path) { return path.substr(path.rfind('.') + 1); };
  const auto alike = std::ranges::find_if(sums, [&](const HolderSum& sum) {
    return sum.holder.path == holder.path ||
           (last_name(sum.holder.path) == last_name(holder.path) && !has(sum.processes, process) &&
            sum.holder.amount == holder.amount * static_cast<double>(sum.processes.size()));
  });
  if (alike == sums.end()) return sums.push_back({std::move(holder), {process}});
  alike->holder.amount += holder.amount;
  alike->holder.items += holder.items;
  alike->processes.push_back(process);
}

// How much of a peak each process allocated itself, in all and outside the heap.
std::pair<std::map<pid_t, double>, std::map<pid_t, double>> own_parts(const Peak& peak,
                                                                      const std::vector<HeldStack>& stacks,
                                                                      const Capture& capture) {
  std::map<pid_t, double> own_bytes;
  std::map<pid_t, double> own_tensors;
  for (const HeldStack& held : stacks) {
    own_bytes[held.process] += held.refused ? 0 : held.bytes;
    own_tensors[held.process] += layer_of(held.stack.memory) == Layer::heap ? 0 : held.bytes;
  }
  // No stack is known for what a running job held already.
  for (const auto [process, bytes] : capture.held_earlier) {
    if (peak.gpu && !own_bytes.contains(process)) continue;
    own_bytes[process] += peak.gpu ? peak.amount : bytes;
    own_tensors[process] += peak.gpu ? peak.amount : bytes;
  }
  return {own_bytes, own_tensors};
}

void add_holders(Peak& peak, const std::vector<HeldStack>& stacks, const PeakSample& sample,
                 const Capture& capture) {
  const auto [own_bytes, own_tensors] = own_parts(peak, stacks, capture);
  std::vector<HolderSum> sums;
  double most_bytes = 0;
  for (const double bytes : own_bytes | std::views::values) most_bytes = std::max(most_bytes, bytes);
  for (const auto [process, bytes] : own_bytes) {
    if (!capture.censuses.contains(process) || capture.censuses.at(process).empty()) continue;
    const TakenCensus& census = census_for(capture.censuses.at(process), sample, peak);
    if (bytes > most_bytes / limits::peak_margin && !peak.counted_at) peak.counted_at = census.moment.seconds;
    // More than the process allocated is inherited, a mapped file, or has never been written to.
    const auto is_its_own = [&](double amount) { return amount < limits::peak_margin * bytes; };
    for (const auto [use, amount] : peak.gpu ? census.top->device_uses : census.top->host_uses) {
      if (process == capture.root ? is_its_own(amount)
                                  : amount < limits::peak_margin * own_tensors.at(process))
        peak.uses[use] += amount;
    }
    for (Holder& holder : variables_at(peak, census, limits::least_named_share * bytes)) {
      if (is_its_own(holder.amount)) add_to_sums(sums, std::move(holder), label_for(process, capture));
    }
  }
  for (auto& [holder, processes] : sums) {
    std::erase(processes, "");
    holder.process = group_of(processes);
    holder.share = std::min(holder.amount / peak.amount, 1.0);
    if (holder.amount >= least_amount(peak)) peak.holders.push_back(std::move(holder));
  }
  std::ranges::stable_sort(peak.holders, std::greater(), &Holder::amount);
  peak.holders.resize(std::min(peak.holders.size(), most_in_a_peak));
}

Peak peak_from(const PeakSample& sample, Peak peak, const Capture& capture, const FrameNamer& name) {
  peak.gpu = sample.gpu;
  peak.shortage = sample.shortage;
  if (peak.shortage) peak.shortage->survived = !capture.ending.is_death() || !was_last(sample, capture);
  if (sample.gpu || sample.shortage) peak.seconds = sample.moment.seconds;
  if (sample.gpu) {
    const auto cache = points_of(tracks_or_none(capture.by_time.gpus, *sample.gpu), Layer::device_cache);
    peak.amount = sample.in_use;
    peak.cache = peak.shortage
                     ? peak.shortage->fragmented + peak.shortage->graph_pools + peak.shortage->other_streams
                     : value_at(cache, peak.seconds);
  }
  const std::vector<HeldStack> stacks = resident_stacks(sample, peak);
  peak.sites = sites_at(stacks, peak, capture, name);
  add_holders(peak, stacks, sample, capture);
  return peak;
}

// A GPU on which a running job allocates nothing shows only in a census, by its tensors.
std::vector<Peak> peaks_of_idle_gpus(const Capture& capture) {
  std::map<int, Peak> peaks;
  for (const auto& [process, taken] : capture.censuses) {
    if (taken.empty()) continue;
    const RetentionNode& top = *taken.front().top;
    for (Holder& holder : largest_variables(top, {Measure::device}, 0)) {
      const std::optional<int> gpu = gpu_of(holder);
      if (!gpu || std::ranges::count(capture.peaks, gpu, &PeakSample::gpu) > 0) continue;
      Peak& peak = peaks.try_emplace(*gpu, Peak{.gpu = gpu}).first->second;
      peak.counted_at = peak.seconds = taken.front().moment.seconds;
      peak.amount += holder.amount;
      holder.process = label_for(process, capture);
      peak.holders.push_back(std::move(holder));
    }
  }
  std::vector<Peak> all;
  for (Peak& peak : peaks | std::views::values) {
    std::ranges::stable_sort(peak.holders, std::greater(), &Holder::amount);
    peak.holders.resize(std::min(peak.holders.size(), most_in_a_peak));
    for (Holder& holder : peak.holders) holder.share = holder.amount / peak.amount;
    all.push_back(peak);
  }
  return all;
}

}  // namespace

void discount_unfinished_step(std::vector<Finding>& findings, Observation& observed) {
  if (!observed.ran_out() || !observed.peak || findings.empty() || observed.axis == Axis::step) return;
  Peak& peak = *observed.peak;
  const Series* series = observed.find(findings.front().layer);
  if (peak.ascent != Ascent::gradual || peak.counted_at < peak.seconds || !grows(series) || !series->judged)
    return;
  const bool is_brief = series->judged->length() <= longest_brief_rise(peak.seconds);
  double held = 0;
  double by_one_step = 0;
  for (const Holder& holder : peak.holders) {
    const bool piles_up = holder.cause == Cause::graph || holder.cause == Cause::garbage ||
                          (!holder.is_unnamed() && holder.items > limits::repeats_in_one_step);
    held += holder.amount;
    by_one_step += holder.is_being_built() || (is_brief && !piles_up) ? holder.amount : 0;
  }
  if (by_one_step < std::max(limits::dominant_share * held, limits::explained_share * peak.amount)) return;
  peak.ascent = Ascent::brief;
  findings.clear();
  const auto unsettle = [](SeriesByLayer& layers) {
    for (Series& each : layers | std::views::values) {
      if (grows(&each)) each.trend = Trend::inconclusive;
    }
  };
  unsettle(observed.series);
  for (Process& process : observed.processes) unsettle(process.series);
  for (Gpu& gpu : observed.gpus) unsettle(gpu.series);
}

void explain_peaks(Observation& observed, const Capture& capture, const FrameNamer& name) {
  if (!observed.peak) return;
  Peak whole = *observed.peak;
  const Ascent ascent = std::exchange(whole.ascent, Ascent::gradual);
  whole.amount = std::max(capture.peak_footprint,
                          whole.held.contains(Layer::footprint) ? 0 : amount_of(Layer::rss, whole));
  whole.cache = std::max(amount_of(Layer::allocator, whole), 0.0);
  const PeakSample* const shortage = shortage_in(capture);
  std::vector<Peak> peaks;
  for (const PeakSample& kept : capture.peaks) {
    const auto stands_for_it = [&](const PeakSample& other) {
      return &other != &kept && other.gpu == kept.gpu && other.shortage && other.in_use >= kept.in_use;
    };
    if (std::ranges::any_of(capture.peaks, stands_for_it)) continue;
    const PeakSample& sample = shortage != nullptr && !shortage->gpu && !kept.gpu ? *shortage : kept;
    peaks.push_back(peak_from(sample, whole, capture, name));
    if (&sample == shortage) peaks.back().ascent = ascent;
  }
  if (std::ranges::none_of(peaks, [](const Peak& peak) { return !peak.gpu; })) peaks.push_back(whole);
  if (capture.run.attached) std::ranges::copy(peaks_of_idle_gpus(capture), std::back_inserter(peaks));
  std::ranges::stable_sort(peaks, std::greater(), [&](const Peak& peak) {
    return std::pair(peak.shortage && shortage->gpu == peak.gpu, peak.amount);
  });
  observed.peak = peaks.front();
  observed.other_peaks.assign(peaks.begin() + 1, peaks.end());
  for (Peak& other : observed.other_peaks) other.rose = {};
}

}  // namespace memslope
