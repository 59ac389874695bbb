// Each program of testing/field/fixes has a twin that applies its report's fix. These tests replay both.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "record/json.h"
#include "report/watch/fixes.h"
#include "report/watch/known_holders.h"
#include "suite/manifest.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Fixes : public testing::Test {
 protected:
  // Returns the report, with single blanks for its line breaks.
  std::string replay(std::string_view name, const std::string& out) {
    const Path file = source_file(fmt::format("harness/testing/captures/fixes/{}.quiet.json.zst", name));
    outcome = sandbox.memslope({"replay", file, "--out", out});
    cell = read_record(sandbox.path() / out).cells.at(0);
    return replace_all(outcome.output, "\n            ", " ");
  }

  // Returns the report on the program that grows.
  std::string apply(std::string_view name) {
    replay(std::string(name) + "_fixed", "after");
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    std::string report = replay(name, "before");
    EXPECT_EQ(outcome.status, 1) << report;
    EXPECT_THAT(sandbox.memslope({"compare", "before", "after"}),
                testing::FieldsAre(0, HasSubstr("Better: the growth has gone."), ""));
    return report;
  }

  std::string apply(std::string_view name, Cause cause) {
    std::string report = apply(name);
    EXPECT_EQ(cell.findings.at(0).cause, cause) << report;
    return report;
  }

  Sandbox sandbox;
  Outcome outcome;
  Result cell;
};

TEST_F(Fixes, EachKnownHoldersRemedyEndsItsReportAndCures) {
  const std::vector<Case> cases = load_cases();
  for (const KnownHolder& known : known_holders) {
    SCOPED_TRACE(known.name);
    EXPECT_THAT(apply(known.name), testing::EndsWith(fmt::format("Fix       {}\n", known.remedy)));
    EXPECT_LE(std::ranges::count(outcome.output, '\n'), 22) << outcome.output;
    Strings cited;
    for (const Lead& lead : read_record(sandbox.path() / "before").leads) cited.push_back(lead.case_id);
    EXPECT_EQ(join(cited, " "), known.same_case);
  }
}

TEST_F(Fixes, ThreadsAndTasksAreNamedByTheirFunctions) {
  EXPECT_THAT(apply("threads", Cause::threads),
              HasSubstr("End the threads that run threads.<locals>.heartbeat()"));
  EXPECT_THAT(
      apply("tasks", Cause::tasks),
      AllOf(HasSubstr("End the tasks that run tasks.<locals>.keep_alive()"), Not(HasSubstr("_scheduled"))));
}

TEST_F(Fixes, EverMoreUnnamedTuplesAreNoComprehension) {
  Finding finding{.layer = Layer::tensors, .cause = Cause::graph};
  finding.holders = {{.path = "(unnamed tuple)", .share = 1, .type = "tuple", .items_slope = 1}};
  EXPECT_THAT(fix_for(finding).steps, testing::ElementsAre(HasSubstr("Keep tensor.detach()")));
  finding.holders.front().multiplies = true;
  EXPECT_THAT(fix_for(finding).steps, testing::ElementsAre(HasSubstr("pack hook")));
}

TEST_F(Fixes, RecompilationHasNoHolderToClear) {
  EXPECT_THAT(apply("recompilation", Cause::recompilation),
              AllOf(HasSubstr("dynamic=True"), Not(HasSubstr("Clear"))));
}

TEST_F(Fixes, WhatStopsByItselfGetsItsSizeAndNoForecast) {
  EXPECT_THAT(apply("bounded_cache", Cause::bounded_cache),
              AllOf(HasSubstr("stops at its 2000 items, about 191 MiB"), Not(HasSubstr("At this rate"))));
  EXPECT_THAT(apply("filling", Cause::filling),
              AllOf(HasSubstr("stops at its size, 954 MiB"), HasSubstr("Held by   filling().replay"),
                    Not(HasSubstr("spare")), Not(HasSubstr("At this rate"))));
}

TEST_F(Fixes, ArrowsPoolHasAHolderAndALine) {
  EXPECT_THAT(apply("library_pool", Cause::library_pool),
              AllOf(HasSubstr("Held by   tables"), HasSubstr("tables.append(")));
}

TEST_F(Fixes, TwoFaultsGetBoth) {
  EXPECT_THAT(apply("views_in_state", Cause::view),
              AllOf(HasSubstr("tensor.clone()"), HasSubstr("`app.state.latest` also never loses")));
  EXPECT_THAT(apply("two_faults"), AllOf(HasSubstr("Clear `samples`"), HasSubstr("Add loss.item()")));
}

TEST_F(Fixes, ALibrarysPrivateAttributeIsNotToBeChanged) {
  EXPECT_THAT(apply("private_attribute"), AllOf(HasSubstr("private to `stack`"), Not(HasSubstr("Clear"))));
}

TEST_F(Fixes, EveryFormatOpensWithTheAnswerAndTheTablesAreAFlagAway) {
  EXPECT_THAT(replay("hooks", "out"), Not(HasSubstr("detectable slope")));
  EXPECT_THAT(
      sandbox.memslope({"report", "out", "--details"}).output,
      AllOf(HasSubstr("detectable slope"), HasSubstr("Flat: "), Not(testing::ContainsRegex("  flat  "))));
  for (const auto& [words, plot] : {std::pair(Strings{"report", "out", "--format", "html"}, "<svg"),
                                    {{"report", "out", "--format", "md"}, "█"},
                                    {{"cite", "out"}, "█"}}) {
    const std::string page = sandbox.memslope(words).output;
    EXPECT_LT(page.find("handle.remove()"), page.find(plot));
    EXPECT_LT(page.find(plot), page.find("exited with status"));
    for (const char* ours : {"census", "corpus", "probe"}) EXPECT_THAT(page, Not(HasSubstr(ours)));
  }
}

TEST_F(Fixes, CompareAndCiteShowBeforeAndAfter) {
  apply("exceptions");
  const auto shows_both = AllOf(testing::ContainsRegex("history.*a second.*gone"), HasSubstr(" fixed 1"),
                                HasSubstr("The commands differ"), HasSubstr("█"));
  EXPECT_THAT(sandbox.memslope({"compare", "before", "after"}).output, shows_both);
  EXPECT_THAT(sandbox.memslope({"cite", "before", "after"}).output, shows_both);
  EXPECT_THAT(sandbox.memslope({"compare", "before", "after", "--format", "html"}).output, HasSubstr("<svg"));
  EXPECT_THAT(sandbox.memslope({"compare", "after", "before"}),
              testing::FieldsAre(1, HasSubstr("Worse: memory now grows"), ""));
  EXPECT_THAT(sandbox.memslope({"compare", "before", "before"}),
              testing::FieldsAre(0, AllOf(HasSubstr("No change"), HasSubstr("left: ")), ""));
  EXPECT_THAT(sandbox.memslope({"cite", "before", "missing"}),
              testing::FieldsAre(2, "", HasSubstr("missing")));
}

}  // namespace
}  // namespace memslope
