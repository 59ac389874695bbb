#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "probe/unseen.h"

namespace memslope::probe {

// Maps addresses to numbers; zero stands for none of either. It has no lock, and no entry ever moves, so a
// signal or a fork may come at any point. An entry lies in a short window of one level, and each level is
// twice as large as the last.
class AddressTable {
 public:
  // False if memory has run out. The table adds what it takes to `own_bytes`.
  bool insert(std::uintptr_t address, std::size_t value, std::atomic<std::int64_t>& own_bytes) {
    for (;;) {
      const std::size_t depth = depth_.load(std::memory_order_acquire);
      Entry* const entry = search(address, depth, [=](Entry& each) {
        std::uintptr_t vacant = 0;
        return each.address.load(std::memory_order_relaxed) == 0 &&
               each.address.compare_exchange_strong(vacant, address);
      });
      if (entry != nullptr) {
        entry->value.store(value, std::memory_order_relaxed);
        return true;
      }
      if (!add_level(depth, own_bytes)) return false;
    }
  }

  std::size_t find(std::uintptr_t address) {
    const Entry* const entry = entry_of(address);
    return entry != nullptr ? entry->value.load(std::memory_order_relaxed) : 0;
  }

  // Only for the thread that owns the address.
  std::size_t take(std::uintptr_t address) {
    Entry* const entry = entry_of(address);
    if (entry == nullptr) return 0;
    const std::size_t value = entry->value.load(std::memory_order_relaxed);
    entry->address.store(0, std::memory_order_release);
    return value;
  }

 private:
  struct Entry {
    std::atomic<std::uintptr_t> address;
    std::atomic<std::size_t> value;
  };
  static constexpr std::size_t window = 16;
  static constexpr std::size_t first_bytes = 16384;

  // The newest level first: it has the most room, and so holds what comes and goes.
  template <typename Matches>
  Entry* search(std::uintptr_t address, std::size_t depth, Matches matches) {
    const std::uint64_t hash = (address * 0x9E3779B97F4A7C15ULL) >> 32U;
    while (depth-- > 0) {
      const std::size_t homes = (first_bytes << depth) / sizeof(Entry) - window;
      for (Entry& entry : std::span(levels_[depth].load() + (hash * homes >> 32U), window)) {
        if (matches(entry)) return &entry;
      }
    }
    return nullptr;
  }

  Entry* entry_of(std::uintptr_t address) {
    if (address == 0) return nullptr;
    return search(address, depth_.load(std::memory_order_acquire),
                  [=](Entry& each) { return each.address.load(std::memory_order_relaxed) == address; });
  }

  [[gnu::noinline]] bool add_level(std::size_t depth, std::atomic<std::int64_t>& own_bytes) {
    const std::size_t bytes = first_bytes << depth;
    auto* const level =
        static_cast<Entry*>(depth < levels_.size() ? zeroed_pages(bytes, MAP_POPULATE) : nullptr);
    if (level == nullptr) return false;
    if (Entry* none = nullptr; levels_[depth].compare_exchange_strong(none, level)) {
      own_bytes += static_cast<std::int64_t>(bytes);
    } else {
      unmap_unseen(level, bytes);
    }
    depth_.compare_exchange_strong(depth, depth + 1);
    return true;
  }

  std::atomic<std::size_t> depth_ = 0;
  std::array<std::atomic<Entry*>, 22> levels_{};
};

}  // namespace memslope::probe
