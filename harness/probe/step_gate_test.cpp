#include "probe/step_gate.h"

#include <gmock/gmock.h>

#include <future>
#include <thread>

namespace memslope::probe {
namespace {

TEST(StepGate, EveryStepIsNotedAndOneThatMayPassDoesNotWait) {
  StepGate gate;
  gate.release(2, /*let_pass=*/true);
  std::vector<int> noted;
  const auto program = std::async(std::launch::async, [&] {
    for (int step = 0; step < 5; ++step) gate.mark([&](int number) { noted.push_back(number); });
  });
  // A held step would also go on, but only after ten seconds.
  ASSERT_EQ(program.wait_for(std::chrono::seconds(8)), std::future_status::ready);
  EXPECT_THAT(noted, testing::ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(gate.wait_for_step(0), 2U);
  EXPECT_EQ(gate.marks(), 5U);
}

TEST(StepGate, AStepThatMayNotPassStandsStillUntilItIsReleased) {
  StepGate gate;
  std::jthread program([&] {
    for (int step = 0; step < 5; ++step) gate.mark([](auto) {});
  });
  while (!gate.wait_for_step(0.1)) continue;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(gate.marks(), 1U);
  gate.close();
  program.join();
  EXPECT_EQ(gate.marks(), 5U);
}

}  // namespace
}  // namespace memslope::probe
