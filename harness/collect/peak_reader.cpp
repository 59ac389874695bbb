#include "collect/peak_reader.h"

namespace memslope {
namespace {

constexpr double higher_peak = 1.01;

// A block that is being written to counts in full. So only what has stayed untouched for a second is left
// out.
double long_untouched(const SiteHistory& history, std::uint32_t stack) {
  constexpr double steady = 0.9;
  const auto found = history.untouched.find(stack);
  if (found == history.untouched.end()) return 0;
  const Points& points = found->second.points();
  const PointSpan earlier = inside(points, {0, points.back().x - 1});
  if (earlier.empty() || points.back().y < steady * earlier.back().y) return 0;
  return std::min(points.back().y, earlier.back().y);
}

Shortage shortage_for(const probe::Refusal& refusal, double in_use, double other) {
  const auto bytes = [](std::uint64_t count) { return static_cast<double>(count); };
  const double cache = std::max(bytes(refusal.reserved) + other - in_use, 0.0);
  Shortage shortage{.kind = Shortage::Kind::refusal,
                    .limit = bytes(refusal.device_total),
                    .requested = bytes(refusal.bytes),
                    .refusals = static_cast<int>(refusal.count),
                    .graph_pools = std::min(bytes(refusal.free_in_pools), cache),
                    .free = bytes(refusal.device_free)};
  shortage.other_streams = std::min(bytes(refusal.free_in_other_streams), cache - shortage.graph_pools);
  shortage.fragmented = cache - shortage.graph_pools - shortage.other_streams;
  shortage.outside = std::max(shortage.limit - shortage.free - bytes(refusal.reserved), other);
  return shortage;
}

void drop_slight_stacks(PeakSample& sample) {
  constexpr std::size_t most_stacks = 512;
  std::ranges::stable_sort(sample.stacks, std::greater(), &HeldStack::bytes);
  std::erase_if(sample.stacks, [&](const HeldStack& each) { return !each.refused && each.bytes <= 0; });
  sample.stacks.resize(std::min(sample.stacks.size(), most_stacks));
}

}  // namespace

void PeakReader::read_host(const std::vector<pid_t>& living, Moment moment, double resident,
                           double uncounted) {
  const auto height = [&] { return std::min(resident, counted_in(living) + uncounted); };
  const auto& shortage = kept_for(std::nullopt).shortage;
  if (height() <= higher_peak * host_height_ || (shortage && shortage->kind != Shortage::Kind::refusal))
    return;
  PeakSample sample = host_now(living, moment);
  // The blocks may have been freed meanwhile.
  const double after = height();
  if (after <= higher_peak * host_height_) return;
  host_height_ = after;
  kept_for(std::nullopt) = std::move(sample);
}

void PeakReader::read_host_at(Shortage shortage, const std::vector<pid_t>& living, Moment moment) {
  (kept_for(std::nullopt) = host_now(living, moment)).shortage = shortage;
}

bool PeakReader::read_process(pid_t process, const std::vector<pid_t>& living, Moment moment,
                              const std::function<int(std::size_t)>& number_of,
                              const std::function<void()>& read_stacks) {
  const probe::ProcessState& state = *shared_.state_of(process);
  bool was_refused = false;
  if (const std::uint32_t count = state.refusal.count;
      std::exchange(shares_[{process, probe::most_gpus}].refusals, count) < count) {
    was_refused = true;
    read_stacks();
    capture_.refused_on_host = host_now(living, moment);
    capture_.refused_on_host->shortage = shortage_for(state.refusal, 0, 0);
    add_request(*capture_.refused_on_host, process, state.refusal);
  }
  for (std::size_t place = 0; place < probe::most_gpus && state.gpus.at(place).key != 0; ++place) {
    const probe::Gpu& gpu = state.gpus.at(place);
    const Share now{gpu.at_peak, gpu.refusal.count};
    const Share before = std::exchange(shares_[{process, place}], now);
    const bool is_refusal = now.refusals > before.refusals;
    if (!is_refusal && now.at_peak == before.at_peak) continue;
    read_stacks();
    PeakSample sample{number_of(place), moment, static_cast<double>(now.at_peak)};
    add_stacks(sample, process, place, true);
    if (is_refusal) {
      sample.shortage = shortage_for(gpu.refusal, sample.in_use, static_cast<double>(gpu.other));
      add_request(sample, process, gpu.refusal);
    }
    // The other processes on that GPU count with what they hold now.
    users_[*sample.gpu][process] = place;
    for (const auto [other, other_place] : users_[*sample.gpu]) {
      const probe::ProcessState* other_state = other != process ? shared_.state_of(other) : nullptr;
      if (other_state == nullptr || !has(living, other)) continue;
      const probe::GpuCounters counted = other_state->counters().gpus.at(other_place);
      sample.in_use += static_cast<double>(counted.allocated + counted.other);
      add_stacks(sample, other, other_place, false);
    }
    drop_slight_stacks(sample);
    PeakSample& kept = kept_for(sample.gpu, is_refusal);
    if (is_refusal || sample.in_use > kept.in_use) kept = std::move(sample);
    was_refused |= is_refusal;
  }
  return was_refused;
}

PeakSample PeakReader::host_now(const std::vector<pid_t>& living, Moment moment) const {
  PeakSample sample{.moment = moment, .in_use = counted_in(living)};
  for (const pid_t process : living) add_stacks(sample, process, std::nullopt, false);
  drop_slight_stacks(sample);
  return sample;
}

double PeakReader::counted_in(const std::vector<pid_t>& living) const {
  double bytes = 0;
  for (const pid_t process : living) {
    if (const probe::ProcessState* state = shared_.state_of(process)) {
      const probe::Counters counters = state->counters();
      // A forked child that frees what it inherited counts below zero.
      bytes += static_cast<double>(std::max<std::int64_t>(counters.heap + counters.tensors, 0));
    }
  }
  return bytes;
}

void PeakReader::add_stacks(PeakSample& sample, pid_t process, std::optional<std::size_t> gpu,
                            bool at_peak) const {
  const probe::ProcessState* state = shared_.state_of(process);
  const auto found = capture_.sites.find(process);
  if (state == nullptr || found == capture_.sites.end()) return;
  const SiteHistory& history = found->second;
  const probe::SiteLog& log = state->sites;
  for (std::uint32_t number = 0; number < history.stacks.size(); ++number) {
    const SampledStack& stack = history.stacks[number];
    if (probe::is_on_device(stack.memory) ? gpu != stack.gpu : gpu.has_value()) continue;
    const double bytes = at_peak ? static_cast<double>(log.bytes_at_peak[number])
                                 : static_cast<double>(log.live_bytes[number]);
    // So small a part changes no line's share.
    if (bytes > sample.in_use / 8192) {
      sample.stacks.push_back(
          {process, number, stack, bytes - long_untouched(history, number), log.block_bytes[number]});
    }
  }
}

void PeakReader::add_request(PeakSample& sample, pid_t process, const probe::Refusal& refusal) const {
  const std::vector<SampledStack>& stacks = capture_.sites[process].stacks;
  const auto number = static_cast<std::uint32_t>(refusal.site - 1);
  const auto bytes = static_cast<double>(refusal.bytes);
  if (number < stacks.size()) sample.stacks.push_back({process, number, stacks[number], bytes, bytes, true});
}

// A GPU keeps its latest refusal beside its peak, which may come later.
PeakSample& PeakReader::kept_for(std::optional<int> gpu, bool is_refusal) {
  const auto found = std::ranges::find_if(capture_.peaks, [&](const PeakSample& each) {
    return each.gpu == gpu && (!gpu || each.shortage.has_value() == is_refusal);
  });
  return found != capture_.peaks.end() ? *found : capture_.peaks.emplace_back(gpu);
}

}  // namespace memslope
