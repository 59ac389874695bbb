#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace memslope::probe {

struct TableEntry {
  std::atomic<std::uintptr_t> address;
  std::atomic<std::size_t> value;
};

// Maps addresses to numbers; zero stands for none of either. It has no lock, and no entry ever moves, so a
// signal or a fork may come at any point. An entry lies in a short window of one level, and each level is
// twice as large as the last. `Levels` says where they are.
template <typename Levels>
class WindowTable {
 public:
  // False if there is no room. What follows the value is for Levels::provide.
  bool insert(std::uintptr_t address, std::size_t value, auto&... context) {
    for (;;) {
      std::size_t depth = depth_.load(std::memory_order_acquire);
      TableEntry* const entry = search(address, depth, [=](TableEntry& each) {
        std::uintptr_t vacant = 0;
        return each.address.load(std::memory_order_relaxed) == 0 &&
               each.address.compare_exchange_strong(vacant, address);
      });
      if (entry != nullptr) {
        entry->value.store(value, std::memory_order_release);
        return true;
      }
      if (!levels_.provide(depth, context...)) return false;
      depth_.compare_exchange_strong(depth, depth + 1);
    }
  }

  std::size_t find(std::uintptr_t address) {
    const TableEntry* const entry = entry_of(address);
    return entry != nullptr ? entry->value.load(std::memory_order_relaxed) : 0;
  }

  // Only for the thread that owns the address.
  std::size_t take(std::uintptr_t address) {
    TableEntry* const entry = entry_of(address);
    if (entry == nullptr) return 0;
    const std::size_t value = entry->value.load(std::memory_order_relaxed);
    entry->value.store(0, std::memory_order_relaxed);
    entry->address.store(0, std::memory_order_release);
    return value;
  }

  void clear() {
    for (std::size_t depth = 0; depth < depth_; ++depth) {
      for (TableEntry& entry : std::span(levels_.at(depth), Levels::first_size << depth)) {
        entry.value.store(0, std::memory_order_relaxed);
        entry.address.store(0, std::memory_order_relaxed);
      }
    }
  }

 private:
  friend class BlockSet;

  static constexpr std::size_t window = 16;

  // The newest level first: it has the most room, and so holds what comes and goes.
  template <typename Matches>
  TableEntry* search(std::uintptr_t address, std::size_t depth, Matches matches) {
    const std::uint64_t hash = (address * 0x9E3779B97F4A7C15ULL) >> 32U;
    while (depth-- > 0) {
      const std::size_t homes = (Levels::first_size << depth) - window;
      for (TableEntry& entry : std::span(levels_.at(depth) + (hash * homes >> 32U), window)) {
        if (matches(entry)) return &entry;
      }
    }
    return nullptr;
  }

  TableEntry* entry_of(std::uintptr_t address) {
    if (address == 0) return nullptr;
    return search(address, depth_.load(std::memory_order_acquire),
                  [=](TableEntry& each) { return each.address.load(std::memory_order_relaxed) == address; });
  }

  std::atomic<std::size_t> depth_ = 0;
  Levels levels_;
};

}  // namespace memslope::probe
