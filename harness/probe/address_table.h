#pragma once

#include <array>

#include "probe/unseen.h"
#include "probe/window_table.h"

namespace memslope::probe {

class PrivateLevels {
 public:
  static constexpr std::size_t first_size = 1024;

  TableEntry* at(std::size_t depth) { return levels_[depth]; }

  // Resident from the start, so that `own_bytes` can be taken out of the footprint.
  [[gnu::noinline]] bool provide(std::size_t depth, std::atomic<std::int64_t>& own_bytes) {
    const std::size_t bytes = sizeof(TableEntry) * first_size << depth;
    void* const level = depth < levels_.size() ? zeroed_pages(bytes, MAP_POPULATE) : nullptr;
    if (level == nullptr) return false;
    if (TableEntry* none = nullptr;
        levels_[depth].compare_exchange_strong(none, static_cast<TableEntry*>(level))) {
      own_bytes += static_cast<std::int64_t>(bytes);
    } else {
      unmap_unseen(level, bytes);
    }
    return true;
  }

 private:
  std::array<std::atomic<TableEntry*>, 22> levels_{};
};

using AddressTable = WindowTable<PrivateLevels>;

}  // namespace memslope::probe
