#include <gmock/gmock.h>

#include "capture/file.h"
#include "diagnose/cause/explain.h"
#include "diagnose/cause/growing_sites.h"
#include "diagnose/cause/holders.h"
#include "diagnose/cause/own_code.h"

namespace memslope {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

std::vector<Frame> as_python(const RawFrame& raw) {
  return {{raw.file, static_cast<int>(raw.position), raw.function}};
}

// Line n of a program holds `lines[n](step)` bytes.
std::vector<Site> sites_among(const std::vector<std::function<double(int)>>& lines) {
  constexpr int steps = 100;
  Capture capture;
  SiteHistory& history = capture.sites[1];
  for (std::uint32_t line = 0; line < lines.size(); ++line) {
    capture.frames.push_back({"train.py", line, "main"});
    history.stacks.push_back({probe::Memory::heap, {line}});
  }
  for (int step = 0; step < steps; ++step) {
    const Moment moment{0, static_cast<double>(step)};
    SiteFloor floor{moment, moment};
    for (std::uint32_t line = 0; line < lines.size(); ++line)
      floor.held.push_back({line, static_cast<float>(lines[line](step))});
    history.add(floor);
  }
  return growing_sites({Layer::heap, 1000, {0, steps}}, capture, as_python);
}

TEST(Sites, EachHasItsOwnSlope) {
  const std::vector<Site> sites = sites_among(
      {[](int) { return 1e9; }, [](int step) { return 250 * step; }, [](int step) { return 750 * step; }});
  ASSERT_EQ(sites.size(), 2);
  EXPECT_THAT(std::tuple(sites[0].own.line, sites[0].slope, sites[0].share),
              testing::FieldsAre(2, 750, 0.75));
  EXPECT_THAT(std::tuple(sites[1].own.line, sites[1].slope, sites[1].share),
              testing::FieldsAre(1, 250, 0.25));
}

TEST(Sites, NeitherATemporaryNorOneJumpIsGrowth) {
  EXPECT_THAT(sites_among({[](int step) { return step % 3 * 1e4 * step; },
                           [](int step) { return step > 50 ? 1e7 : 0; }}),
              IsEmpty());
}

TEST(Sites, TheUsersLineIsTheInnermostOutsideLibraries) {
  const std::vector<Frame> frames = {{"libc10.so", 0, "alloc_cpu", "libc10.so"},
                                     {"/env/site-packages/torch/nn/linear.py", 1},
                                     {"/env/site-packages/transformers/gpt2.py", 2},
                                     {"/job/model.py", 3},
                                     {"/job/train.py", 4}};
  EXPECT_EQ(innermost_own_frame(frames), 3);
  EXPECT_EQ(innermost_own_frame(std::span(frames).first(3)), 2);
}

// A line of the user's gains heap in that function of Dynamo's, evenly at so many of its lines.
Finding growth_in(const std::string& function, std::uint32_t lines = 1) {
  Capture capture;
  capture.frames = {{"train.py", 1, "main"}};
  SiteHistory& history = capture.sites[1];
  for (std::uint32_t line = 1; line <= lines; ++line) {
    capture.frames.push_back({"/env/site-packages/torch/_dynamo/convert_frame.py", line, function});
    history.stacks.push_back({probe::Memory::heap, {line, 0}});
  }
  Observation observed;
  observed.length = 100;
  for (int step = 0; step < 100; ++step) {
    const Moment moment{0, static_cast<double>(step)};
    SiteFloor floor{moment, moment};
    for (std::uint32_t stack = 0; stack < lines; ++stack)
      floor.held.push_back({stack, static_cast<float>(1000.0 * step / lines)});
    history.add(floor);
    observed.series[Layer::heap].samples.push_back({static_cast<double>(step), 1000.0 * step});
  }
  std::vector<Finding> findings = {{Layer::heap, {1000, 1000, 1000}}};
  explain(findings, observed, capture, as_python, {});
  return findings.at(0);
}

TEST(Sites, OnlyWhatIsMadeWhileCompilingIsRecompilation) {
  EXPECT_EQ(growth_in("_compile").cause, Cause::recompilation);
  EXPECT_EQ(growth_in("catch_errors_wrapper").cause, Cause::unknown);
}

TEST(Sites, AFunctionThatGainsAtSeveralLinesIsNamedWithoutOne) {
  EXPECT_THAT(growth_in("_compile").sites.at(0).stack, ElementsAre(Field(&Frame::line, 1)));
  const Finding spread = growth_in("_compile", 3);
  EXPECT_THAT(spread.sites.at(0).stack, ElementsAre(Field(&Frame::line, 0)));
  EXPECT_EQ(spread.cause, Cause::recompilation);
}

RetentionNode keeping(double bytes, const std::string& name = ".kept",
                      RetentionNode::Role role = RetentionNode::Role::named) {
  return {.name = name, .role = role, .length = bytes / 100, .weights = {{Measure::tensors, bytes}}};
}

// Three censuses of one variable, while tensors gain 1,000 bytes from each to the next.
Account account_of(const std::function<RetentionNode(int)>& variable) {
  std::vector<CensusPoint> points;
  for (int index = 0; index < 3; ++index) {
    const RetentionNode main{.name = "__main__", .children = {variable(index)}};
    points.push_back({10.0 * index, {.children = {main}}, index == 0 ? 0.0 : 1000.0});
  }
  return account_for(Layer::tensors, points, true);
}

TEST(Holders, AFunctionThatOnlyTheLastCensusMetHoldsNothing) {
  const auto holdings_with = [](const std::vector<RetentionNode>& earlier) {
    const RetentionNode running{.name = "forward()", .children = {keeping(1000)}};
    return account_for(Layer::tensors, {{0, {.children = earlier}, 0}, {10, {.children = {running}}, 1000}},
                       true)
        .holdings;
  };
  EXPECT_THAT(holdings_with({}), IsEmpty());
  EXPECT_EQ(holdings_with({{.name = "forward()"}}).size(), 1);
}

TEST(Holders, AContainerThatLengthensHoldsItsRise) {
  const Account account = account_of([](int index) { return keeping(1000.0 * index); });
  ASSERT_EQ(account.holdings.size(), 1);
  const auto& [holder, shares] = account.holdings.front();
  EXPECT_THAT(std::tuple(holder.path, holder.items_slope, shares.at(Cause::container)),
              testing::FieldsAre("__main__.kept", 1, 1));
}

TEST(Holders, TheCauseIsTheWayInWhichItIsKept) {
  for (const auto& [role, cause] :
       {std::pair(RetentionNode::Role::graph, Cause::graph), {RetentionNode::Role::unused, Cause::view}}) {
    const Account account = account_of([&](int index) {
      RetentionNode kept = keeping(100.0 * index);
      kept.children = {keeping(900.0 * index, "(part)", role)};
      return kept;
    });
    EXPECT_DOUBLE_EQ(account.holdings.at(0).shares.at(cause), 0.9);
  }
}

TEST(Holders, UnnamedObjectsThatBringGraphsAreKeptByThem) {
  for (const auto& [nodes, cause] : {std::pair(1.0, Cause::graph), {0.0, Cause::native}}) {
    std::vector<CensusPoint> points;
    for (int index = 0; index < 3; ++index) {
      RetentionNode tuples = keeping(1000.0 * index, "tuple");
      tuples.count = 10.0 * index;
      tuples.weights[Measure::nodes] = nodes * tuples.count;
      const RetentionNode unnamed{
          .name = "(unnamed)", .role = RetentionNode::Role::unnamed, .children = {tuples}};
      points.push_back({10.0 * index, {.children = {unnamed}}, index == 0 ? 0.0 : 1000.0});
    }
    const Holder holder = account_for(Layer::tensors, points, true).holdings.at(0).holder;
    EXPECT_THAT(std::tuple(holder.cause, holder.multiplies), testing::FieldsAre(cause, true));
  }
}

TEST(Holders, ATemporaryThatOneCensusMetIsNone) {
  EXPECT_THAT(account_of([](int index) { return keeping(index == 2 ? 2000 : 0); }).holdings, IsEmpty());
}

TEST(Holders, ACensusThatWasCutOffIsEmpty) {
  const std::string whole = R"({"name": "a", "role": "named", "type": "", "file": "", "count": 0, "length": 0,
      "weights": {"tensors": 8}, "tensors": [{"count": 1, "dtype": "float32"}], "children": []})";
  EXPECT_THAT(parse_census(whole).tensors, ElementsAre(Field(&HeldTensors::dtype, "float32")));
  EXPECT_THAT(parse_census(whole.substr(0, whole.size() - 2)).weights, IsEmpty());
}

}  // namespace
}  // namespace memslope
