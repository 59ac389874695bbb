#include "probe/sampling.h"

#include <pthread.h>

#include <bit>
#include <new>
#include <utility>

#include "probe/address_table.h"
#include "probe/exponential.h"
#include "probe/pace.h"
#include "probe/python.h"
#include "probe/ranges.h"
#include "probe/stack.h"

namespace memslope::probe {
namespace {

// So that a thread soon learns of a shorter distance. Tensors are so large that most would end a short one.
constexpr double most_countdown(Memory memory) { return memory == Memory::tensors ? 262144 : 65536; }

// A GPU's tensors come and go far faster than the host's, so a short distance would cost too much there.
double longest_distance(Memory memory) {
  constexpr std::uint64_t samples_at_peak = 32;
  const std::uint64_t highest =
      is_on_device(memory) ? process_state->gpus[this_thread.gpu].highest.load() : 0;
  return static_cast<double>(std::max(large_sample, highest / samples_at_peak));
}

std::uint16_t gpu_for(Memory memory) { return is_on_device(memory) ? this_thread.gpu : 0; }

struct Sample {
  std::uint64_t site : 15;
  std::uint64_t memory : 3;
  std::uint64_t forks : 6;   // before it was taken; one that a child inherits is the parent's
  std::uint64_t bytes : 40;  // that it stands for
};
static_assert(SiteLog::most_sites == 1U << 15U);

struct Sampler {
  double began = 0;
  bool has_touched_tables = false;
  std::array<Pace, kinds_of_memory> paces;
  AddressTable sites_by_hash;  // counted from one
  std::size_t sites = 0;
  std::atomic<bool> is_taken =
      false;  // by the one thread that may take a stack; only a large block waits for it
};

struct RecentSite {
  std::uint64_t key : 48;
  std::uint64_t site : 16;
};

constinit Sampler sampler;
MEMSLOPE_TABLE constinit std::array<RecentSite, 4096> recent_sites{};
MEMSLOPE_TABLE constinit std::array<std::uint8_t, SiteLog::most_sites> gpus_of_sites{};  // counted from one
constinit AddressTable samples;
constinit std::uint64_t forks = 0;
MEMSLOPE_TABLE constinit Stack stack;
constinit std::atomic<bool> is_sampling;
constinit thread_local bool holds_over_fork __attribute__((tls_model("initial-exec"))) = false;

// Most processes end before the supervisor has seen them, and a first sample costs as much as their whole
// run.
bool is_young(double time) { return time < sampler.began + 0.02; }

// A forked Python is warm already, and may be measured for no more than a moment, as by `hunt`.
double distance_for(Memory memory, double time) {
  constexpr double young_distance = 1U << 20U;
  const double paced = sampler.paces[static_cast<std::size_t>(memory)].distance(time);
  return std::min(is_young(time) && !is_python_running() ? std::max(paced, young_distance) : paced,
                  longest_distance(memory));
}

// From (0, 1], by SplitMix64.
double random_fraction() {
  constexpr std::uint64_t step = 0x9E3779B97F4A7C15;
  static constinit std::atomic<std::uint64_t> threads;
  if (this_thread.random == 0) this_thread.random = ++threads << 40U;
  std::uint64_t bits = this_thread.random += step;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EB;
  return static_cast<double>((bits >> 11U) + 1) * 0x1p-53;
}

double chance_of(std::size_t size, double distance) {
  return exponential_probability(static_cast<double>(size) / distance);
}

// They are made resident early, or they would look like slow growth.
void touch_tables() {
  for (std::size_t index = 0; index < sample_filter.size(); index += 4096) sample_filter[index] += 0;
  // The supervisor may not have read the first sites yet, so their bytes must stay.
  auto& new_sites = process_state->sites.new_sites;
  std::fill(new_sites.begin() + std::min<std::size_t>(process_state->sites.written, new_sites.size()),
            new_sites.end(), 0);
  sampler.has_touched_tables = true;
  process_state->probe_bytes += sizeof(sample_filter) + sizeof(recent_sites) + sizeof(SiteLog::new_sites);
}

// Counted from one; zero if there is no room to describe a new one. An eighth of it is kept for large blocks.
std::size_t site_of_stack(std::size_t size, Memory memory) {
  stack.clear();
  add_native_frames(stack);
  add_python_frames(stack);
  const std::uintptr_t hash =
      (stack.hash() + static_cast<std::uintptr_t>(memory) + kinds_of_memory * gpu_for(memory)) | 1ULL << 63U;
  if (const std::size_t known = sampler.sites_by_hash.find(hash)) return known;
  SiteLog& log = process_state->sites;
  const SiteHeader header{static_cast<std::uint32_t>(stack.bytes().size()),
                          static_cast<std::uint16_t>(memory), gpu_for(memory)};
  const std::size_t eighths = size >= large_sample ? 8 : 7;
  std::uint64_t end = log.written;
  if (sampler.sites >= SiteLog::most_sites / 8 * eighths ||
      end + sizeof(header) + header.bytes > log.read + log.new_sites.size() / 8 * eighths ||
      !sampler.sites_by_hash.insert(hash, sampler.sites + 1, process_state->probe_bytes))
    return 0;
  for (const auto part : {std::span(reinterpret_cast<const char*>(&header), sizeof(header)), stack.bytes()}) {
    for (const char byte : part) log.new_sites[end++ % log.new_sites.size()] = byte;
  }
  log.written = end;
  if (process_state->uses_devices) gpus_of_sites[sampler.sites] = is_on_device(memory) ? header.gpu + 1 : 0;
  return ++sampler.sites;
}

// Unwinding is slow. The same Python instruction that asks for the same size at the same depth of the
// native stack is taken to have come the same way.
std::size_t site_of(std::size_t size, Memory memory) {
  std::uint64_t hash = hash_of_python_position();
  if (hash == 0) return site_of_stack(size, memory);
  for (const std::uint64_t word :
       {size, address_of(&hash), static_cast<std::uint64_t>(memory) + kinds_of_memory * gpu_for(memory)})
    hash = mixed(hash, word);
  const std::uint64_t key = hash >> 16U;
  RecentSite& recent = recent_sites[(hash >> 32U) % recent_sites.size()];
  if (recent.key != key || recent.site == 0) recent = {key, site_of_stack(size, memory)};
  return recent.site;
}

// A count that has reached its top stays there.
void change_filter(const void* block, int change) {
  std::atomic<std::uint8_t>& entry = filter_for(block);
  for (std::uint8_t count = entry;
       count != UINT8_MAX && !entry.compare_exchange_weak(count, count + change);) {
  }
}

LargeSample* large_sample_at(std::uintptr_t address) {
  auto& all = process_state->sites.large_samples;
  auto* const found =
      std::ranges::find_if(all, [=](const LargeSample& each) { return each.address == address; });
  return found != all.end() ? found : nullptr;
}

void list_if_large(const void* block, std::size_t size, Sample sample) {
  const auto memory = static_cast<Memory>(sample.memory);
  const bool is_private = memory == Memory::heap || memory == Memory::tensors || memory == Memory::mapped;
  LargeSample* const entry = size >= large_sample && is_private ? large_sample_at(0) : nullptr;
  if (entry == nullptr) return;
  entry->bytes = size;
  entry->site = sample.site;
  entry->address = address_of(block);
}

void count_sample(const void* block, Sample sample, int sign) {
  change_filter(block, sign);
  if (sample.forks != forks) return;
  sampler.paces[sample.memory].live_samples += sign;
  process_state->sites.live_bytes[sample.site] += sign * static_cast<std::int64_t>(sample.bytes);
}

void take_sample(const void* block, std::size_t size, double chance, Memory memory) {
  const std::size_t site = site_of(size, memory);
  if (site == 0) return;
  const auto bytes = static_cast<std::uint64_t>(static_cast<double>(size) / chance);
  const Sample sample{site - 1, static_cast<std::uint64_t>(memory), forks, bytes};
  withdraw_from_sampling(block);  // it may have been freed by a call that the probe does not see
  if (!samples.insert(address_of(block), std::bit_cast<std::size_t>(sample), process_state->probe_bytes))
    return;
  process_state->sites.block_bytes[site - 1].store(static_cast<float>(size), std::memory_order_relaxed);
  count_sample(block, sample, 1);
  list_if_large(block, size, sample);
}

bool take_sampler(int naps) {
  return nap_until(naps, [] { return !sampler.is_taken.exchange(true); });
}

bool may_sample() {
  return is_sampling && !this_thread.off_heap && shared_state->sampling.share_of_time != 0;
}

// Runs `action` as the one thread that may take a stack.
void with_sampler(std::size_t size, auto action) {
  constexpr int naps_for_a_large_block = 200;
  const BlockedSignals blocked;
  if (!take_sampler(size >= large_sample ? naps_for_a_large_block : 0)) return;
  if (process_state->sites.began == 0) {
    recent_sites.fill({});
    process_state->sites.began = static_cast<std::int64_t>(now() * 1e9);
  }
  if (!sampler.has_touched_tables && !is_young(now())) touch_tables();
  action();
  sampler.is_taken = false;
}

// They are of an earlier attachment.
void forget_samples() {
  samples.clear();
  for (auto& count : sample_filter) count.store(0, std::memory_order_relaxed);
  for (Pace& pace : sampler.paces) new (&pace) Pace();
  sampler.sites_by_hash.clear();
  sampler.sites = 0;
  sampler.has_touched_tables = false;
  gpus_of_sites.fill(0);
}

// A child must not inherit a lock that the unwinder holds.
void before_fork() {
  const KeptErrno kept;
  holds_over_fork = holds_over_fork || take_sampler(1000);
}

void after_fork_in_parent() {
  if (std::exchange(holds_over_fork, false)) sampler.is_taken = false;
}

}  // namespace

MEMSLOPE_TABLE constinit SampleFilter sample_filter{};

// In two stages: the countdown picks blocks at a short distance, and this keeps as many as are due now.
void* consider_sampling(void* block, std::size_t size, Memory memory) {
  if ((this_thread.unsampled & bit_for(memory)) != 0) return block;
  notice_fork();
  if (loaded_late) check_attachment();
  const auto kind = static_cast<std::size_t>(memory);
  Countdown& countdown = this_thread.countdowns[kind];
  if (!may_sample()) {
    countdown = {static_cast<std::int64_t>(most_countdown(memory))};
    return block;
  }
  const KeptErrno kept;
  const double time = now();
  const double distance = distance_for(memory, time);
  const double picked_at = std::exchange(countdown.mean, std::min(distance, most_countdown(memory)));
  countdown.bytes = static_cast<std::int64_t>(countdown.mean * exponential_quantile(random_fraction()));
  const double kept_share = std::min((static_cast<double>(size) + picked_at) / distance, 1.0);
  if (block == nullptr || random_fraction() > kept_share) return block;

  with_sampler(size, [&] {
    take_sample(block, size, kept_share * (picked_at > 0 ? chance_of(size, picked_at) : 1), memory);
    if (shared_state->sampling.takes_censuses) prepare_for_censuses();
    sampler.paces[kind].charge(time, now() - time, shared_state->sampling.share_of_time);
  });
  return block;
}

void sample_block(void* block, std::size_t size, Memory memory) {
  const KeptErrno kept;
  if (block != nullptr && may_sample()) with_sampler(size, [&] { take_sample(block, size, 1, memory); });
}

void keep_peak(std::uint16_t gpu) {
  SiteLog& log = process_state->sites;
  for (std::size_t site = 0; site < sampler.sites; ++site) {
    if (gpus_of_sites[site] == gpu + 1)
      log.bytes_at_peak[site].store(static_cast<float>(log.live_bytes[site]), std::memory_order_relaxed);
  }
}

void note_refusal(Refusal& refusal, std::size_t size, Memory memory) {
  notice_fork();
  if (!may_sample()) return;
  const KeptErrno kept;
  refusal.bytes = size;
  refusal.site = 0;
  with_sampler(large_sample, [&] { refusal.site = site_of_stack(large_sample, memory); });
  // A supervisor that has not seen the last one may be gone.
  if (refusal.count++ == refusal.seen && process_state->census.has_python)
    nap_until(1000, [&] { return refusal.seen == refusal.count; });
}

void drop_sample(const void* block) {
  notice_fork();
  const std::size_t taken = samples.take(address_of(block));
  if (taken == 0) return;
  const auto sample = std::bit_cast<Sample>(taken);
  count_sample(block, sample, -1);
  if (LargeSample* const entry = sample.bytes >= large_sample ? large_sample_at(address_of(block)) : nullptr)
    entry->address = 0;
  if (process_state->held_at_exit != 0 || !is_python_exiting()) return;
  const Counters counters = process_state->counters();
  process_state->held_at_exit = counters.heap + counters.tensors + static_cast<std::int64_t>(sample.bytes);
}

void start_sampling(const char* unwinder) {
  static constinit bool has_started = false;
  if (shared_state->sampling.share_of_time == 0) return;
  load_unwinder(unwinder);
  find_python();
  if (std::exchange(has_started, true)) {
    forget_samples();
  } else {
    pthread_atfork(before_fork, after_fork_in_parent, nullptr);
  }
  sampler.began = now();
  is_sampling = true;
}

void stop_sampling() { is_sampling = false; }

void restart_sampling_in_child(bool has_state) {
  keep_unwinder_in_child(std::exchange(holds_over_fork, false) || !sampler.is_taken);
  sampler.is_taken = false;
  if (!is_sampling) return;
  new (&sampler) Sampler{.began = now()};
  forks = (forks + 1) % 64;
  is_sampling = has_state;
  process_state->census.has_python = is_ready_for_censuses();
}

}  // namespace memslope::probe
