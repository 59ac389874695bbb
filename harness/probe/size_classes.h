// The size of the blocks in each of pymalloc's pools, by address. Python does not say how large a block is as
// it frees it, and a pool's own header cannot be read safely: the block may be malloc's, and have no pool.
#pragma once

#include "probe/state.h"
#include "probe/unseen.h"

namespace memslope::probe {

class SizeClasses {
 public:
  static constexpr std::size_t pool_bytes = 16384;  // in CPython 3.10 to 3.14
  static constexpr std::size_t alignment = 16;
  static constexpr std::size_t largest_block = 512;
  static constexpr std::size_t no_pool = UINT8_MAX * alignment;  // may be noted, and is no block's size

  // Zero unless a size was noted for the block's pool.
  [[nodiscard]] std::size_t size_of(const void* block) const {
    const Leaf* const leaf = leaves_[leaf_index(block)].load(std::memory_order_relaxed);
    return leaf != nullptr ? (*leaf)[pool_index(block)] * alignment : 0;
  }

  // Returns the size that size_of() will give, which is zero if there is no memory for the note.
  std::size_t note(const void* block, std::size_t requested) {
    Leaf* leaf = leaves_[leaf_index(block)].load(std::memory_order_relaxed);
    if (leaf == nullptr) [[unlikely]]
      leaf = add_leaf(block);
    if (leaf == nullptr) return 0;
    const auto size_class = static_cast<std::uint8_t>((requested + alignment - 1) / alignment);
    (*leaf)[pool_index(block)] = size_class;
    return size_class * alignment;
  }

  void forget(const char* arena, std::size_t size) {
    for (std::size_t offset = -address_of(arena) % pool_bytes; offset < size; offset += pool_bytes)
      note(arena + offset, 0);
  }

  void clear() {
    for (Leaf* const leaf : leaves_) {
      if (leaf != nullptr) madvise(leaf, sizeof(Leaf), MADV_DONTNEED);
    }
  }

 private:
  static constexpr std::size_t leaf_span = 1ULL << 32U;
  static constexpr std::size_t leaf_count = 1U << 16U;  // for addresses of 48 bits
  using Leaf = std::array<std::uint8_t, leaf_span / pool_bytes>;

  static std::size_t leaf_index(const void* block) { return address_of(block) / leaf_span % leaf_count; }
  static std::size_t pool_index(const void* block) { return address_of(block) % leaf_span / pool_bytes; }

  // Interpreters that have a GIL each may get here together.
  [[gnu::noinline]] Leaf* add_leaf(const void* block) {
    auto* const made = static_cast<Leaf*>(zeroed_pages(sizeof(Leaf)));
    Leaf* found = nullptr;
    if (made == nullptr || leaves_[leaf_index(block)].compare_exchange_strong(found, made)) return made;
    unmap_unseen(made, sizeof(Leaf));
    return found;
  }

  std::array<std::atomic<Leaf*>, leaf_count> leaves_{};
};

// This is pymalloc's pool_header. Its fields must agree with each other, which other bytes hardly do.
struct PoolHeader {
  std::uint64_t blocks_in_use;  // in the low half
  std::array<std::uintptr_t, 3> links;
  std::uint32_t arena;
  std::uint32_t size_class;
  std::uint32_t next_offset;
  std::uint32_t last_offset;

  // Zero if this is no pool, or no block begins there.
  [[nodiscard]] std::size_t size_of_block_at(std::size_t offset) const {
    const std::size_t size = (std::size_t{size_class} + 1) * SizeClasses::alignment;
    const bool is_pool = size <= SizeClasses::largest_block &&
                         last_offset == SizeClasses::pool_bytes - size && next_offset > offset &&
                         (next_offset - sizeof(PoolHeader)) % size == 0;
    return is_pool ? size : 0;
  }
};

}  // namespace memslope::probe
