// Holds changes to a RangeSet that have not been made yet. Making one needs the probe's lock, which costs
// three system calls, so the changes are queued without a lock and made in batches.
#pragma once

#include "probe/range_set.h"

namespace memslope::probe {

// It lives in shared memory, and starts as zeros. A writer takes a ticket, and then fills the ticket's slot
// in one step. So a writer may be interrupted at any point, and holds up nobody.
class RangeQueue {
 public:
  static constexpr std::size_t capacity = 128;

  // Returns false if the change was not queued. The caller must then drain the queue and make the change.
  bool push(RangeChange change) {
    const Entry entry{.first_page = change.range.begin / page_bytes,
                      .pages = change.range.size() / page_bytes,
                      .adds = change.adds,
                      .is_filled = 1};
    if (change_in(entry).range != change.range) return false;
    const std::uint64_t ticket = next_ticket_++;
    Entry vacant = vacant_for(ticket);
    return slots_[ticket % capacity].compare_exchange_strong(vacant, entry);
  }

  // Makes the queued changes in their order. Only one thread at a time may call it. A probe that detaches
  // may zero the queue meanwhile, which leaves the oldest ticket beyond the next.
  void drain_into(RangeSet& set) {
    for (const std::uint64_t end = next_ticket_; oldest_ticket_ < end; ++oldest_ticket_) {
      std::atomic<Entry>& slot = slots_[oldest_ticket_ % capacity];
      const Entry next_lap = vacant_for(oldest_ticket_ + capacity);
      // A writer that has not filled its slot yet will find it taken.
      Entry entry = vacant_for(oldest_ticket_);
      if (slot.compare_exchange_strong(entry, next_lap)) continue;
      if (entry.is_filled) set.change(change_in(entry));
      slot = next_lap;
    }
  }

  // Shows another process the queued changes. Returns false if a drain has moved on meanwhile. The first
  // change may have been made already, and making it again does no harm.
  bool for_each(auto visit) const {
    const std::uint64_t oldest = oldest_ticket_;
    const std::uint64_t count = std::min<std::uint64_t>(next_ticket_ - oldest, capacity);
    for (std::uint64_t ticket = oldest; ticket != oldest + count; ++ticket) {
      if (const Entry entry = slots_[ticket % capacity]; entry.is_filled) visit(change_in(entry));
    }
    return oldest == oldest_ticket_;
  }

 private:
  static constexpr std::uint64_t page_bytes = 4096;

  struct Entry {
    std::uint64_t first_page : 36;  // A vacant slot has the number of the lap that may fill it here.
    std::uint64_t pages : 26;
    std::uint64_t adds : 1;
    std::uint64_t is_filled : 1;
  };

  static Entry vacant_for(std::uint64_t ticket) { return {.first_page = ticket / capacity}; }

  static RangeChange change_in(Entry entry) {
    const std::uint64_t begin = entry.first_page * page_bytes;
    return {{begin, begin + entry.pages * page_bytes}, entry.adds != 0};
  }

  std::atomic<std::uint64_t> next_ticket_ = 0;
  std::atomic<std::uint64_t> oldest_ticket_ = 0;
  std::array<std::atomic<Entry>, capacity> slots_{};
};

}  // namespace memslope::probe
