#include "probe/phase_table.h"

#include <gtest/gtest.h>

#include <string>

namespace memslope::probe {
namespace {

PhaseFigures with_heap(std::int64_t bytes) { return {0, 0, bytes, 0}; }

TEST(PhaseTable, CountsOnceWhereThreadsAreInAPhaseTogether) {
  PhaseTable table{};
  table.named("request").enter(with_heap(10));
  table.named("request").enter(with_heap(20));
  table.named("request").leave(with_heap(40));
  table.named("request").leave(with_heap(80));
  EXPECT_EQ(table.phases[0].times, 2);
  EXPECT_EQ(table.phases[0].sums[heap_bytes], 70);
}

TEST(PhaseTable, IgnoresLeavingWhatWasNotEntered) {
  PhaseTable table{};
  PhaseTotals& phase = table.named("the parent's");
  phase.leave(with_heap(1000));
  phase.enter(with_heap(1));
  phase.leave(with_heap(3));
  EXPECT_EQ(phase.sums[heap_bytes], 2);
}

TEST(PhaseTable, PoolsTheNamesThatDoNotFit) {
  PhaseTable table{};
  for (int epoch = 0; epoch < 40; ++epoch)
    table.named(std::to_string(epoch) + std::string(200, 'x')).enter({});
  EXPECT_EQ(std::string(table.phases.front().name.data()), "0" + std::string(78, 'x'));
  EXPECT_EQ(table.phases.back().name.data(), PhaseTable::overflow_name);
  EXPECT_EQ(table.phases.back().times, 9);
}

}  // namespace
}  // namespace memslope::probe
