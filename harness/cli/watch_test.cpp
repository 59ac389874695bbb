// `memslope watch` and `fit` as a user meets them.
#include <gmock/gmock.h>

#include "launch/allocator.h"
#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::_;
using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

class Watch : public testing::Test {
 protected:
  [[nodiscard]] Outcome watch(const std::string& rest) const { return sandbox.shell(command + rest); }
  [[nodiscard]] Result cell() const { return read_record(sandbox.path() / "out").cells.at(0); }
  [[nodiscard]] double slope(Layer name) const {
    return cell().observed.series.at(name).slope.value_or(Interval()).value;
  }

  Sandbox sandbox;
  std::string command = "\"$memslope\" watch --out out ";
};

TEST_F(Watch, FollowsAShellWrapperAndNamesTheProcess) {
  EXPECT_THAT(watch(R"(-- sh -c '"$0" tensors leak grandchild; true' "$planted")"),
              FieldsAre(1, AllOf(HasSubstr("tensors +97.7 KiB/step"), HasSubstr("in planted (pid")), ""));
  EXPECT_THAT(sandbox.memslope({"cite", "out"}), FieldsAre(0, HasSubstr("| tensors | growing |"), ""));
  EXPECT_EQ(watch("-- \"$planted\" tensors clean").status, 0);
}

TEST_F(Watch, SamplesByOutputLineOrByTime) {
  EXPECT_THAT(watch("--step '^step' -- \"$planted\" mapped leak main 60 30"),
              FieldsAre(1, HasSubstr("step 58\nstep 59\n"), ""));
  EXPECT_EQ(cell().observed.axis, Axis::step);
  EXPECT_NEAR(slope(Layer::mapped), 262'144, 26'000);
  EXPECT_THAT(watch("--step never -- \"$planted\" mapped leak main 150 20"),
              FieldsAre(1, HasSubstr("Only 0 steps were matched"), ""));
  EXPECT_EQ(cell().observed.axis, Axis::second);
  EXPECT_THAT(cell().judged.growing_layers, ElementsAre(Layer::mapped));
}

TEST_F(Watch, AStepThatDoesNotWaitIsStillCountedExactly) {
  const Path loop = test_program("training_loop");
  if (!exists(loop)) GTEST_SKIP() << "this build has no libtorch";
  EXPECT_EQ(watch("-- " + shell_line({loop, "steps=3000", "variant=tensors"})).status, 1);
  const Points samples = cell().observed.series.at(Layer::tensors).samples;
  EXPECT_GT(samples.back().x, 2000);
  for (const Point sample : std::span(samples).subspan(1))
    EXPECT_EQ(sample.y - samples[1].y, 16 * (sample.x - samples[1].x)) << "at step " << sample.x;
}

TEST_F(Watch, PassesInputOutputArgumentsAndPreloadThrough) {
  const std::string preload = test_program("libstand_in_c10.so");
  const Outcome outcome =
      sandbox.shell("echo input | LD_PRELOAD=" + preload + " " + command +
                    R"(-- sh -c 'cat; echo "$0 $1 $LD_PRELOAD"; echo oops >&2' '[a,b]' --out)");
  EXPECT_THAT(outcome,
              FieldsAre(3, AllOf(testing::StartsWith("input\n[a,b] --out "), HasSubstr(":" + preload + "\n")),
                        "oops\n"));
}

TEST_F(Watch, SaysWhyThereIsNoVerdict) {
  EXPECT_THAT(watch("-- no-such-program"), FieldsAre(3, HasSubstr("command not found"), ""));
  EXPECT_THAT(watch("-- sh -c 'exit 7'"),
              FieldsAre(3, HasSubstr("failed before it could be judged: it exited with status 7"), ""));
  EXPECT_THAT(watch("-- true"), FieldsAre(3, HasSubstr("too short to judge"), ""));
  EXPECT_EQ(watch("--step . -- seq 100").status, 3);
  EXPECT_THAT(cell().prose.reason, HasSubstr("too fast for --step"));
  EXPECT_THAT(watch(R"(-- sh -c '"$0"; exit 7' "$planted")"),
              FieldsAre(3, HasSubstr("exited with status 7"), ""));
  for (const char* usage : {"", "true", "--step '(' -- true", "--pid 4194304", "--pid 1 -- true"})
    EXPECT_EQ(watch(usage).status, 2) << usage;
}

TEST_F(Watch, GatesOnSlopeAndPeak) {
  const std::string leak = " -- \"$planted\" tensors leak";
  EXPECT_EQ(watch("--max-slope 200KiB --max-peak 1GiB" + leak).status, 0);
  EXPECT_EQ(watch("--max-slope 50KiB" + leak).status, 1);
  EXPECT_EQ(watch("--max-peak 1MiB" + leak).status, 1);
}

TEST_F(Watch, ASignalOrALimitEndsTheProgramAndStillGivesTheVerdict) {
  const std::string endless = " -- \"$planted\" heap leak main 100000 10";
  EXPECT_THAT(watch("--timeout 3" + endless), FieldsAre(1, HasSubstr("time limit"), ""));
  EXPECT_THAT(watch("--max-memory 100MiB -- \"$planted\" mapped leak main 4000"),
              FieldsAre(1, HasSubstr("passed the memory limit"), ""));
  for (const std::string signal : {"INT", "TERM"}) {
    EXPECT_THAT(sandbox.shell("set -m; " + command + endless + "& sleep 3; kill -" + signal + " $!; wait $!"),
                FieldsAre(1, HasSubstr("was interrupted"), _));
    EXPECT_EQ(cell().observed.exit_status, signal == "INT" ? 130 : 143);
  }
}

TEST_F(Watch, TheProgramOutlivesAKilledSupervisor) {
  const Outcome outcome = watch(
      R"(-- sh -c 'kill -KILL $PPID; "$0" && touch done' "$planted"; timeout 60 sh -c 'until test -e done; do sleep 0.1; done')");
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Watch, WhatTheProgramLeavesRunningCanStillPrint) {
  const Outcome outcome = watch(
      "--step x -- sh -c '(until test -e go; do sleep 0.1; done; echo late && touch done) &'; touch go; "
      "timeout 20 sh -c 'until test -e done; do sleep 0.1; done'");
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Watch, AProgramMayHaveItsOwnOperatorNew) {
  EXPECT_THAT(sandbox.memslope({"watch", "--", test_program("own_new")}).output,
              HasSubstr("exited with status 0"));
}

TEST_F(Watch, LeavesTheHeapAsTheProgramAloneWouldHaveIt) {
  const std::string program = shell_line({test_program("heap_layout")});
  const std::string alone = sandbox.shell(program).output;
  ASSERT_THAT(alone, testing::EndsWith(" end\n"));
  EXPECT_THAT(watch("-- " + program).output, testing::StartsWith(alone));
}

TEST_F(Watch, WithoutTheProbeItGivesTheKernelsFigures) {
  EXPECT_THAT(watch("-- env -i \"$planted\" mapped leak main 150 20"),
              FieldsAre(1, HasSubstr("were not counted"), ""));
  EXPECT_FALSE(cell().observed.series.contains(Layer::allocator) ||
               cell().observed.series.contains(Layer::heap));
}

TEST_F(Watch, AttachesToAProgramWithoutPython) {
  const Outcome attached = sandbox.shell("\"$planted\" mapped leak main 1000 30 >/dev/null & " + command +
                                         "--pid $! --timeout 3; echo status $?; kill $!");
  EXPECT_THAT(attached, FieldsAre(0, HasSubstr("status 1"), ""));
  if (!cell().observed.not_attached.empty() && geteuid() != 0) GTEST_SKIP() << cell().observed.not_attached;
  EXPECT_EQ(cell().findings.at(0).layer, Layer::mapped) << attached.output;
}

TEST_F(Watch, SaysWhenCudaIsLoadedButNotReported) {
  copy_file(test_program("libstand_in_c10.so"), sandbox.path() / "libcuda.so.1");
  EXPECT_THAT(watch("--env LD_PRELOAD=./libcuda.so.1 -- \"$planted\"").output,
              AllOf(HasSubstr("not measured"), HasSubstr("memslope_device(")));
  EXPECT_THAT(watch("--env LD_PRELOAD=./libcuda.so.1 -- \"$planted\" device").output,
              testing::Not(HasSubstr("not measured")));
}

TEST_F(Watch, ComparesAllocatorsAndGivesALineThatWorks) {
  if (find_allocator("jemalloc").missing) GTEST_SKIP() << "jemalloc is not installed";
  EXPECT_THAT(watch("--allocator jemalloc,glibc -- \"$planted\""),
              FieldsAre(0, AllOf(HasSubstr("time vs glibc"), HasSubstr("did best")), _));
  EXPECT_THAT(sandbox.shell(read_record(sandbox.path() / "out").advice.at(1)), FieldsAre(0, "", ""));
  const Outcome cut_short =
      watch(R"(--allocator glibc,jemalloc -- sh -c '"$0" heap leak; mkdir once' "$planted")");
  EXPECT_THAT(cut_short.output, testing::Not(HasSubstr("did best")));
  EXPECT_THAT(watch("--allocator script.sh -- touch ran"),
              FieldsAre(3, HasSubstr("does not replace malloc"), ""));
  EXPECT_FALSE(exists(sandbox.path() / "ran"));
}

TEST(Fit, ExitsByItsVerdict) {
  const Sandbox sandbox;
  EXPECT_THAT(sandbox.shell("seq 100 | \"$memslope\" fit -"),
              FieldsAre(1, AllOf(HasSubstr("1/step (95%: 0.98 to 1.02)"), HasSubstr("detectable")), ""));
  EXPECT_EQ(sandbox
                .shell("yes 5 | head -20 | \"$memslope\" fit - --json >fit.json && \"$memslope\" report "
                       "fit.json --format html")
                .status,
            0);
  EXPECT_THAT(sandbox.shell("seq 7 | \"$memslope\" fit -"), FieldsAre(3, HasSubstr("too short"), ""));
  EXPECT_THAT(sandbox.shell("truncate -s 257M big; \"$memslope\" fit big"),
              FieldsAre(2, "", HasSubstr("big is larger than the limit of 256 MiB")));
  EXPECT_THAT(sandbox.memslope({"fit", "gone.csv"}), FieldsAre(2, "", HasSubstr("gone.csv: No such file")));
}

TEST(Fit, ShowsEachSeriesUnderItsName) {
  const Sandbox sandbox;
  const std::string log =
      "(echo 'step,rss,<b>gpu</b> mem'; seq 20 | sed 's/.*/&,5,&/') | \"$memslope\" fit -";
  EXPECT_THAT(sandbox.shell(log),
              FieldsAre(1,
                        AllOf(HasSubstr("growth in 1 of 2 series"),
                              testing::ContainsRegex("growing .* <b>gpu</b> mem\n +flat .* rss\n")),
                        ""));
  EXPECT_EQ(sandbox.shell(log + " --column rss").status, 0);
  EXPECT_THAT(sandbox.shell(log + " --json >fit.json; \"$memslope\" report fit.json --format html").output,
              AllOf(HasSubstr("<svg"), HasSubstr("&lt;b&gt;gpu"), testing::Not(HasSubstr("<b>gpu"))));
}

}  // namespace
}  // namespace memslope
