#include "report/report.h"

#include <gmock/gmock.h>

#include "base/names.h"
#include "history/compare.h"
#include "record/json.h"
#include "record/merge.h"
#include "report/evidence.h"
#include "report/pages.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Record sample() { return read_record(source_file("harness/record/testdata/format-1.json")); }

std::string citation(const Record& record) {
  return cite(record, source_file("cases"), "https://example.org/memslope");
}

TEST(Report, UsersTextStaysText) {
  Record record = sample();
  const std::string hostile = "=1+1|<script>x</script> [a](b) @someone \x1B[2J";
  record.cases.front().title = record.cases.front().source = hostile;
  Result& cell = record.cells.front();
  std::get<CorpusCell>(cell.subject).allocator = cell.prose.reason = hostile;
  cell.judged.status = Status::fail;
  cell.observed.output = "```\n# heading";
  EXPECT_THAT(render(record, Format::html),
              AllOf(Not(HasSubstr("<script")), HasSubstr("&lt;script&gt;"), Not(HasSubstr("href=\"="))));
  EXPECT_THAT(render(record, Format::md),
              AllOf(HasSubstr("=1+1\\|&lt;script&gt;x&lt;/script&gt; \\[a\\](b) @<!---->someone"),
                    HasSubstr("````\n```\n# heading\n````")));
  EXPECT_THAT(render(record, Format::csv), AllOf(HasSubstr(",'=1+1"), Not(HasSubstr(",=1+1"))));
  EXPECT_THAT(render(record, Format::text), Not(HasSubstr("\x1B")));
}

TEST(Report, EveryFormatSaysWhatWasRehearsed) {
  const Record measured = sample();
  Record rehearsed = measured;
  for (auto& [key, facts] : rehearsed.environments) facts["gpu"] = "stand-in";
  for (const Format format : every<Format>()) {
    EXPECT_THAT(render(measured, format), Not(HasSubstr("stand-in"))) << name_of(format);
    EXPECT_THAT(render(rehearsed, format), HasSubstr("stand-in")) << name_of(format);
  }
  EXPECT_THAT(render(rehearsed, Format::costs), HasSubstr("| reported, stand-in |"))
      << "a row may be copied alone";
  EXPECT_THAT(citation(rehearsed), AllOf(testing::StartsWith("A rehearsal, not a measurement of a GPU"),
                                         HasSubstr("MEMSLOPE_STAND_IN=1 ./memslope run")));
  EXPECT_THAT(render(compare(rehearsed, rehearsed), Format::md), HasSubstr("A rehearsal"));
}

TEST(Report, FiguresComeFromTheRecord) {
  Record record = sample();
  EXPECT_THAT(render(record, Format::findings), HasSubstr("tensors +20 KiB/step"));
  record.cells.front().observed.series[Layer::tensors].slope = Interval{7168, 7168, 7168};
  EXPECT_THAT(render(record, Format::findings), HasSubstr("glibc 2.36 (tensors +7 KiB/step)"));
}

TEST(Report, TimeIsARatioToGlibcAndOnlyForCellsThatRanAlone) {
  Record record = sample();
  for (Result& cell : record.cells)
    cell.observed.timing = Timing{cell.allocator() == "glibc" ? 0.002 : 0.003, 0.004, true};
  EXPECT_THAT(render(record, Format::costs), HasSubstr("| 3 | 4 | 1.50× (one run) |"));
  for (Result& cell : record.cells) cell.observed.timing = Timing{1, 1, false};
  EXPECT_THAT(render(record, Format::costs), Not(HasSubstr("time")));
}

TEST(Report, SetUpsAreNumberedOnlyWhereOneCaseHasSeveral) {
  Record record = sample();
  Result other = record.cells.front();
  Facts facts = record.environment_of(other);
  facts["commit"] = "later";
  other.environment = record.add_environment(facts);
  record.cells.push_back(other);
  EXPECT_THAT(render(record, Format::headline), HasSubstr("set-up 2"));
  record.cases.push_back(record.cases.front());
  record.cases.back().id = std::get<CorpusCell>(record.cells.back().subject).case_id = "another";
  record.cells.back().id = "another/reported/cpu/glibc";
  EXPECT_THAT(render(record, Format::headline), AllOf(HasSubstr("another"), Not(HasSubstr("set-up"))));
}

TEST(Report, SaysThatCudaCellsDidNotRun) {
  EXPECT_THAT(render(sample(), Format::md), HasSubstr("CUDA cells, not run on a GPU"));
}

TEST(Report, EveryCsvRowHasEveryColumn) {
  Record record = sample();
  for (Result& cell : record.cells) cell.prose.reason = "";
  const std::string csv = render(record, Format::csv);
  for (const auto line : split(trim(csv), '\n')) EXPECT_EQ(std::ranges::count(line, ','), 28) << line;
}

TEST(Report, MarkdownFoldsNewAndMissingCellsAwayFromTheChanges) {
  const Difference difference{.cells = {{"worse", Change::regressed}, {"gone", Change::missing}}};
  EXPECT_THAT(render(difference, Format::md),
              testing::ContainsRegex("1 regressed, 1 missing.*worse.*<details>.*gone.*</details>"));
  EXPECT_THAT(render(difference, Format::text), AllOf(HasSubstr("worse"), HasSubstr("gone")));
}

TEST(Cite, HasWhatAMaintainerNeeds) {
  const Record record = sample();
  EXPECT_THAT(
      citation(only_case(record, "rnn_hidden_state")),
      AllOf(HasSubstr("Under glibc 2.36 and jemalloc, the verdict is: reproduces."),
            HasSubstr("(https://example.org/memslope)"), HasSubstr("| variant |"), HasSubstr(record.id),
            HasSubstr("./memslope run rnn_hidden_state --variant reported,detach --device cpu --allocator "
                      "glibc,jemalloc"),
            HasSubstr("<details><summary>Environment"), HasSubstr("```python"), Not(HasSubstr("<svg"))));
}

// What a reader sees before opening anything.
std::string unfolded(std::string text) {
  for (auto at = text.find("<details>"); at != std::string::npos; at = text.find("<details>"))
    text.erase(at, text.find("</details>", at) + std::string_view("</details>").size() - at);
  return text;
}

TEST(Cite, EveryPublishedCaseReadsInAMinute) {
  for (const char* folder : {"quick", "pip", "cuda", "versions", "full", "soak"}) {
    const Record record = read_record(source_file("results") / folder);
    for (const auto& [id, tallies] : by_case(record)) {
      const std::string text = unfolded(citation(only_case(record, id)));
      EXPECT_THAT(text, AllOf(testing::SizeIs(testing::Lt(one_minute_read)), HasSubstr("| variant |"),
                              HasSubstr("./memslope run " + id)));
    }
  }
}

TEST(Cite, OpensWithTheConclusionAndTheFix) {
  EXPECT_THAT(unfolded(citation(only_case(read_record(source_file("results/quick")), "loss_accumulation"))),
              testing::ContainsRegex(
                  "it is a leak.*Fix: Add loss.item\\(\\) \\(peak .* instead of .*\\| variant \\|"));
}

TEST(Cite, ExplainsNothingThatTheRecordContradicts) {
  Record record = only_case(read_record(source_file("results/quick")), "loss_accumulation");
  for (Result& result : record.cells) {
    if (is_reproduction(*result.judged.verdict))
      result.judged = {
          .status = Status::fail, .verdict = Verdict::no_longer_reproduces, .checks = result.judged.checks};
  }
  EXPECT_THAT(unfolded(citation(record)), AllOf(HasSubstr("it no longer reproduces"),
                                                Not(HasSubstr("autograd graph")), Not(HasSubstr("Fix"))));
}

TEST(Report, NoPublishedFigureDeniesItsVerdict) {
  for (const char* folder : {"quick", "pip", "cuda", "versions", "full", "soak"}) {
    const Record record = read_record(source_file("results") / folder);
    for (const Result& result : record.cells) {
      const std::string evidence = evidence_of(result);
      if (result.judged.verdict == Verdict::not_judged) {
        EXPECT_THAT(evidence, testing::EndsWith("(not asserted)")) << result.id;
      } else if (result.judged.shows_symptom == true) {
        EXPECT_THAT(evidence, AllOf(testing::ContainsRegex("\\+|peak"),
                                    Not(testing::ContainsRegex("flat|levels off|inconclusive"))))
            << result.id;
      } else if (result.judged.shows_symptom == false) {
        for (const Check& check : deciding_checks(result)) {
          if (check.figure == Figure::peak && check.value >= check.bound.min) {
            EXPECT_THAT(evidence, Not(HasSubstr("peak"))) << result.id;
          }
        }
        EXPECT_THAT(evidence,
                    testing::AnyOf(testing::StartsWith("short of the symptom: "), Not(HasSubstr("+"))))
            << result.id;
      }
    }
  }
}

TEST(Report, APlotShowsTheChangeSinceTheStartAndTheJudgedWindow) {
  // The footprint starts near 60 MiB, and gains 7.
  EXPECT_THAT(render(sample(), Format::svg),
              AllOf(HasSubstr(">judged<"), HasSubstr("change since start (MiB)"), HasSubstr("M58 224 ")));
}

TEST(Cite, TakesAMergeOfCasesAndWatchedRuns) {
  const Record both =
      merge({sample(), read_record(source_file("harness/record/testdata/format-1-watch.json"))});
  EXPECT_THAT(citation(both), HasSubstr("./memslope run rnn_hidden_state"));
  for (const Format format : every<Format>()) EXPECT_FALSE(render(both, format).empty());
}

TEST(Cite, StaysUnderGitHubsLimit) {
  EXPECT_LT(citation(read_record(source_file("results/quick"))).size(), github_comment_limit);
  Record record = sample();
  record.cases.front().title = std::string(100'000, 'x');
  EXPECT_THAT(citation(record),
              AllOf(testing::SizeIs(testing::Lt(github_comment_limit)), HasSubstr("./memslope run")));
}

TEST(Report, TheTableOfVersionsSaysWhereASymptomComesAndGoes) {
  const auto range_for = [](const std::string& pattern) {
    Record record = sample();
    const Result cell = std::exchange(record.cells, {}).front();
    for (std::size_t index = pattern.size(); index-- > 0;) {
      Result& run = record.cells.emplace_back(cell);
      run.environment = record.add_environment({{"libtorch", "2." + std::to_string(8 + index)}});
      if (pattern[index] != '?') run.judged.shows_symptom = pattern[index] == 'x';
    }
    return std::string(trim(split(split(render(record, Format::versions), '\n').at(2), '|').at(2)));
  };
  EXPECT_EQ(range_for("xxxx"), "2.8 to 2.11");
  EXPECT_EQ(range_for("xx.."), "2.8 to 2.9; gone by 2.10");
  EXPECT_EQ(range_for("..xx"), "new: 2.10 to 2.11");
  EXPECT_EQ(range_for("x..x"), "2.8; gone by 2.9; back in 2.11");
  EXPECT_EQ(range_for("x?.."), "2.8; gone by 2.10");
  EXPECT_EQ(range_for("...."), "none of these");
}

TEST(Report, ARowSaysThatItsVariantOverrodeAChosenVariable) {
  Record record = sample();
  for (auto& [key, facts] : record.environments) facts["env CONF"] = "mine";
  record.cells.front().observed.variables["CONF"] = "mine";
  EXPECT_THAT(render(record, Format::costs), HasSubstr("| reported, CONF=mine |"));
  record.cells.front().observed.variables["CONF"] = "the variant's";
  EXPECT_THAT(render(record, Format::costs),
              HasSubstr("| reported, CONF=mine (overridden by the variant) |"));
}

Record published(const char* folder, const std::string& case_ids) {
  return only_case(read_record(source_file("results") / folder), case_ids);
}

TEST(Cite, ShowsEveryVersionThatItsCommandsRepeat) {
  const Record record = published("libtorch", "sparse_csr_result");
  const std::string text = unfolded(citation(record));
  EXPECT_THAT(text, AllOf(HasSubstr("On 2.14.1 (conda):"), HasSubstr("| reported | reproduces: leak |"),
                          HasSubstr("| 2.5.1 | 2.8.0 | 2.10.0 | 2.13.0 | 2.14.1 |"),
                          HasSubstr("SparseBlasImpl.cpp")));
  for (const char* version : {"2.5.1", "2.8.0", "2.10.0", "2.13.0"})
    EXPECT_THAT(text, HasSubstr("MEMSLOPE_ENV=libtorch-" + std::string(version) + " ./memslope run"));
}

TEST(Cite, SaysWhereTheTorchCameFrom) {
  EXPECT_THAT(unfolded(citation(published("pip", "running_mean"))),
              AllOf(testing::ContainsRegex("libtorch [0-9.]+ \\(pip\\)"), HasSubstr("MEMSLOPE_ENV=pip-")));
  EXPECT_THAT(unfolded(citation(published("quick", "running_mean"))), HasSubstr("libtorch 2.14.1 (conda)"));
}

TEST(Report, OneVersionFromTwoSourcesIsTwoColumns) {
  Record record = sample();
  Result other = record.cells.front();
  Facts facts = record.environment_of(other);
  facts["libtorch_source"] = "pip";
  other.environment = record.add_environment(facts);
  record.cells.push_back(other);
  EXPECT_THAT(render(record, Format::versions), HasSubstr("| 2.14.1 (conda) | 2.14.1 (pip) |"));
}

TEST(Report, AllocatorsShareAColumnOnlyWhereTheyAgree) {
  EXPECT_THAT(render(published("quick", "rnn_hidden_state"), Format::headline),
              AllOf(HasSubstr("| glibc 2.36, jemalloc, mimalloc, tcmalloc |"),
                    HasSubstr("| tensors (KiB/step) | ▲ 20 |")));
  EXPECT_THAT(render(published("quick", "rnn_hidden_state,small_keeps_big_holes"), Format::headline),
              AllOf(HasSubstr("| glibc 2.36 | jemalloc, mimalloc, tcmalloc |"),
                    HasSubstr("| allocator (MiB/step) | ▲ 2 | ○ flat |")));
}

TEST(Report, AFigureNeverPassesTheBoundOfASymptomThatIsAbsent) {
  // At full size other allocators hold as much as glibc, but do not climb.
  EXPECT_THAT(render(published("full", "unet_variable_size"), Format::headline),
              HasSubstr("| allocator (MiB/step) |"));
  EXPECT_THAT(render(published("quick", "unet_variable_size"), Format::headline),
              HasSubstr("| allocator peak (MiB) |"));
}

TEST(Report, ABugThatPyTorchMendedSaysByWhichVersion) {
  const Record record = published("pip", "checkpoint_early_stop");
  EXPECT_THAT(render(record, Format::headline), HasSubstr("| checkpoint_early_stop | fixed by 2.10 |"));
  EXPECT_THAT(unfolded(citation(record)),
              AllOf(HasSubstr("fixed by 2.10"), Not(HasSubstr("does not reproduce"))));
  EXPECT_THAT(render(published("libtorch", "checkpoint_early_stop"), Format::versions),
              HasSubstr("| 2.5.1 to 2.8.0; fixed by 2.10 |"));
  EXPECT_THAT(render(published("pip", "unet_variable_size"), Format::md), Not(HasSubstr("fixed by")));
}

TEST(Report, ASlopeIsPerEpochWhereAStepIsOne) {
  EXPECT_THAT(render(published("pip", "image_loader_workers"), Format::headline),
              AllOf(HasSubstr("footprint (KiB/epoch)"), HasSubstr("only persistent workers"),
                    Not(HasSubstr("/step"))));
}

}  // namespace
}  // namespace memslope
