// Finds the size of a block of pymalloc's, which Python does not say as it frees one. The size is in the
// header of the block's pool. That may be read only where a pool is known to be: the block may be malloc's.
#pragma once

#include "probe/state.h"
#include "probe/unseen.h"

namespace memslope::probe {

inline constexpr std::size_t pool_bytes = 16384;  // in CPython 3.10 to 3.14
inline constexpr std::size_t object_alignment = 16;
inline constexpr std::size_t largest_pool_block = 512;

// This is pymalloc's pool_header.
struct PoolHeader {
  std::uint64_t blocks_in_use;  // in the low half
  std::array<std::uintptr_t, 3> links;
  std::uint32_t arena;
  std::uint32_t size_class;
  std::uint32_t next_offset;
  std::uint32_t last_offset;

  static std::uintptr_t address_for(const void* block) { return address_of(block) / pool_bytes * pool_bytes; }

  [[nodiscard]] std::size_t block_size() const { return (std::size_t{size_class} + 1) * object_alignment; }

  // A pool's fields agree with each other, which other bytes hardly do.
  [[nodiscard]] bool is_pool_with_block_at(std::size_t offset) const {
    const std::size_t size = block_size();
    return size <= largest_pool_block && last_offset == pool_bytes - size && next_offset > offset &&
           (next_offset - sizeof(PoolHeader)) % size == 0;
  }
};

// Says for each stretch of `pool_bytes` whether it is a pool.
class PoolMap {
 public:
  enum class Use : std::uint8_t { unknown, pool, other };

  [[nodiscard]] Use at(const void* block) const {
    const Leaf* const leaf = leaves_[leaf_index(block)].load(std::memory_order_relaxed);
    return leaf != nullptr ? (*leaf)[pool_index(block)] : Use::unknown;
  }

  void note(const void* block, Use use) {
    Leaf* leaf = leaves_[leaf_index(block)].load(std::memory_order_relaxed);
    if (leaf == nullptr) leaf = add_leaf(block);
    if (leaf != nullptr) (*leaf)[pool_index(block)] = use;
  }

  void note_arena(const char* arena, std::size_t size, Use use) {
    for (std::size_t offset = -address_of(arena) % pool_bytes; offset + pool_bytes <= size;
         offset += pool_bytes)
      note(arena + offset, use);
  }

  void clear() {
    for (Leaf* const leaf : leaves_) {
      if (leaf != nullptr) madvise(leaf, sizeof(Leaf), MADV_DONTNEED);
    }
  }

 private:
  static constexpr std::size_t leaf_span = 1ULL << 32U;
  static constexpr std::size_t leaf_count = 1U << 16U;  // for addresses of 48 bits
  using Leaf = std::array<Use, leaf_span / pool_bytes>;

  static std::size_t leaf_index(const void* block) { return address_of(block) / leaf_span % leaf_count; }
  static std::size_t pool_index(const void* block) { return address_of(block) % leaf_span / pool_bytes; }

  // Interpreters that have a GIL each may get here together.
  Leaf* add_leaf(const void* block) {
    auto* const made = static_cast<Leaf*>(zeroed_pages(sizeof(Leaf)));
    Leaf* found = nullptr;
    if (made == nullptr || leaves_[leaf_index(block)].compare_exchange_strong(found, made)) return made;
    unmap_unseen(made, sizeof(Leaf));
    return found;
  }

  std::array<std::atomic<Leaf*>, leaf_count> leaves_{};
};

}  // namespace memslope::probe
