// Picks blocks at random, by bytes, and keeps each site's live bytes. docs/internals.md has the method.
#pragma once

#include "probe/state.h"

#pragma GCC visibility push(hidden)
namespace memslope::probe {

// How many sampled blocks have each hash, so that freeing any other block takes one load. A leak keeps
// tens of thousands of samples alive, and most entries must stay empty.
using SampleFilter = std::array<std::atomic<std::uint8_t>, 1U << 19U>;
extern constinit SampleFilter sample_filter;

// Neighbours share an entry, so that the filter takes less of the program's cache.
inline std::atomic<std::uint8_t>& filter_for(const void* block) {
  return sample_filter[(address_of(block) >> 6U ^ address_of(block) >> 25U) % sample_filter.size()];
}

inline bool may_be_sampled(const void* block) {
  return filter_for(block).load(std::memory_order_relaxed) != 0;
}

void* consider_sampling(void* block, std::size_t size, Memory memory);
void drop_sample(const void* block);

// Returns the block.
[[gnu::always_inline]] inline void* offer_for_sampling(void* block, std::size_t size, Memory memory) {
  __builtin_prefetch(&filter_for(block));  // for when it is freed: that miss was a third of the probe's cost
  Countdown& countdown = this_thread.countdowns[static_cast<std::size_t>(memory)];
  countdown.bytes -= static_cast<std::int64_t>(size);
  return __builtin_expect(countdown.bytes < 0, false) ? consider_sampling(block, size, memory) : block;
}

// Before the block is freed, after which another thread may be given its address.
inline void withdraw_from_sampling(const void* block) {
  if (may_be_sampled(block)) drop_sample(block);
}

// Samples the block for certain.
void sample_block(void* block, std::size_t size, Memory memory);

// Copies the live bytes of that GPU's sites to SiteLog::bytes_at_peak.
void keep_peak(std::uint16_t gpu);

// Tells the supervisor where the request came from. Under --explain it waits until a census has been ordered,
// which the error's first Python object then sets off.
void note_refusal(Refusal& refusal, std::size_t size, Memory memory);

constexpr unsigned bit_for(Memory memory) { return 1U << static_cast<unsigned>(memory); }

void start_sampling(const char* unwinder = nullptr);
void stop_sampling();
void restart_sampling_in_child(bool has_state);

}  // namespace memslope::probe
#pragma GCC visibility pop
