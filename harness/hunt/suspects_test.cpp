#include "hunt/suspects.h"

#include <gmock/gmock.h>

#include "hunt/repro.h"
#include "record/json.h"
#include "record/merge.h"
#include "report/report.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using enum Suspect::Kind;

Screened gaining(const std::string& pair, Strings sites, std::size_t script_size = 100) {
  return {.pair = pair,
          .gains = {{Layer::heap, 1000}},
          .call_seconds = 1e-4,
          .script = std::string(script_size, '#'),
          .sites = std::move(sites)};
}

// A hunt in which each suspect has turned out to be of that kind.
Record hunted(const std::vector<Screened>& results, const Record& known = {},
              const std::string& version = "2.14.1", Suspect::Kind kind = leak) {
  Catalogue catalogue;
  ScreenedPairs screened;
  for (const Screened& each : results) {
    catalogue.pairs.push_back({.id = each.pair, .is_example = each.pair.starts_with("docs:")});
    screened[each.pair] = each;
  }
  Record record;
  const Facts environment = {{"libtorch", version}, {"gpu", "none"}};
  Hunt& hunt = record.hunts.emplace_back(tally_of(catalogue, screened));
  hunt.environment = record.add_environment(environment);
  hunt.suspects = suspects_in(catalogue, screened, known);
  for (Suspect& suspect : hunt.suspects) suspect.kind = kind;
  compare_with_known(hunt, environment, screened, known);
  return parse_record(to_json_text(record), "a hunt");
}

Strings groups_in(const Record& record) {
  Strings groups;
  for (const Suspect& suspect : record.hunts.at(0).suspects) groups.push_back(join(suspect.pairs, " "));
  return groups;
}

TEST(Suspects, PairsWithOneCauseAreOneAndTheSmallestStandsForThem) {
  EXPECT_THAT(groups_in(hunted({gaining("exp/hooks", {"exp_kernel", "pack"}, 300),
                                gaining("relu/hooks", {"pack"}, 200),
                                gaining("sin/hooks", {}, 400),
                                gaining("mm/hooks", {"mkl"}, 500),
                                gaining("add/csr", {"mkl"}, 600),
                                gaining("cos/threads", {}, 700),
                                {"tan/hooks"}})),
              ElementsAre("relu/hooks exp/hooks sin/hooks", "mm/hooks add/csr", "cos/threads"));
}

TEST(Suspects, NeitherOnePairNorOneSiteTiesTheLeaksOfTwoWays) {
  EXPECT_THAT(groups_in(hunted({gaining("relu/hooks", {"pack"}, 1), gaining("exp/hooks", {"pack"}, 2),
                                gaining("view/hooks", {"view", "base", "pack"}, 3),
                                gaining("view/dlpack", {"view", "base", "export"}, 4)})),
              ElementsAre("relu/hooks exp/hooks view/hooks", "view/dlpack"));
  EXPECT_THAT(groups_in(hunted({gaining("sin/compiled", {"new_class", "guards"}, 1),
                                gaining("sin/masked", {"new_class", "get_data"}, 2)})),
              ElementsAre("sin/compiled", "sin/masked"));
}

TEST(Suspects, ASubjectThatLeaksAsItIsLeaksOnceInAllWays) {
  EXPECT_THAT(
      groups_in(hunted({gaining("relu/vmap", {}, 1), gaining("relu/plain", {}), gaining("exp/plain", {}),
                        gaining("docs:a/plain", {}), gaining("docs:b/plain", {})})),
      ElementsAre("relu/plain relu/vmap", "exp/plain", "docs:a/plain", "docs:b/plain"));
}

TEST(Suspects, AKnownLeakKeepsItsIdAndOnlyAnotherIsNew) {
  const Record known = hunted({gaining("relu/hooks", {"pack"}), gaining("exp/hooks", {"pack"})});
  const Hunt hunt =
      hunted({gaining("exp/hooks", {"renamed"}), gaining("exp/plain", {"planted"})}, known).hunts.at(0);
  ASSERT_EQ(hunt.suspects.size(), 2);
  EXPECT_EQ(std::pair(hunt.suspects[0].id, hunt.suspects[0].is_new),
            std::pair(std::string("exp-plain"), true));
  EXPECT_EQ(std::pair(hunt.suspects[1].id, hunt.suspects[1].is_new),
            std::pair(std::string("relu-hooks"), false));
}

TEST(Suspects, ALeakIsGoneOnlyWhereItsPairWasMeasuredOnALaterVersion) {
  const Record known = hunted({gaining("relu/hooks", {"pack"})});
  const auto gone = [&](const Screened& now, const char* version, Suspect::Kind kind = leak) {
    return hunted({now}, known, version, kind).hunts.at(0).gone;
  };
  EXPECT_THAT(gone({"relu/hooks"}, "2.15.0"), ElementsAre("relu-hooks"));
  EXPECT_THAT(gone(gaining("relu/hooks", {}), "2.15.0", bounded), ElementsAre("relu-hooks"));
  EXPECT_THAT(gone(gaining("relu/hooks", {}), "2.15.0", unsettled), IsEmpty());
  EXPECT_THAT(gone({"relu/hooks"}, "2.5.1"), IsEmpty());
  EXPECT_THAT(gone({.pair = "relu/hooks", .raises = "removed"}, "2.15.0"), IsEmpty());
  EXPECT_THAT(gone({"exp/hooks"}, "2.15.0"), IsEmpty());
  EXPECT_THAT(gone({.pair = "relu/hooks", .mishap = "crashed"}, "2.15.0"), IsEmpty());
}

TEST(Suspects, ALeakThatWasMendedIsNewWhenItComesBack) {
  const Record known =
      merge({hunted({gaining("relu/hooks", {})}, {}, "2.5.1"), hunted({{"relu/hooks"}}, {}, "2.14.1")});
  const auto is_new = [&](const char* version) {
    return hunted({gaining("relu/hooks", {})}, known, version).hunts.at(0).suspects.at(0).is_new;
  };
  EXPECT_EQ(std::tuple(is_new("2.4.0"), is_new("2.8.0"), is_new("2.15.0")), std::tuple(false, false, true));
}

TEST(Suspects, ALeakOfTensorsDoesNotJoinACacheOfItsWay) {
  Screened tensors = gaining("exp/new_shape", {});
  tensors.gains = {{Layer::tensors, 1000}};
  EXPECT_THAT(groups_in(hunted({gaining("gelu/new_shape", {"dnnl"}), tensors})),
              ElementsAre("gelu/new_shape", "exp/new_shape"));
}

TEST(Suspects, AHuntThatMeasuredNothingHasNoAnswer) {
  EXPECT_EQ(exit_status_of(hunted({{.pair = "a/plain", .mishap = "crashed"}})), ExitStatus::no_answer);
  EXPECT_EQ(exit_status_of(hunted({{"a/plain"}})), ExitStatus::as_expected);
}

TEST(Suspects, ShardsThatFindOneCauseMergeIntoOneLeak) {
  const Record first = hunted({gaining("relu/hooks", {"pack"}), {"sin/hooks"}});
  const Record merged = merge({first, hunted({gaining("exp/hooks", {"pack"})}), first});
  EXPECT_EQ(merged.hunts.size(), 2);
  EXPECT_THAT(render(merged, Format::text), HasSubstr("1 leak, 1 new"));
  EXPECT_THAT(cite(only_case(merged, "relu-hooks"), {}, ""), HasSubstr("exp/hooks"));
  EXPECT_THROW(only_case(merged, "exp-hooks"), InputError);
  EXPECT_THROW(merge({first, Record()}), InputError);
}

TEST(Suspects, LeaksOfTwoVersionsAreOneOnlyIfTheyShareAPair) {
  const Record newer = hunted({gaining("relu/hooks", {"pack"}), gaining("exp/hooks", {"pack"})});
  const auto merged_with = [&](const char* pair) {
    return render(merge({newer, hunted({gaining(pair, {"pack"})}, {}, "2.5.1")}), Format::text);
  };
  EXPECT_THAT(merged_with("exp/hooks"), HasSubstr("1 leak,"));
  EXPECT_THAT(merged_with("exp/checkpoint"), HasSubstr("2 leaks,"));
}

TEST(Suspects, ABriefHuntKeepsItsLeaksAndCallsNoneNew) {
  Record record = hunted({gaining("relu/hooks", {"pack"})});
  make_brief(record);
  EXPECT_THAT(render(record, Format::text), HasSubstr("hunt: 1 leak\n"));
}

TEST(Suspects, PairsAndSubjectsThatCouldNotBeRunAreCounted) {
  const Hunt hunt = hunted({{"a/plain"},
                            {.pair = "a/csr", .raises = "no"},
                            {.pair = "b/csr", .raises = "no"},
                            {.pair = "b:error1/plain", .raises = "no"},
                            {.pair = "c/csr", .mishap = "crashed"}})
                        .hunts.at(0);
  EXPECT_EQ(std::pair(hunt.subjects, hunt.subjects_not_run), std::pair(4, 2));
  EXPECT_EQ(std::tuple(hunt.ways.at("csr").ran, hunt.ways.at("csr").raised, hunt.ways.at("csr").not_run),
            std::tuple(0, 2, 1));
  EXPECT_THAT(hunt.mishaps, ElementsAre(std::pair("c/csr", "crashed")));
}

TEST(Suspects, ALeakKeepsItsPaceForLongerThanACacheTakesToFill) {
  const auto kind_of = [](const Series& heap, double calls) {
    return kind_by({.gain = 1000}, {.length = calls, .series = {{Layer::heap, heap}}});
  };
  EXPECT_EQ(kind_of(line_series(1000), 4000), leak);
  EXPECT_EQ(kind_of(line_series(1000), 1000), unsettled);
  EXPECT_EQ(kind_of(line_series(100), 4000), bounded);
  EXPECT_EQ(kind_of(line_series(0), 4000), bounded);
  EXPECT_EQ(kind_of({}, 4000), unsettled);
}

}  // namespace
}  // namespace memslope
