// The segments of one GPU's caching allocator, which tell why its free memory did not serve a request.
// The caller holds that allocator's lock.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace memslope::probe {

class Segments {
 public:
  // The allocator would have used an empty segment of this size and stream, unless it is in a private pool.
  void add(std::uintptr_t start, std::size_t size, std::int64_t stream, bool is_captured) {
    remove(start);
    for (Segment& other : all()) {
      if (!are_distrusted_ && !is_captured && other.used == 0 && other.size == size && other.stream == stream)
        change(other, [](Segment& each) { each.was_passed_over = true; });
    }
    if (count_ == segments_.size()) return;
    const auto place = std::ranges::upper_bound(all(), start, {}, &Segment::start);
    std::copy_backward(place, all().end(), all().end() + 1);
    ++count_;
    *place = {start, size, 0, stream};
    change(*place, [=](Segment& each) { each.is_captured = is_captured; });
  }

  void remove(std::uintptr_t start) {
    Segment* const segment = holding(start);
    if (segment == nullptr) return;
    free_in_pools_ -= segment->free_in_pool();
    std::copy(segment + 1, segments_.data() + count_--, segment);
  }

  // `bytes` is negative where the block is freed.
  void use(std::uintptr_t block, std::int64_t bytes) {
    Segment* const segment = holding(block);
    if (segment == nullptr) return;
    if (bytes > 0 && block + bytes > segment->start + segment->size) distrust();
    change(*segment, [=](Segment& each) {
      each.used += bytes;
      each.was_passed_over = false;
    });
  }

  // Expandable segments grow and shrink in place, so one that seems empty may not be.
  void distrust() {
    if (are_distrusted_) return;
    are_distrusted_ = true;
    for (Segment& segment : all()) change(segment, [](Segment& each) { each.was_passed_over = false; });
  }

  [[nodiscard]] std::uint64_t free_in_pools() const { return free_in_pools_; }

  std::uint64_t free_in_other_streams(std::int64_t stream) {
    std::uint64_t bytes = 0;
    for (const Segment& each : all()) bytes += each.stream != stream ? each.free() - each.free_in_pool() : 0;
    return bytes;
  }

 private:
  struct Segment {
    std::uintptr_t start;
    std::size_t size;
    std::int64_t used;
    std::int64_t stream;
    bool is_captured;  // It was made while a CUDA graph was being captured.
    bool was_passed_over;

    [[nodiscard]] std::uint64_t free() const {
      return size - std::clamp<std::int64_t>(used, 0, static_cast<std::int64_t>(size));
    }
    [[nodiscard]] std::uint64_t free_in_pool() const { return is_captured || was_passed_over ? free() : 0; }
  };

  std::span<Segment> all() { return std::span(segments_).first(count_); }

  Segment* holding(std::uintptr_t address) {
    const auto after = std::ranges::upper_bound(all(), address, {}, &Segment::start);
    return after != all().begin() && address - after[-1].start < after[-1].size ? &after[-1] : nullptr;
  }

  void change(Segment& segment, auto how) {
    free_in_pools_ -= segment.free_in_pool();
    how(segment);
    free_in_pools_ += segment.free_in_pool();
  }

  std::array<Segment, 8192> segments_{};  // sorted by their starts
  std::size_t count_ = 0;
  std::uint64_t free_in_pools_ = 0;
  bool are_distrusted_ = false;
};

}  // namespace memslope::probe
