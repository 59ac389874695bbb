// Shows on the published records that each verdict follows from its evidence, and that each assertion can
// fail.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "base/names.h"
#include "record/allocators.h"
#include "record/json.h"
#include "suite/judge.h"
#include "suite/manifest.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

// A series that a record has thinned to its ends, or to a few samples, with enough of them to fit again.
Points filled_in(const Series& series) {
  constexpr int count = 64;
  Points points;
  for (int index = 0; index < count; ++index) {
    const double x = std::lerp(series.samples.front().x, series.samples.back().x, index / (count - 1.0));
    const auto after =
        std::ranges::lower_bound(series.samples.begin() + 1, series.samples.end() - 1, x, {}, &Point::x);
    points.push_back({x, std::lerp(after[-1].y, after->y, (x - after[-1].x) / (after->x - after[-1].x))});
  }
  return points;
}

Series& series_in(Observation& observed, SeriesKey key) { return const_cast<Series&>(*observed.find(key)); }

// With one series replaced by a straight line, fitted afresh.
Observation with_line(Observation observed, SeriesKey key, double start, double slope) {
  Series& series = series_in(observed, key);
  Points points = filled_in(series);
  for (Point& point : points) point.y = start + slope * point.x;
  series = make_series(points, key.layer);
  return observed;
}

// The slope of the line whose figure has this value.
double slope_for(Figure figure, double value, double length) {
  if (figure == Figure::warmup) return value / (0.125 * length);
  return figure == Figure::peak || figure == Figure::rise ? value / length : value;
}

// One observation for each side of a check, in which its series alone is changed so as to be just past that
// side.
std::vector<Observation> mutants_for(const Check& check, const Observation& observed) {
  const SeriesKey key = *check.series;
  const auto line = [&](double value) {
    return with_line(observed, key, 0, slope_for(*check.figure, value, observed.length));
  };
  std::vector<Observation> mutants;
  if (check.figure == Figure::trend) {
    const double least_leak = std::max(3 * traits_of(key.layer).least_rise / observed.length, 1.0);
    mutants.push_back(line(has(check.trends, Trend::growing) ? 0 : least_leak));
  }
  if (check.bound.min) mutants.push_back(line(0.8 * *check.bound.min));
  if (check.bound.max) mutants.push_back(line(1.25 * *check.bound.max));
  return mutants;
}

// For each folder of results/.
class Published : public testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] const Variant& variant_of(const Result& result) const {
    const Case& each =
        *std::ranges::find(cases, result.cell()->case_id, [](const Case& one) { return one.note.id; });
    const auto variant = std::ranges::find(each.variants, result.cell()->variant,
                                           [](const Variant& one) { return one.note.name; });
    if (variant == each.variants.end()) throw std::runtime_error("no manifest has " + result.id);
    return *variant;
  }

  [[nodiscard]] Setting setting_of(const Result& result) const {
    return setting_for(*result.cell(), result.observed.loaded, record.environment_of(result));
  }

  [[nodiscard]] Judgement judged_with(const Result& result, const Observation& observed) const {
    return judge(variant_of(result), setting_of(result), observed);
  }

  // Those with figures; a cell that needed a GPU has none.
  [[nodiscard]] std::vector<Result> measured(bool all_repeats) const {
    std::vector<Result> results = record.cells;
    std::erase_if(results, [&](const Result& result) {
      return result.observed.series.empty() || (!all_repeats && result.repeat > 0);
    });
    EXPECT_FALSE(results.empty());
    return results;
  }

  Record record = read_record(source_file("results") / GetParam());
  std::vector<Case> cases = load_cases();
};

INSTANTIATE_TEST_SUITE_P(Results, Published,
                         testing::Values("quick", "cuda", "bundle", "pip", "forum", "versions", "libtorch",
                                         "full", "soak"),
                         [](const auto& each) { return each.param; });

TEST(PublishedMatrix, HasEveryCellOfTheQuickProfile) {
  for (const auto& [folder, device] : {std::pair("results/quick", Device::cpu),
                                       {"results/pip", Device::cpu},
                                       {"results/cuda", Device::cuda}}) {
    const Record record = read_record(source_file(folder));
    for (const Case& each : load_cases()) {
      EXPECT_TRUE(each.variants.front().symptom && each.note.cause && !each.note.why.empty()) << each.note.id;
      for (const Variant& variant : each.variants) {
        for (const auto& allocator : variant.allocators.empty() ? default_allocators() : variant.allocators) {
          const std::string id = join({each.note.id, variant.note.name, name_of(device), allocator}, "/");
          EXPECT_EQ(std::ranges::count(record.cells, id, &Result::id) > 0,
                    variant.expectations.contains(device))
              << id;
        }
      }
    }
  }
}

TEST_P(Published, TodaysManifestsGiveThePublishedVerdicts) {
  for (const Result& result : measured(true)) {
    const Judgement judged = judged_with(result, result.observed);
    EXPECT_EQ(judged.verdict, result.judged.verdict) << result.id;
    EXPECT_TRUE(judged.status == Status::pass || judged.verdict == Verdict::not_judged) << result.id;
  }
}

TEST_P(Published, EveryFaultsSymptomIsAbsentFromATwinUnderTheSameAllocator) {
  const std::vector<Result> results = measured(true);
  for (const Result& fault : results) {
    if (!variant_of(fault).is_faulty() || !variant_of(fault).symptom) continue;
    std::map<std::string, bool> lacks_symptom;  // in every repeat, by the fault's own bound
    for (const Result& twin : results) {
      CorpusCell cell = *twin.cell();
      cell.variant = fault.cell()->variant;
      if (cell != *fault.cell() || twin.environment != fault.environment || variant_of(twin).is_faulty())
        continue;
      bool& lacks = lacks_symptom.try_emplace(twin.cell()->variant, true).first->second;
      lacks = lacks && judged_with(fault, twin.observed).shows_symptom == false;
    }
    EXPECT_TRUE(std::ranges::any_of(lacks_symptom, [](const auto& twin) { return twin.second; })) << fault.id;
  }
}

TEST(PublishedMatrix, EverySymptomIsSeenToShowUnlessItNeedsAGpu) {
  Record record;
  for (const char* folder : {"results/quick", "results/libtorch", "results/cuda", "results/bundle"})
    record.absorb(read_record(source_file(folder)));
  for (const Case& each : load_cases()) {
    const bool runs_on_cpu = each.variants.front().expectations.contains(Device::cpu);
    EXPECT_TRUE(std::ranges::any_of(record.cells, [&](const Result& result) {
      if (result.cell()->case_id != each.note.id || (runs_on_cpu && result.cell()->device != Device::cpu))
        return false;
      const auto& checks = result.judged.checks;
      return (result.judged.shows_symptom == true && result.judged.status == Status::pass) ||
             (!checks.empty() && checks.front().gap == Check::Gap::needs_gpu);
    })) << each.note.id;
  }
}

TEST(PublishedMatrix, SomeCasesGrowOnOneVersionAndNotOnAnother) {
  std::map<std::string, std::set<bool>> outcomes;
  for (const Result& result : read_record(source_file("results/libtorch")).cells) {
    if (result.cell()->variant == reported_variant && result.judged.shows_symptom)
      outcomes[result.id].insert(result.judged.verdict == Verdict::leak);
  }
  EXPECT_GE(std::ranges::count_if(outcomes, [](const auto& cell) { return cell.second.size() == 2; }), 10);
}

TEST_P(Published, EachBoundFailsWhenItsSeriesAloneIsChanged) {
  for (const Result& result : measured(false)) {
    const std::vector<Check> checks = judged_with(result, result.observed).checks;
    for (std::size_t index = 0; index < checks.size(); ++index) {
      if (checks[index].gap || checks[index].symptom.value_or(Presence::shows) != Presence::shows) continue;
      for (const Observation& mutant : mutants_for(checks[index], result.observed)) {
        const Judgement judged = judged_with(result, mutant);
        EXPECT_EQ(judged.checks.at(index).status, Status::fail) << result.id << ", check " << index;
        EXPECT_EQ(judged.status, Status::fail) << result.id << ", check " << index;
      }
    }
  }
}

TEST_P(Published, ACellWithoutTheSymptomFailsWhenItsSeriesIsGivenIt) {
  for (const Result& result : measured(false)) {
    const std::vector<Check> checks = judged_with(result, result.observed).checks;
    if (checks.front().symptom != Presence::absent) continue;
    double slope = 0;
    for (const Check& check : checks) {
      if (check.symptom)
        slope = std::max(
            slope, 1.25 * slope_for(*check.figure, check.bound.min.value_or(0), result.observed.length));
    }
    const SeriesKey key = *checks.front().series;
    slope = std::max(slope, 3 * traits_of(key.layer).least_rise / result.observed.length);
    const Judgement judged = judged_with(result, with_line(result.observed, key, 0, slope));
    EXPECT_EQ(judged.checks.front().status, Status::fail) << result.id;
    EXPECT_EQ(judged.verdict, Verdict::unexpected) << result.id;
  }
}

// A bound far under what is measured would still hold when most of the symptom had gone. pip's versions span
// seven years, so there it is held against the version on which the symptom is weakest.
TEST_P(Published, ASymptomsBoundIsWithinAFactorOfFiveOfWhatIsMeasured) {
  Record others;
  if (GetParam() == "pip" || GetParam() == "forum") {
    for (const char* folder : {"results/forum", "results/quick"})
      others.absorb(read_record(source_file(folder)));
  }
  for (const Result& result : measured(true)) {
    for (const Check& check : result.judged.checks) {
      if (check.symptom != Presence::shows || !check.bound.min || !check.value) continue;
      double least = *check.value;
      for (const Result& other : others.cells) {
        if (other.id != result.id || other.judged.shows_symptom != true) continue;
        least = std::min(least,
                         std::ranges::find(other.judged.checks, check.figure, &Check::figure)->value.value());
      }
      EXPECT_LT(least, 5 * *check.bound.min) << result.id;
    }
  }
}

}  // namespace
}  // namespace memslope
