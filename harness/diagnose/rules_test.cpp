// A rule that decides nothing is to be deleted, so each must have a witness.
#include <gmock/gmock.h>

#include "base/names.h"
#include "capture/file.h"
#include "diagnose/diagnose.h"
#include "diagnose/growth/fitted_log.h"
#include "testing/support/sandbox.h"
#include "testing/support/shapes.h"

namespace memslope {
namespace {

TEST(Rules, EachChangesTheVerdictOfACommittedCapture) {
  Strings idle = names_of(every<Rule>());
  std::erase(idle, name_of(Rule::regression));  // It is for logs, which have no capture.
  for (const char* group : {"peaks", "sealed_peaks", "scenarios", "shapes", "frameworks", "reports"}) {
    for (const auto& file :
         std::filesystem::directory_iterator(source_file("harness/testing/captures") / group)) {
      if (idle.empty()) return;
      for (const auto& deciding : deciding_rules(read_captures(file).runs.at(0)))
        std::erase(idle, name_of(deciding.first));
    }
  }
  EXPECT_THAT(idle, testing::IsEmpty());
}

TEST(Rules, RegressionChangesTheVerdictOfANoisyLog) {
  // The noise spans 10, and the whole log rises by 4.
  std::seed_seq seed{1};
  std::minstd_rand random(seed);
  const Points points =
      sampled(2000, [&](double x) { return x / 500 + static_cast<double>(random() % 1000) / 100; });
  EXPECT_EQ(fit_log({{.points = points}}).at(0).judged.trend, Trend::growing);
  EXPECT_EQ(fit_log({{.points = points}}, {Rule::regression}).at(0).judged.trend, Trend::flat);
}

TEST(Rules, EachIsInTheDocs) {
  const std::string page = read_input(source_file("docs/verdicts.md"), 1 << 20);
  for (const Rule rule : every<Rule>()) EXPECT_THAT(page, testing::HasSubstr("`" + name_of(rule) + "`"));
}

}  // namespace
}  // namespace memslope
