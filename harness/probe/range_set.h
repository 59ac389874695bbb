#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <span>

namespace memslope::probe {

struct Range {
  std::uintptr_t begin;
  std::uintptr_t end;

  [[nodiscard]] bool contains(std::uintptr_t address) const { return begin <= address && address < end; }
  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] Range within(Range other) const {
    return {std::clamp(begin, other.begin, other.end), std::clamp(end, other.begin, other.end)};
  }
  bool operator==(const Range&) const = default;
};

struct RangeChange {
  Range range;
  bool adds;  // or else removes
};

// Changes the sorted, disjoint ranges that fill the first `count` places of `room`. Returns false, and
// changes nothing, if they would not fit.
inline bool change_ranges(std::span<Range> room, std::size_t& count, RangeChange change) {
  const auto [range, adds] = change;
  if (range.begin >= range.end) return true;
  // Every range that overlaps or touches `range` gives way to at most two.
  Range* const all_end = room.data() + count;
  Range* const first = std::ranges::lower_bound(room.data(), all_end, range.begin, {}, &Range::end);
  Range* const last = std::ranges::upper_bound(first, all_end, range.end, {}, &Range::begin);
  Range span = range;
  if (first != last) span = {std::min(range.begin, first->begin), std::max(range.end, (last - 1)->end)};

  std::array<Range, 2> pieces{};
  std::size_t made = 0;
  if (adds) pieces[made++] = span;
  if (!adds && span.begin < range.begin) pieces[made++] = {span.begin, range.begin};
  if (!adds && range.end < span.end) pieces[made++] = {range.end, span.end};

  const std::size_t new_count = count + made - static_cast<std::size_t>(last - first);
  if (new_count > room.size()) return false;
  if (first + made != last)
    std::memmove(first + made, last, static_cast<std::size_t>(all_end - last) * sizeof(Range));
  std::copy_n(pieces.begin(), made, first);
  count = new_count;
  return true;
}

// Sorted, disjoint address ranges, for one writer at a time. It lives in shared memory, so it holds no
// pointer and starts as zeros.
class RangeSet {
 public:
  static constexpr std::size_t capacity = 65536;

  void change(RangeChange change) {
    ++version_;
    if (!change_ranges(ranges_, count_, change)) overflowed_ = true;
    ++version_;
  }

  [[nodiscard]] std::span<const Range> ranges() const {
    return {ranges_.data(), std::min<std::size_t>(count_, capacity)};
  }

  // Odd during a change. Another process's copy of ranges() is whole if this was even and did not move.
  [[nodiscard]] std::uint32_t version() const { return version_.load(); }
  [[nodiscard]] bool overflowed() const { return overflowed_; }

  // `other` must be empty.
  void copy_to(RangeSet& other) const {
    if (count_ == 0 && !overflowed()) return;  // which leaves the other's page untouched
    std::ranges::copy(ranges(), other.ranges_.begin());
    other.count_ = count_;
    other.overflowed_ = overflowed();
  }

  [[nodiscard]] bool contains(std::uintptr_t address) const {
    const auto found = std::ranges::upper_bound(ranges(), address, {}, &Range::end);
    return found != ranges().end() && found->contains(address);
  }

 private:
  std::atomic<std::uint32_t> version_ = 0;
  std::atomic<bool> overflowed_ = false;
  std::size_t count_ = 0;
  std::array<Range, capacity> ranges_{};
};

}  // namespace memslope::probe
