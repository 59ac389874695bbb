#include "record/json.h"

#include <gmock/gmock.h>

#include "base/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

void expect_kept(const Json& before, const Json& after, const std::string& place) {
  if (before.is_object()) {
    for (const auto& [name, value] : before.get_object())
      expect_kept(value, after.at(name), place + "/" + std::string(name));
  } else if (before.is_array()) {
    for (std::size_t index = 0; index < before.get_array().size(); ++index)
      expect_kept(before.at(index), after.at(index), place);
  } else {
    EXPECT_EQ(compact_text(before), compact_text(after)) << place;
  }
}

// These files are never regenerated: every later release must open them whole.
TEST(Record, FormatOneOpensWithNothingLost) {
  for (const char* name : {"format-1.json", "format-1-watch.json"}) {
    const Path file = source_file("harness/record/testdata") / name;
    Json before = parse_json(try_read(file).value_or(""), "JSON");
    const Record record = read_record(file);
    EXPECT_EQ(Json(record.id), before.at("id")) << name;
    EXPECT_EQ(parse_record(replace_all(indented_text(before), "\n", "\r\n"), name).id, record.id);
    before.as_object().erase("id");
    before.as_object().erase("format");
    expect_kept(before, parse_json(to_json_text(record), "JSON"), name);
  }
  const Record record = read_record(source_file("harness/record/testdata/format-1.json"));
  const Result& cell = record.cells.at(0);
  EXPECT_EQ(cell.id, "rnn_hidden_state/reported/cpu/glibc");
  EXPECT_EQ(cell.observed.series.at(Layer::tensors).slope.value_or(Interval()).value, 20480);
  EXPECT_EQ(cell.judged.verdict, Verdict::reproduces);
  EXPECT_EQ(record.environment_of(cell).at("libtorch"), "2.14.1");
}

TEST(Record, TheIdFollowsTheContent) {
  Record record = read_record(source_file("harness/record/testdata/format-1.json"));
  const auto id_when_saved = [&] { return parse_record(to_json_text(record), "text").id; };
  const std::string id = id_when_saved();
  EXPECT_THAT(to_json_text(record), HasSubstr(id));
  record.cells.front().observed.series.at(Layer::heap).peak += 1;
  EXPECT_NE(id_when_saved(), id);
}

TEST(Record, TheIdDoesNotDependOnEscapes) {
  const std::string text = to_json_text(Record{.advice = {"5 µs \"a\"\n"}});
  EXPECT_EQ(parse_record(replace_all(text, "µ", "\\u00b5"), "escaped").id, parse_record(text, "plain").id);
}

TEST(Record, RoundingIsDoneOnce) {
  Record record{.cells = {{.id = "a",
                           .subject = WatchedRun(),
                           .observed = {.seconds = 99999.96,
                                        .series = {{Layer::heap, line_series(1.0 / 3)}},
                                        .output = "\xFF"}}}};
  record.cells.front().environment = record.add_environment({{"glibc", "2.36"}});
  const std::string text = to_json_text(record);
  EXPECT_EQ(to_json_text(parse_record(text, "text")), text);
}

TEST(Record, ABadOneNamesTheFileAndTheCause) {
  const Facts causes = {
      {"", "empty"},
      {R"({"format": 1, "cells": [{"id": "a)", "truncated"},
      {"step,rss\n", "not a memslope record"},
      {R"({"benchmarks": []})", "not a memslope record"},
      {"[1]", "not a memslope record"},
      {std::string(100, '['), "nested too deeply"},
      {R"({"format": 3})", "newer"},
      {R"({"format": 1, "started": 5})", "started: a string is expected"},
      {R"({"format": 1} x)", "invalid JSON at byte 15"},
      {R"({"format": 1, "environments": {}})", "'cells' is missing"},
      {R"({"format": 1, "environments": {}, "cells": [{"id": "a", "environment": "e", "status": "fine"}]})",
       "unknown value 'fine'"},
      {R"({"format": 1, "environments": {}, "cells": [{"id": "a", "environment": "e", "status": "pass"}]})",
       "'e', which is missing"},
  };
  for (const auto& bad : causes) {
    EXPECT_THAT([&] { parse_record(bad.first, "old.json"); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("old.json: "), HasSubstr(bad.second))));
  }
}

TEST(Record, AFailureOutranksAnErrorAndSkipsAloneAreNoAnswer) {
  const auto status_of = [](std::initializer_list<Status> statuses) {
    Record record;
    for (const Status status : statuses) record.cells.push_back({.judged = {.status = status}});
    return exit_status_of(record);
  };
  EXPECT_EQ(status_of({Status::pass, Status::skip}), ExitStatus::as_expected);
  EXPECT_EQ(status_of({Status::error, Status::fail}), ExitStatus::finding);
  EXPECT_EQ(status_of({Status::pass, Status::error}), ExitStatus::no_answer);
  EXPECT_EQ(status_of({Status::skip}), ExitStatus::no_answer);
}

TEST(Record, OneThatAnEditorSavedIsTheSame) {
  const std::string text = read_input(source_file("harness/record/testdata/format-1.json"), 1 << 20);
  const Record saved = parse_record("\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n  "), "saved");
  const Record clean = parse_record(text, "clean");
  EXPECT_EQ(saved.id, clean.id);
  EXPECT_EQ(to_json_text(saved), to_json_text(clean));
}

}  // namespace
}  // namespace memslope
