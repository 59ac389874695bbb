// `memslope run` as a user meets it, on small workloads that behave and misbehave.
#include <gmock/gmock.h>

#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

class RunCommand : public testing::Test {
 protected:
  void SetUp() override { sandbox.add_case("good", "echo >>runs; exec \"$planted\""); }

  [[nodiscard]] Outcome run(const std::string& more = "") const { return sandbox.shell(command + more); }

  [[nodiscard]] Result cell_of(const std::string& id, const std::string& folder = "out") const {
    const Record record = read_record(sandbox.path() / folder);
    const auto cell =
        std::ranges::find(record.cells, id, [](const Result& result) { return result.cell()->case_id; });
    return cell == record.cells.end() ? Result{.prose = {.reason = "no such cell"}} : *cell;
  }

  // The workload notes the processes that it starts in the file `pids`.
  void expect_tree_gone() const {
    EXPECT_EQ(sandbox
                  .shell("test -s pids && for pid in $(cat pids); do timeout 20 tail -f --pid=$pid -s 0.05 "
                         "/dev/null || exit; done")
                  .status,
              0);
  }

  Sandbox sandbox;
  std::string command = "\"$memslope\" run --device cpu --allocator glibc --jobs 1 --out out ";
  std::string stray_child = "setsid sleep 300 & echo $! $$ >>pids; ";
};

TEST_F(RunCommand, UnknownNamesGetTheValidOnes) {
  const Facts valid = {{"nope", "good"},
                       {"--variant nope", "reported"},
                       {"--allocator nope", "jemalloc"},
                       {"--device nope", "cuda"},
                       {"--profile nope", "quick"},
                       {"--shard 3/2", "K/N"},
                       {"--max-memory lots", "1.5GiB"},
                       {"--env X", "NAME=VALUE"}};
  for (const auto& [words, hint] : valid)
    EXPECT_THAT(run(words), testing::FieldsAre(2, "", HasSubstr(hint))) << words;
}

TEST_F(RunCommand, WritesTheRecordAndReportsAndProvesTheAllocator) {
  EXPECT_EQ(run().status, 0);
  EXPECT_EQ(cell_of("good").observed.loaded.value_or(LoadedAllocator()).library, "libc.so.6");
  EXPECT_THAT(read_record(sandbox.path() / "out").started, testing::MatchesRegex("20..-..-..T..:..:..Z"));
  EXPECT_TRUE(exists(sandbox.path() / "out/report.md") && exists(sandbox.path() / "out/report.html"));
  EXPECT_EQ(run().status, 0);
  EXPECT_EQ(sandbox.memslope({"compare", "out/results.previous.json", "out"}).status, 0);
}

TEST_F(RunCommand, ListFindsCasesByWordOrSaysThatNoneMatches) {
  sandbox.add_case("other", "true");
  EXPECT_THAT(sandbox.memslope({"list", "Good"}),
              testing::FieldsAre(0, AllOf(HasSubstr("good: "), testing::Not(HasSubstr("other"))), ""));
  EXPECT_THAT(sandbox.memslope({"list", "--json", "nothing"}),
              testing::FieldsAre(3, "[]\n", HasSubstr("no case matches 'nothing'")));
}

TEST_F(RunCommand, TheCallersTunablesDoNotReachACell) {
  sandbox.add_case("strict", "test -z \"$MALLOC_ARENA_MAX\" && test $WANTED = 1 && exec \"$planted\"");
  EXPECT_EQ(sandbox.shell("MALLOC_ARENA_MAX=1 " + command + "--env WANTED=1").status, 0);
}

TEST_F(RunCommand, ARemovedFaultNoLongerReproduces) {
  const std::string rows = "{ series = 'heap', trend = 'growing' }";
  sandbox.add_case("leak", "exec \"$planted\" heap leak", rows);
  EXPECT_EQ(run("&& mv out old").status, 0);
  sandbox.add_case("leak", "exec \"$planted\" heap clean", rows);
  EXPECT_THAT(run(), testing::FieldsAre(1,
                                        AllOf(HasSubstr("heap: expected growing; measured flat"),
                                              HasSubstr("./memslope run leak")),
                                        testing::_));
  EXPECT_THAT(sandbox.memslope({"compare", "old", "out"}),
              testing::FieldsAre(1, HasSubstr("1 no longer reproduces, 1 unchanged"), ""));
}

TEST_F(RunCommand, MisbehavingWorkloadsBecomeErrorsAndTheRestRun) {
  sandbox.add_case("crashes", stray_child + "\"$planted\"; echo last words; kill -SEGV $$");
  sandbox.add_case("killed", stray_child + "\"$planted\"; kill -KILL $$");
  sandbox.add_case("floods", stray_child + "\"$planted\"; yes");
  sandbox.add_case("swells", stray_child + "\"$planted\" mapped leak grandchild 4000");
  EXPECT_EQ(run("--max-memory 200MiB").status, 3);
  const Facts reasons = {
      {"crashes", "signal 11"}, {"killed", "signal 9"}, {"floods", "flooded"}, {"swells", "memory limit"}};
  for (const auto& [id, reason] : reasons) {
    EXPECT_EQ(cell_of(id).judged.status, Status::error) << id;
    EXPECT_THAT(cell_of(id).prose.reason, HasSubstr(reason));
    EXPECT_GT(cell_of(id).observed.length, 50) << "the samples so far are kept for " << id;
  }
  EXPECT_THAT(cell_of("crashes").observed.output, HasSubstr("last words"));
  EXPECT_EQ(cell_of("good").judged.status, Status::pass);
  expect_tree_gone();
}

TEST_F(RunCommand, AHungWorkloadEndsAtTheTimeLimit) {
  sandbox.add_case("hangs", stray_child + "\"$planted\"; trap '' TERM; sleep 300");
  EXPECT_EQ(run("hangs --timeout 5").status, 3);
  EXPECT_THAT(cell_of("hangs").prose.reason, HasSubstr("time limit"));
  EXPECT_GT(cell_of("hangs").observed.length, 0) << "the samples so far are kept";
  expect_tree_gone();
}

TEST_F(RunCommand, ChildrenLeftBehindAreKilled) {
  sandbox.add_case("litters", stray_child + "exec \"$planted\"");
  EXPECT_EQ(run("litters").status, 0);
  expect_tree_gone();
}

TEST_F(RunCommand, ALibraryThatDoesNotReplaceMallocGivesNoFigures) {
  for (const Path& library : {test_program("libstand_in_c10.so"), sandbox.path() / "script.sh"}) {
    EXPECT_EQ(sandbox.memslope({"run", "--device", "cpu", "--allocator", library, "--out", "out"}).status, 3);
    EXPECT_THAT(cell_of("good").prose.reason, HasSubstr("does not replace malloc"));
    EXPECT_THAT(cell_of("good").observed.series, IsEmpty());
  }
}

TEST_F(RunCommand, ALibtorchWithItsOwnAllocatorIsCalledBuiltin) {
  EXPECT_THAT(run("--env BUILTIN_ALLOCATOR=1").output, HasSubstr("builtin"));
}

TEST_F(RunCommand, CudaCellsSkipUnlessRequired) {
  EXPECT_THAT(sandbox.shell("MEMSLOPE_REQUIRE_CUDA= \"$memslope\" run --device cuda"),
              testing::FieldsAre(3, HasSubstr("not run on a GPU"), testing::_));
  EXPECT_EQ(sandbox.shell("MEMSLOPE_REQUIRE_CUDA=1 \"$memslope\" run --device cuda").status, 1);
}

TEST_F(RunCommand, ResumesAfterAnInterruptOrAKill) {
  sandbox.add_case("slow", "test -e hurry && exec \"$planted\"; " + stray_child + "touch started; sleep 300");
  for (const std::string signal : {"INT", "KILL"}) {
    const Outcome stopped =
        sandbox.shell("rm -rf out runs hurry started; " + command +
                      "& until test -e started; do sleep 0.05; done; kill -" + signal + " $!; wait $!");
    EXPECT_EQ(stopped.status, signal == "INT" ? 3 : 137);
    expect_tree_gone();
    EXPECT_THAT(sandbox.memslope({"report", "out"}).output, HasSubstr("unfinished"));
    sandbox.write("hurry", "");
    EXPECT_EQ(run("--resume").status, 0);
    EXPECT_EQ(cell_of("slow").judged.status, Status::pass);
    EXPECT_EQ(try_read(sandbox.path() / "runs"), "\n") << "the finished cell ran once";
  }
}

TEST_F(RunCommand, ResumeRefusesAChangedBuildOrEnvironment) {
  EXPECT_EQ(run().status, 0);
  EXPECT_THAT(run("--resume --threads 2"),
              testing::FieldsAre(2, "", HasSubstr("threads was '1' and is '2'")));
  sandbox.add_case("good", "exec \"$planted\" new");
  EXPECT_THAT(run("--resume"),
              testing::FieldsAre(2, "", HasSubstr("build of good/reported/cpu/glibc has changed")));
  EXPECT_EQ(cell_of("good").judged.status, Status::pass);
}

TEST_F(RunCommand, AnUnwritableFolderIsRefusedBeforeAnyCell) {
  EXPECT_THAT(sandbox.memslope({"run", "--out", "script.sh/out"}),
              testing::FieldsAre(2, "", HasSubstr("cannot write results to script.sh/out")));
  EXPECT_FALSE(exists(sandbox.path() / "runs"));
}

TEST_F(RunCommand, AFullDiskIsAnErrorAndKeepsTheFinishedCells) {
  sandbox.add_case("hog", "ln -s /dev/full out/results.json.part; exec \"$planted\"");
  EXPECT_THAT(run(), testing::FieldsAre(3, testing::_, HasSubstr("No space left on device")));
  EXPECT_EQ(cell_of("good").judged.status, Status::pass);
}

TEST_F(RunCommand, TwoRunsDoNotDisturbEachOther) {
  sandbox.add_case("waits", "touch started; until test -e go; do sleep 0.05; done; exec \"$planted\"");
  const Outcome both =
      run("& until test -e started; do sleep 0.05; done; " + command +
          "good; echo second $?; "
          "\"$memslope\" run good --device cpu --allocator glibc; echo third $?; touch go; wait $!");
  EXPECT_THAT(both, testing::FieldsAre(0, AllOf(HasSubstr("second 2"), HasSubstr("third 0")),
                                       HasSubstr("another run is using it")));
}

TEST_F(RunCommand, MergedShardsHoldTheCellsOfAWholeRun) {
  sandbox.add_case("other", "exec \"$planted\"");
  const Outcome merged = sandbox.shell(R"(
    run() { "$memslope" run --allocator glibc --repeat 2 "$@" >/dev/null; }
    run --out whole; for k in 1 2 3; do run --shard $k/3 --out $k; done
    "$memslope" merge 1 3 --out some; echo "some $?"; "$memslope" merge 1 2 3 --out all)");
  EXPECT_THAT(merged, testing::FieldsAre(0, AllOf(HasSubstr("Missing shards: 2/3"), HasSubstr("some 3")),
                                         testing::_));
  const auto keys = [&](const char* folder) {
    Strings found;
    for (const Result& cell : read_record(sandbox.path() / folder).cells)
      found.push_back(cell.id + cell.environment + std::to_string(cell.repeat));
    return found;
  };
  EXPECT_THAT(keys("all"), AllOf(testing::SizeIs(8), testing::Eq(keys("whole"))));
}

}  // namespace
}  // namespace memslope
