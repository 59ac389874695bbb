#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "probe/address_table.h"
#include "probe/block_set.h"
#include "probe/range_queue.h"

namespace memslope::probe {
namespace {

RC_GTEST_PROP(RangeSet, AgreesWithASetOfAddresses,
              (const std::vector<std::tuple<bool, std::uint8_t, std::uint8_t>>& changes)) {
  const auto set = std::make_unique<RangeSet>();
  std::vector<bool> model(300);
  for (const auto& [adding, begin, length] : changes) {
    const Range range{begin, begin + length % 32U};
    set->change({range, adding});
    for (auto address = range.begin; address < range.end; ++address) model[address] = adding;
  }
  for (std::size_t address = 0; address < model.size(); ++address)
    RC_ASSERT(set->contains(address) == model[address]);
  const auto touching = std::ranges::adjacent_find(
      set->ranges(), [](Range left, Range right) { return left.end >= right.begin; });
  RC_ASSERT(bool(touching == set->ranges().end()));
}

TEST(RangeSet, SaysWhenItIsFull) {
  const auto set = std::make_unique<RangeSet>();
  for (std::uintptr_t index = 0; index < RangeSet::capacity; ++index)
    set->change({{2 * index, 2 * index + 1}, true});
  EXPECT_FALSE(set->overflowed());
  set->change({{1'000'000, 1'000'001}, true});
  EXPECT_TRUE(set->overflowed());
}

Range pages(std::uintptr_t first, std::uintptr_t count) { return {first * 4096, (first + count) * 4096}; }

TEST(RangeQueue, RefusesWhatItCannotHoldAndTakesMoreOnceDrained) {
  RangeQueue queue;
  EXPECT_FALSE(queue.push({{1, 4096}, true}));
  EXPECT_FALSE(queue.push({pages(1, 1U << 26U), true}));
  for (std::size_t page = 0; page < RangeQueue::capacity; ++page)
    EXPECT_TRUE(queue.push({pages(page, 1), true}));
  EXPECT_FALSE(queue.push({pages(500, 1), true}));
  const auto set = std::make_unique<RangeSet>();
  queue.drain_into(*set);
  EXPECT_TRUE(std::ranges::equal(set->ranges(), std::array{pages(0, RangeQueue::capacity)}));

  EXPECT_TRUE(queue.push({pages(3, 2), false}));
  std::vector<Range> queued;
  EXPECT_TRUE(queue.for_each([&](RangeChange change) { queued.push_back(change.range); }));
  EXPECT_EQ(queued, std::vector{pages(3, 2)});
}

TEST(RangeQueue, KeepsEachThreadsChangesInOrder) {
  constexpr std::uintptr_t each = 50'000;
  RangeQueue queue;
  const auto set = std::make_unique<RangeSet>();
  std::mutex mutex;
  const auto change = [&](RangeChange some) {
    if (queue.push(some)) return;
    const std::scoped_lock lock(mutex);
    queue.drain_into(*set);
    set->change(some);
  };
  // A change that is lost or out of order leaves a page too few, or one too many.
  const auto advance = [&](std::uintptr_t first) {
    for (std::uintptr_t page = first; page < first + each; ++page) {
      change({pages(page, 1), false});
      change({pages(page, 1), true});
      change({pages(page + each, 1), true});
      change({pages(page + each, 1), false});
    }
  };
  std::vector<std::jthread> threads;
  std::vector<Range> expected;
  for (std::uintptr_t first = 0; first < 8 * each; first += 2 * each) {
    threads.emplace_back(advance, first);
    expected.push_back(pages(first, each));
  }
  threads.clear();
  queue.drain_into(*set);
  EXPECT_TRUE(std::ranges::equal(set->ranges(), expected));
}

TEST(BlockSet, IsWholeAgainOnceWhatFoundNoRoomIsRemoved) {
  const auto set = std::make_unique<BlockSet>();
  const auto block = [](std::uintptr_t index) { return Range{index * 303'104, index * 303'104 + 299'008}; };
  std::uintptr_t last = 0;
  while (!set->overflowed()) set->add(block(++last));
  EXPECT_GT(last, 50'000U);
  for (std::uintptr_t index = 2; index < last; ++index) set->remove(block(index));
  EXPECT_TRUE(set->overflowed());
  set->remove(block(last));
  EXPECT_FALSE(set->overflowed());
}

TEST(BlockSet, ACopyGivesTheSameRangesSortedAndJoined) {
  const auto set = std::make_unique<BlockSet>();
  for (const Range block : {Range{70, 80}, {20, 30}, {10, 20}, {40, 60}, {40, 50}, {90, 95}}) set->add(block);
  set->remove({90, 95});
  const auto copy = std::make_unique<BlockSet>();
  set->copy_to(*copy);
  std::vector<Range> room(copy->capacity());
  EXPECT_TRUE(std::ranges::equal(copy->ranges(room), std::vector<Range>{{10, 30}, {40, 50}, {70, 80}}));
}

TEST(AddressTable, AgreesWithAMapWhileItGrows) {
  AddressTable table;
  std::atomic<std::int64_t> own_bytes = 0;
  std::map<std::uintptr_t, std::size_t> model;
  for (std::size_t step = 1; step < 50'000; ++step) {
    const std::uintptr_t address = 64 * (1 + step * step % 7919);
    if (const auto entry = model.extract(address)) {
      ASSERT_EQ(table.take(address), entry.mapped());
    } else {
      ASSERT_EQ(table.take(address), 0U);
      ASSERT_TRUE(table.insert(address, model[address] = step, own_bytes));
    }
  }
  EXPECT_GT(own_bytes, 0);
  EXPECT_LT(own_bytes, 128 * 7919 / 2);
}

TEST(AddressTable, LosesNothingBetweenThreads) {
  constexpr std::size_t threads = 4;
  constexpr std::size_t entries = 100'000;
  AddressTable table;
  std::atomic<std::int64_t> own_bytes = 0;
  std::atomic<std::size_t> found = 0;
  {
    std::vector<std::jthread> workers;
    for (std::size_t first = 1; first <= threads; ++first) {
      workers.emplace_back([&, first] {
        for (auto entry = first; entry <= entries; entry += threads)
          table.insert(64 * entry, entry, own_bytes);
        for (auto entry = first; entry <= entries; entry += threads)
          found += table.take(64 * entry) == entry ? 1 : 0;
      });
    }
  }
  EXPECT_EQ(found, entries);
}

}  // namespace
}  // namespace memslope::probe
