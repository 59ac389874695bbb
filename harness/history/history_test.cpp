// `memslope history` as a user meets it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "record/json.h"
#include "testing/support/nights.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class HistoryCommand : public testing::Test {
 protected:
  // Writes that many nights of the sample's one cell, under names that do not sort by date.
  void write_nights(int count, const std::function<void(int, Record&)>& alter = [](int, Record&) {}) const {
    for (int number = 0; number < count; ++number) {
      Record night = sample;
      night.started = start_of_night(number);
      alter(number, night);
      sandbox.write(fmt::format("{}.json", 99 - number), to_json_text(night));
    }
  }

  static void set_fact(Record& night, Result& cell, const std::string& name, const std::string& value) {
    Facts facts = night.environment_of(cell);
    facts[name] = value;
    cell.environment = night.add_environment(facts);
  }

  [[nodiscard]] Outcome history(const std::string& options = "") const {
    return sandbox.shell("\"$memslope\" history *.json " + options);
  }

  Sandbox sandbox;
  Record sample = read_record(source_file("harness/record/testdata/format-1.json"));
  std::string id = sample.cells.front().id;
};

TEST_F(HistoryCommand, SaysWhenByHowMuchAndWhatElseChanged) {
  write_nights(12, [&](int number, Record& night) {
    if (number >= 3) set_fact(night, night.cells.front(), "kernel", "earlier news");
    if (number < 7) return;
    scale_slope(night, id, Layer::tensors, 1.15);
    set_fact(night, night.cells.front(), "libtorch", "2.15.0");
  });
  EXPECT_THAT(
      history("--format md"),
      FieldsAre(
          1,
          AllOf(StartsWith("# 1 cell changed in 12 nights"), Not(HasSubstr("earlier news")),
                HasSubstr("| " + id +
                          " | 2026-01-08T02:00:00Z | tensors slope stepped from 20 KiB/step to 23 KiB/step "
                          "(+15%) | libtorch: 2.14.1 to 2.15.0 |")),
          ""));
  EXPECT_THAT(history("--format json").output,
              AllOf(HasSubstr("\"cell\": \"" + id + "\""), HasSubstr(R"("first": "2026-01-08T02:00:00Z")")));
  EXPECT_THAT(history("--format html").output, HasSubstr("<title>tensors slope</title>"));
  EXPECT_THAT(history("--latest"), FieldsAre(0, StartsWith("no cell changed in the latest night"), ""));
}

TEST_F(HistoryCommand, SteadyNightsPassAndOneNightIsNoAnswer) {
  write_nights(1);
  EXPECT_THAT(history(), FieldsAre(3, HasSubstr("no cell has two nights"), ""));
  write_nights(5);
  EXPECT_THAT(history("--format json"), FieldsAre(0, HasSubstr(R"("changes": [])"), ""));
}

TEST_F(HistoryCommand, ADriftIsNewsInOneNightOnly) {
  int told = 0;
  for (int count = 8; count <= 22; ++count) {
    write_nights(count, [&](int number, Record& night) {
      scale_slope(night, id, Layer::tensors, std::pow(1.03, std::max(0, number - 7)));
    });
    told += history("--latest").status;
  }
  EXPECT_EQ(told, 1);
  EXPECT_THAT(history().output, HasSubstr("tensors slope drifted from 20 KiB/step"));
}

TEST_F(HistoryCommand, ASymptomThatGoesOrComesBackIsNewsThoughTheCellPasses) {
  write_nights(3, [](int number, Record& night) { night.cells.front().judged.shows_symptom = number != 1; });
  EXPECT_THAT(history().output,
              AllOf(HasSubstr("the symptom is gone"), HasSubstr("the symptom has appeared")));
  EXPECT_THAT(history("--latest").output, AllOf(Not(HasSubstr("is gone")), HasSubstr("has appeared")));
}

TEST_F(HistoryCommand, ASymptomThatMayGoEitherWayIsNoNews) {
  write_nights(4, [](int number, Record& night) {
    Judgement& judged = night.cells.front().judged;
    std::tie(judged.status, judged.verdict, judged.shows_symptom) =
        std::tuple(Status::skip, Verdict::not_judged, number % 2 == 0);
  });
  EXPECT_EQ(history().status, 0);
}

TEST_F(HistoryCommand, VersionsSideBySideAreFollowedApartAndAMissingOneIsSaid) {
  write_nights(6, [&](int number, Record& night) {
    if (number == 2 || number == 5) return;
    set_fact(night, night.cells.emplace_back(Result(night.cells.front())), "libtorch", "2.5.1");
    night.cells.back().observed.series.at(Layer::tensors).slope = {1, 1, 1};
  });
  EXPECT_THAT(history(), FieldsAre(0, HasSubstr("The latest night lacks 1 cell"), ""));
  EXPECT_THAT(history("--latest --format md"), FieldsAre(3, HasSubstr(id + " on libtorch 2.5.1"), ""));
}

TEST_F(HistoryCommand, AnUpgradeOfOneVersionAmongSeveralIsTheSuspect) {
  write_nights(6, [&](int number, Record& night) {
    set_fact(night, night.cells.emplace_back(Result(night.cells.front())), "libtorch", "2.5.1");
    if (number < 5) return;
    set_fact(night, night.cells.front(), "libtorch", "2.15.0");
    scale_slope(night, id, Layer::tensors, 3);
  });
  EXPECT_THAT(history("--latest --format md").output,
              AllOf(StartsWith("# 1 cell changed"), HasSubstr("(+200%) | libtorch: 2.14.1 to 2.15.0 |")));
}

TEST_F(HistoryCommand, AChangeAfterAGapSaysSo) {
  write_nights(6, [&](int number, Record& night) {
    scale_slope(night, id, Layer::tensors, number < 4 ? 1 : 2);
    if (number == 3) night.cells.clear();
  });
  EXPECT_THAT(history("--format md").output,
              HasSubstr("| since its last run, 2026-01-03T02:00:00Z: nothing"));
}

TEST_F(HistoryCommand, TakesAFolderOfNightsAndCountsEachOnce) {
  write_nights(3);
  EXPECT_THAT(sandbox.memslope({"history", ".", "99.json"}), FieldsAre(0, HasSubstr("in 3 nights"), ""));
}

TEST_F(HistoryCommand, ACrashIsAChangeButItsFiguresAreNot) {
  write_nights(6, [&](int number, Record& night) {
    if (number < 4) return;
    Judgement& judged = night.cells.front().judged;
    std::tie(judged.status, judged.verdict, judged.shows_symptom) =
        std::tuple(Status::error, Verdict::not_measured, std::nullopt);
    scale_slope(night, id, Layer::tensors, 3);
  });
  EXPECT_THAT(history(),
              FieldsAre(1, AllOf(HasSubstr("to \"could not measure\""), Not(HasSubstr("stepped"))), ""));
}

TEST_F(HistoryCommand, ARehearsalIsSaidAndIsNoNightOfAGpu) {
  write_nights(6, [&](int number, Record& night) {
    if (number >= 2) set_fact(night, night.cells.front(), "gpu", stand_in_gpu);
    scale_slope(night, id, Layer::tensors, number < 2 ? 5 : number < 4 ? 1 : 2);
  });
  for (const std::string format : {"text", "md", "html", "json"})
    EXPECT_THAT(history("--format " + format).output,
                AllOf(HasSubstr("(stand-in)"), Not(HasSubstr("100 KiB"))))
        << format;
}

TEST_F(HistoryCommand, RecordsWithoutADateGoInTheGivenOrder) {
  write_nights(3, [&](int number, Record& night) {
    night.started.clear();
    if (number == 0) scale_slope(night, id, Layer::tensors, 2);
  });
  EXPECT_THAT(history("--format md").output,
              HasSubstr("| 99.json | tensors slope stepped from 20 KiB/step to 40"));
}

TEST_F(HistoryCommand, ARecordWithoutADateComesBeforeThoseWithOne) {
  write_nights(6, [&](int number, Record& night) {
    if (number == 0) night.started.clear();
    if (number >= 4) scale_slope(night, id, Layer::tensors, 2);
  });
  EXPECT_THAT(history("--format md").output,
              HasSubstr("| 2026-01-05T02:00:00Z | tensors slope stepped from 20 KiB/step"));
}

TEST_F(HistoryCommand, NamesABadRecordAndKeepsUsersTextAsText) {
  write_nights(2, [&](int number, Record& night) {
    scale_slope(night, id, Layer::tensors, number + 1);
    night.started += "<script>";
    set_fact(night, night.cells.front(), "os", number == 0 ? "a" : "<script>|");
  });
  for (const std::string format : {"md", "html"})
    EXPECT_THAT(history("--format " + format), FieldsAre(1, Not(HasSubstr("<script")), ""));
  sandbox.write("cut.json", R"({"format": 1, "cells": [)");
  EXPECT_THAT(history(), FieldsAre(2, "", HasSubstr("cut.json: the file is truncated")));
}

}  // namespace
}  // namespace memslope
