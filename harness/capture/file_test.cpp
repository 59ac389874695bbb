#include "capture/file.h"

#include <gmock/gmock.h>

#include "mask/mask.h"
#include "mask/text.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

class CaptureFile : public testing::Test {
 protected:
  Capture saved_and_read(const Capture& capture) {
    sandbox.write(capture_file_name, to_file_content({.runs = {capture}}));
    return read_captures(sandbox.path()).runs.at(0);
  }

  void expect_refusal(const std::string& cause) {
    EXPECT_THAT([&] { read_captures(sandbox.path()); },
                testing::ThrowsMessage<InputError>(AllOf(HasSubstr(capture_file_name), HasSubstr(cause))));
  }

  Sandbox sandbox;
  Capture capture{.run = {.memory_limit = gibibyte}};
};

TEST_F(CaptureFile, HoldsEveryPointExactly) {
  Track& heap = capture.by_time.processes[7][Layer::heap];
  for (int index = 0; index < 5000; ++index) heap.add(index / 7.0, (index % 3 - 1) * 1e11 + index / 3.0);
  Track& total = capture.activity.bytes_allocated;
  for (int index = 0; index < 1000; ++index) total.add(index, index * 1'234'567'890'123.0);
  EXPECT_EQ(saved_and_read(capture).activity.bytes_allocated.points(), total.points());
  const Track read = saved_and_read(capture).by_time.processes.at(7).at(Layer::heap);
  EXPECT_EQ(read.points(), heap.points());
  EXPECT_EQ(read.highest(), heap.highest());
}

TEST_F(CaptureFile, HoldsStacksThatComeAndGo) {
  capture.frames = {{"train.py", 3, "main"}};
  capture.sites[7].stacks.assign(3, {probe::Memory::objects, {0}});
  capture.sites[7].floors = {{{0, 0}, {1, 5}, {{1, 16}, {2, 3e9F}}}, {{2, 6}, {3, 9}, {{0, 48}, {1, 16}}}};
  const std::vector<SiteFloor> floors = saved_and_read(capture).sites.at(7).floors;
  EXPECT_THAT(floors.at(0).held, ElementsAre(FieldsAre(1, 16), FieldsAre(2, 3e9F)));
  EXPECT_THAT(floors.at(1),
              FieldsAre(FieldsAre(2, 6), FieldsAre(3, 9), ElementsAre(FieldsAre(0, 48), FieldsAre(1, 16))));
}

TEST_F(CaptureFile, MaskedNamesStayApartAndEndAsInARecord) {
  const Strings secrets = {"['hunter2']", "['tr0ub4dor']", ".a1b2c3d4e5", ".z9y8x7w6v5", ".bob@corp.example"};
  RetentionNode top;
  for (const std::string& name : secrets) top.children.push_back({.name = name});
  capture.censuses[7] = {{{}, false, std::make_shared<const RetentionNode>(top)}};
  const Capture read = saved_and_read(masked(Captures{.runs = {capture}}).runs.at(0));
  std::set<std::string> names;
  Strings in_a_record;
  for (const RetentionNode& child : read.censuses.at(7).at(0).top->children) {
    EXPECT_FALSE(has(secrets, child.name) || has(child.name, '*')) << child.name;
    names.insert(child.name);
    in_a_record.push_back(masked_holder_path(child.name));
  }
  EXPECT_EQ(names.size(), secrets.size());
  EXPECT_THAT(in_a_record, ElementsAre(".*", ".*", ".*", "[*]", "[*]"));
}

TEST_F(CaptureFile, ABadOneNamesTheFileAndTheCause) {
  expect_refusal("`memslope watch --out DIR` leaves one");
  const std::string whole = to_file_content({.runs = {capture}});
  std::string damaged = whole;
  damaged[whole.size() / 2] ^= 1;
  Capture dangling = capture;
  dangling.sites[7].stacks = {{probe::Memory::heap, {5}}};
  const Facts causes = {{"", "empty"},
                        {R"({"format": 2, "cells": []})", "not a memslope capture"},
                        {whole.substr(0, whole.size() - 9), "truncated"},
                        {damaged, "damaged"},
                        {to_file_content({}), "no run"},
                        {to_file_content({.runs = {dangling}}), "a frame that is missing"}};
  for (const auto& [content, cause] : causes) {
    sandbox.write(capture_file_name, content);
    expect_refusal(cause);
  }
}

}  // namespace
}  // namespace memslope
