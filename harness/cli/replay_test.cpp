// A replay gives what the live run gave, from the capture alone.
#include <gmock/gmock.h>

#include "launch/allocator.h"
#include "record/json.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

using testing::HasSubstr;

class Replay : public testing::Test {
 protected:
  // Returns the replayed record.
  Record expect_same_as_live(const std::string& arguments) {
    const int status = sandbox.shell("rm -rf out; \"$memslope\" watch --out out " + arguments).status;
    const Outcome replayed = sandbox.shell(
        R"(rm -f leaks*; mv out/capture.json.zst sent; "$memslope" replay sent --out again >text; echo $?
           for file in results.json report.md report.html; do cmp out/$file again/$file; done
           "$memslope" report out | diff - text)");
    EXPECT_THAT(replayed, testing::FieldsAre(0, std::to_string(status) + "\n", "")) << arguments;
    return read_record(sandbox.path() / "again");
  }

  Sandbox sandbox;
};

TEST_F(Replay, GivesTheSameFilesAndStatus) {
  expect_same_as_live(R"(--max-slope 1KiB -- "$planted" tensors leak grandchild)");
  expect_same_as_live(R"(--step '^step' -- "$planted" mapped leak main 60 30)");
  expect_same_as_live(R"(--max-memory 100MiB -- "$planted" mapped leak main 4000)");
  expect_same_as_live(R"(-- "$planted" device leak)");
  expect_same_as_live("-- no-such-program");
  expect_same_as_live("--allocator script.sh -- true");
}

TEST_F(Replay, HasEveryAllocatorAndRepeat) {
  if (find_allocator("jemalloc").missing) GTEST_SKIP() << "jemalloc is not installed";
  const Record record = expect_same_as_live(R"(--allocator glibc,jemalloc --repeat 2 -- "$planted")");
  EXPECT_EQ(record.cells.size(), 4);
  EXPECT_THAT(record.advice.at(0), HasSubstr("did best"));
}

TEST_F(Replay, NeedsNoAllocatorThatTheRunHad) {
  const Allocator jemalloc = find_allocator("jemalloc");
  if (jemalloc.missing) GTEST_SKIP() << "jemalloc is not installed";
  for (const char* name : {"leaks1.so", "leaks2.so"}) create_symlink(jemalloc.library, sandbox.path() / name);
  EXPECT_EQ(expect_same_as_live(R"(--allocator "$PWD/leaks1.so,$PWD/leaks2.so" -- "$planted")").advice.size(),
            2);
}

TEST_F(Replay, NamesLinesOfAProgramThatIsGone) {
  copy_file(test_program("leaking_lines"), sandbox.path() / "leaks");
  const std::string libraries = "--env LD_LIBRARY_PATH=" + shell_line({test_program("")});
  const Site site =
      expect_same_as_live(libraries + " -- ./leaks heap").cells.at(0).findings.at(0).sites.at(0);
  EXPECT_THAT(site.own.file, testing::EndsWith("leaking_lines.cpp"));
  EXPECT_NE(site.source, "");
}

TEST_F(Replay, AnEarlierCaptureIsKept) {
  ASSERT_EQ(
      sandbox.shell(R"(for how in leak clean; do "$memslope" watch --out out -- "$planted" heap $how; done)")
          .status,
      0);
  EXPECT_EQ(sandbox.memslope({"replay", "out"}).status, 0);
  EXPECT_EQ(sandbox.memslope({"replay", "out/capture.previous.json.zst"}).status, 1);
  EXPECT_THAT(sandbox.memslope({"replay", "out/results.json"}),
              testing::FieldsAre(2, "", HasSubstr("not a memslope capture")));
}

using PythonReplay = Replay;

TEST_F(PythonReplay, NamesTheHolder) {
  if (python_with_torch().empty()) GTEST_SKIP() << no_python;
  copy_file(source_file("harness/testing/programs/object_programs.py"), sandbox.path() / "leaks.py");
  const Record record =
      expect_same_as_live("--explain -- " + shell_line({python_with_torch()}) + " leaks.py attribute");
  EXPECT_EQ(record.cells.at(0).findings.at(0).holders.at(0).path, "__main__.trainer.state['history']");
}

}  // namespace
}  // namespace memslope
