#include "diagnose/cause/causes.h"

#include <gmock/gmock.h>

#include "testing/support/sandbox.h"

namespace memslope {
namespace {

constexpr double bytes_a_step = 1e5;

RetentionNode node_with(const std::string& name, double items, std::vector<RetentionNode> children = {}) {
  return {.name = name,
          .length = items,
          .weights = {{Measure::tensors, items * bytes_a_step}},
          .children = std::move(children)};
}

// How many steps' tensors a global variable holds, and a local one.
struct Snapshot {
  double step = 0;
  double kept = 0;
  double in_forward = 0;
};

// Of 100 steps of a second, of which the last half is judged. With a phase to follow, they are not marked.
Evidence evidence_of(const std::vector<Snapshot>& snapshots, std::optional<Phase::Kind> afterwards = {}) {
  Observation observed{.axis = afterwards ? Axis::second : Axis::step, .length = 99};
  if (afterwards) observed.timeline = {{{Phase::Kind::work, {0, 99}}, {*afterwards, {99, 300}}}};
  observed.series[Layer::tensors] = line_series(bytes_a_step);
  Capture capture;
  for (const auto& [step, kept, in_forward] : snapshots) {
    std::vector<RetentionNode> roots = {node_with("__main__", 0, {node_with(".kept", kept)})};
    if (in_forward > 0) roots.push_back(node_with("forward()", 0, {node_with(".state", in_forward)}));
    capture.censuses[1].push_back(
        {{step, step}, false, std::make_shared<const RetentionNode>(node_with("", 0, roots))});
  }
  return evidence_on({Layer::tensors, bytes_a_step, {50, 99}, observed.axis}, true, observed, capture);
}

TEST(Evidence, OneCensusThatFindsTheItemsInACallHidesNoHolder) {
  for (const Evidence& evidence : {evidence_of({{10, 10}, {20, 20}, {40, 0, 40}, {80, 80}}),
                                   evidence_of({{10, 10}, {20, 0, 20}, {40, 40}, {80, 80}})}) {
    EXPECT_EQ(evidence.cause, Cause::container);
    EXPECT_THAT(evidence.holders, testing::ElementsAre(testing::Field(&Holder::path, "__main__.kept")));
  }
}

TEST(Evidence, AFunctionThatTakesThemOverAndGoesOnHoldsThem) {
  EXPECT_EQ(evidence_of({{10, 10}, {20, 20}, {40, 0, 40}, {80, 0, 80}}).holders.at(0).path,
            "forward().state");
}

TEST(Evidence, AVariableThatWasEmptiedHoldsNothing) {
  EXPECT_EQ(evidence_of({{10, 10}, {20, 20}, {40, 40}, {80, 0}}).cause, Cause::unknown);
  EXPECT_EQ(evidence_of({{10, 10}, {20, 20}, {40, 40}, {80, 0, 5}}).cause, Cause::unknown);
}

TEST(Evidence, AVariableThatNeverGetsItsItemsBackHoldsNothing) {
  EXPECT_THAT(evidence_of({{10, 10}, {20, 20}, {40, 40}, {60, 0, 45}, {80, 0, 45}}).holders,
              testing::Not(testing::Contains(testing::Field(&Holder::path, "__main__.kept"))));
}

TEST(Evidence, ACensusInTheWaitAfterTheWorkStandsForItsEnd) {
  const Evidence evidence = evidence_of({{60, 60}, {130, 99}, {260, 99}}, Phase::Kind::idle);
  EXPECT_EQ(evidence.cause, Cause::container);
  EXPECT_EQ(evidence.holders.at(0).share, 1);
  EXPECT_EQ(evidence_of({{60, 60}, {130, 99}}, Phase::Kind::teardown).cause, Cause::unknown);
}

TEST(Evidence, WhatIsFreedBeforeTheWaitWasStillHeldDuringTheWork) {
  EXPECT_EQ(evidence_of({{30, 30}, {60, 60}, {130, 0}}, Phase::Kind::idle).cause, Cause::container);
}

TEST(Evidence, TwoCloseCensusesCountOnceTheLaterOnesSpanEnough) {
  // The variable began to fill at step 60. Step 68 lies too close to step 70 to be worth an interval alone.
  EXPECT_EQ(evidence_of({{30, 0}, {68, 8}, {70, 10}, {95, 35}}).holders.at(0).share, 1);
}

}  // namespace
}  // namespace memslope
