#include "suite/remedies.h"

#include <gmock/gmock.h>

#include "record/json.h"
#include "report/prose.h"
#include "suite/manifest.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Leads, ComeFromTheCauseAndRemediesFromMeasurement) {
  EXPECT_THAT(resemblances_to({{Layer::allocator, {2 * mebibyte}}}, load_cases(), {}), testing::IsEmpty());
  const std::vector<Finding> findings = {{Layer::allocator, {2 * mebibyte}, Cause::fragmentation}};
  const Lead lead =
      lead_to(resemblances_to(findings, load_cases(), read_record(source_file("results/quick"))).at(0));
  EXPECT_EQ(lead.case_id, "small_keeps_big_holes");
  EXPECT_THAT(lead.remedies, Contains(HasSubstr("preload jemalloc (peak")));
  EXPECT_THAT(lead_to(resemblances_to(findings, load_cases(), {}).at(0)).remedies,
              testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(HasSubstr("(not measured)"))));
}

TEST(Allocators, TheLowestPeakWinsAmongThoseThatDoNotGrow) {
  const auto run = [](const char* allocator, double slope, const std::vector<Layer>& growing) {
    return Result{.subject = WatchedRun{allocator},
                  .observed = {.exit_status = 0, .series = {{Layer::footprint, line_series(slope)}}},
                  .judged = {.growing_layers = growing}};
  };
  const auto named = [](const char* name) { return testing::Field(&Candidate::allocator, name); };
  EXPECT_THAT(
      ranked_complete_runs({run("a", 1, {Layer::allocator}), run("b", 3, {}), run("c", 2, {Layer::heap})}),
      ElementsAre(named("c"), named("b"), named("a")));
}

}  // namespace
}  // namespace memslope
