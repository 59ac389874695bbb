#pragma once

#include "probe/range_set.h"
#include "probe/window_table.h"

namespace memslope::probe {

struct InlineLevels {
  static constexpr std::size_t first_size = 256;
  static constexpr std::size_t most = 9;
  static constexpr std::size_t start_of(std::size_t depth) { return (first_size << depth) - first_size; }

  TableEntry* at(std::size_t depth) { return &entries[start_of(depth)]; }
  static bool provide(std::size_t depth) { return depth < most; }

  std::array<TableEntry, (first_size << most) - first_size> entries{};
};

// Ranges that come and go as wholes, for any number of writers. It lives in shared memory, and starts as
// zeros.
class BlockSet {
 public:
  void add(Range block) {
    table_.take(block.begin);  // it may have been freed by a call that the probe does not see
    if (!table_.insert(block.begin, block.size())) ++left_out_;
  }

  void remove(Range block) {
    if (table_.take(block.begin) == 0 && overflowed()) --left_out_;
  }

  // Until all that found no room has been removed.
  [[nodiscard]] bool overflowed() const { return left_out_ > 0; }

  [[nodiscard]] std::size_t capacity() const {
    return InlineLevels::start_of(std::min(table_.depth_.load(), InlineLevels::most));
  }

  // Sorted and disjoint. `room` should be of capacity().
  [[nodiscard]] std::span<const Range> ranges(std::span<Range> room) const {
    std::size_t count = 0;
    for (const TableEntry& entry : std::span(table_.levels_.entries).first(room.size())) {
      const std::uintptr_t begin = entry.address;
      const std::size_t size = entry.value;
      if (begin != 0 && size != 0 && begin == entry.address) room[count++] = {begin, begin + size};
    }
    std::ranges::sort(room.first(count), {}, &Range::begin);
    std::size_t joined = 0;
    for (const Range range : room.first(count)) {
      if (joined == 0 || room[joined - 1].end < range.begin) room[joined++] = range;
      room[joined - 1].end = std::max(room[joined - 1].end, range.end);
    }
    return room.first(joined);
  }

  // Each entry to the same place of an empty set, where a change that a fork interrupted will look for it.
  void copy_to(BlockSet& other) const {
    if (capacity() == 0) return;
    other.table_.depth_ = table_.depth_.load();
    other.left_out_ = left_out_.load();
    for (std::size_t index = 0, end = other.capacity(); index < end; ++index) {
      const TableEntry& entry = table_.levels_.entries[index];
      if (entry.address == 0) continue;
      other.table_.levels_.entries[index].address.store(entry.address, std::memory_order_relaxed);
      other.table_.levels_.entries[index].value.store(entry.value, std::memory_order_relaxed);
    }
  }

 private:
  std::atomic<std::int64_t> left_out_ = 0;
  WindowTable<InlineLevels> table_;
};

}  // namespace memslope::probe
