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

TEST(Leads, HaveTheRemediesThatWereMeasured) {
  const auto lead_with = [](const Record& measured) {
    return lead_to(resemblance_to("small_keeps_big_holes", Layer::allocator, load_cases(), measured).value());
  };
  EXPECT_THAT(lead_with(read_record(source_file("results/quick"))).remedies,
              Contains(HasSubstr("preload jemalloc (peak")));
  EXPECT_THAT(lead_with({}).remedies,
              testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(HasSubstr("(not measured)"))));
  EXPECT_FALSE(resemblance_to("no_such_case", Layer::heap, load_cases(), {}));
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
