#include "report/report.h"

#include <gmock/gmock.h>

#include "analysis/compare.h"
#include "record/json.h"
#include "testing/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Record sample() { return read_record(source_file("harness/record/testdata/format-1.json")); }

std::string citation(const Record& record) { return cite(record, source_file("cases")); }

TEST(Report, UsersTextStaysText) {
  Record record = sample();
  const std::string hostile = "=1+1|<script>x</script> [a](b) @someone \x1B[2J";
  record.cases.front().title = record.cases.front().source = hostile;
  Cell& cell = record.cells.front();
  cell.allocator = cell.reason = hostile;
  cell.status = Status::fail;
  cell.output = "```\n# heading";
  EXPECT_THAT(render(record, "html"),
              AllOf(Not(HasSubstr("<script")), HasSubstr("&lt;script&gt;"), Not(HasSubstr("href=\"="))));
  EXPECT_THAT(render(record, "md"),
              AllOf(HasSubstr("=1+1\\|&lt;script&gt;x&lt;/script&gt; \\[a\\](b) @<!---->someone"),
                    HasSubstr("````\n```\n# heading\n````")));
  EXPECT_THAT(render(record, "csv"), AllOf(HasSubstr(",'=1+1"), Not(HasSubstr(",=1+1"))));
  EXPECT_THAT(render(record, "text"), Not(HasSubstr("\x1B")));
}

TEST(Report, EveryFormatSaysWhatWasRehearsed) {
  const Record measured = sample();
  Record rehearsed = measured;
  for (auto& [key, facts] : rehearsed.environments) facts["gpu"] = "stand-in";
  for (const auto& format : report_formats) {
    EXPECT_THAT(render(measured, format), Not(HasSubstr("stand-in"))) << format;
    EXPECT_THAT(render(rehearsed, format), HasSubstr("stand-in")) << format;
  }
  EXPECT_THAT(render(rehearsed, "costs"), HasSubstr("| reported, stand-in |")) << "a row may be copied alone";
  EXPECT_THAT(citation(rehearsed), AllOf(testing::StartsWith("A rehearsal, not a measurement of a GPU"),
                                         HasSubstr("MEMSLOPE_STAND_IN=1 ./memslope run")));
  EXPECT_THAT(render(compare(rehearsed, rehearsed), "md"), HasSubstr("A rehearsal"));
}

TEST(Report, FiguresComeFromTheRecord) {
  Record record = sample();
  EXPECT_THAT(render(record, "findings"), HasSubstr("tensors +20 KiB/step"));
  record.cells.front().series["tensors"].slope = Interval{7168, 7168, 7168};
  EXPECT_THAT(render(record, "findings"), HasSubstr("glibc 2.36 (tensors +7 KiB/step)"));
}

TEST(Report, TimeIsARatioToGlibcAndOnlyForCellsThatRanAlone) {
  Record record = sample();
  for (Cell& cell : record.cells)
    cell.timing = Timing{cell.allocator == "glibc" ? 0.002 : 0.003, 0.004, true};
  EXPECT_THAT(render(record, "costs"), HasSubstr("| 3 ms | 4 ms | 1.50× (one run) |"));
  for (Cell& cell : record.cells) cell.timing = Timing{1, 1, false};
  EXPECT_THAT(render(record, "costs"), Not(HasSubstr("time")));
}

TEST(Report, SetUpsAreNumberedOnlyWhereOneCaseHasSeveral) {
  Record record = sample();
  Cell other = record.cells.front();
  Facts facts = record.environment_of(other);
  facts["commit"] = "later";
  other.environment = record.add_environment(facts);
  record.cells.push_back(other);
  EXPECT_THAT(render(record, "headline"), HasSubstr("set-up 2"));
  record.cases.push_back(record.cases.front());
  record.cases.back().id = record.cells.back().case_id = "another";
  record.cells.back().id = "another/reported/cpu/glibc";
  EXPECT_THAT(render(record, "headline"), AllOf(HasSubstr("another"), Not(HasSubstr("set-up"))));
}

TEST(Report, SaysThatCudaCellsDidNotRun) {
  EXPECT_THAT(render(sample(), "md"), HasSubstr("CUDA cells, not run on a GPU"));
}

TEST(Report, EveryCsvRowHasEveryColumn) {
  Record record = sample();
  for (Cell& cell : record.cells) cell.reason = "";
  const std::string csv = render(record, "csv");
  for (const auto line : split(trim(csv), '\n')) EXPECT_EQ(std::ranges::count(line, ','), 26) << line;
}

TEST(Report, MarkdownFoldsNewAndMissingCellsAwayFromTheChanges) {
  const Difference difference{.cells = {{"worse", Change::regressed, "by much"}, {"gone", Change::missing}}};
  EXPECT_THAT(render(difference, "md"),
              testing::ContainsRegex("1 regressed, 1 missing.*worse.*<details>.*gone.*</details>"));
  EXPECT_THAT(render(difference, "text"), AllOf(HasSubstr("worse"), HasSubstr("gone")));
}

TEST(Cite, HasWhatAMaintainerNeeds) {
  const Record record = sample();
  EXPECT_THAT(
      citation(only_case(record, "rnn_hidden_state")),
      AllOf(HasSubstr("reproduces under glibc 2.36"), HasSubstr("| variant |"), HasSubstr(id_of(record)),
            HasSubstr("./memslope run rnn_hidden_state --variant reported,detach --device cpu --allocator "
                      "glibc,jemalloc"),
            HasSubstr("<details><summary>Environment"), HasSubstr("```python"), Not(HasSubstr("<svg"))));
}

TEST(Cite, StaysUnderGitHubsLimit) {
  EXPECT_LT(citation(read_record(source_file("results/quick"))).size(), github_comment_limit);
  Record record = sample();
  record.cases.front().title = std::string(100'000, 'x');
  EXPECT_THAT(citation(record),
              AllOf(testing::SizeIs(testing::Lt(github_comment_limit)), HasSubstr("./memslope run")));
}

}  // namespace
}  // namespace memslope
