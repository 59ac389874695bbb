#include "helpers/relay/step_lines.h"

#include <gmock/gmock.h>

namespace memslope::relay {
namespace {

using testing::FieldsAre;

// The same whether it comes at once or letter by letter.
StepLines::Count count_in(std::string_view output, const std::string& pattern) {
  StepLines slowly(compile(pattern));
  StepLines::Count total;
  for (const char letter : output) {
    const auto [steps, redraws] = slowly.take({&letter, 1});
    total = {total.steps + steps, total.redraws + redraws};
  }
  EXPECT_THAT(StepLines(compile(pattern)).take(output), FieldsAre(total.steps, total.redraws));
  return total;
}

TEST(StepLines, EachMatchingLineIsAStep) {
  EXPECT_THAT(count_in("loss 1\nother\nloss 2\r\nloss 2\r\n\xff loss\n", "loss"), FieldsAre(4, 0));
  EXPECT_THAT(count_in(std::string(5000, '.') + "step 1\n", R"(step \d$)"), FieldsAre(1, 0));
}

TEST(StepLines, ARedrawIsAStepOnlyWhereTheMatchHasChanged) {
  const std::string bar = "\rEpoch 0: 1%\rEpoch 0: 60%\rEpoch 0: 100%\n\rEpoch 1: 1%\rEpoch 1: 100%\n";
  EXPECT_THAT(count_in(bar, R"(Epoch \d+)"), FieldsAre(2, 3));
  EXPECT_THAT(count_in("\rstep 1\rstep 2\rstep 3\n", R"(step \d+)"), FieldsAre(3, 0));
}

TEST(StepLines, NestedBarsAndLinesAboveABarAreToldApart) {
  EXPECT_THAT(count_in("\rEpoch 0\n\rValid\x1b[A\rEpoch 0\n\rValid\x1b[1A\rEpoch 0\n", R"(Epoch \d)"),
              FieldsAre(1, 2));
  EXPECT_THAT(count_in("\r10%\r   \rloss 5\n\r20%\r   \rloss 4\n", "loss"), FieldsAre(2, 0));
}

TEST(Pattern, TakesWhatPythonAndECMAScriptHave) {
  EXPECT_EQ(compile(R"((?i)STEP (?P<number>\d+)\>)")("<step 41>"), "step 41>");
  EXPECT_EQ(compile(R"(^(?!val).*step \d)")("train step 4 "), "train step 4");
  EXPECT_EQ(compile(R"(^(?!val).*step \d)")("val step 4"), std::nullopt);
  EXPECT_EQ(compile(R"((\d+)/\1)")("3/40 40/40"), "40/40");
  EXPECT_EQ(compile(R"(\u0041\\u0041)")(R"(A\u0041)"), R"(A\u0041)");
  EXPECT_THROW(compile("("), std::invalid_argument);
}

TEST(Pattern, OneThatWouldTakeTooLongThrows) {
  const std::string line = "step " + std::string(3000, 'a');
  EXPECT_EQ(compile(".*step.*loss.*")(line), std::nullopt);
  EXPECT_THROW(compile(R"((.*.*)*\d)")(line), std::runtime_error);
}

}  // namespace
}  // namespace memslope::relay
