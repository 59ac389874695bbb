#include "collect/tree_reader.h"

#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/clock.h"
#include "base/units.h"

namespace memslope {
namespace {

TEST(TreeReader, AWalkServesUntilMoreThanTheToleranceHasChanged) {
  const SharedStateFile shared;
  const std::vector<pid_t> self = {getpid()};
  TreeReader strict(shared);
  TreeReader lenient(shared);
  EXPECT_FALSE(lenient.refresh(self, 64 * mebibyte)) << "before any walk";

  const double start = now();
  strict.walk(self);
  lenient.walk(self);
  const auto size = static_cast<std::size_t>(16 * mebibyte);
  void* const pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  const bool strict_serves = strict.refresh(self, 8 * mebibyte);
  const bool lenient_serves = lenient.refresh(self, 64 * mebibyte);
  munmap(pages, size);

  EXPECT_FALSE(strict_serves);
  if (now() > start + 1) GTEST_SKIP() << "the walks expired";
  EXPECT_TRUE(lenient_serves);
  EXPECT_FALSE(lenient.refresh({getppid()}, 64 * mebibyte)) << "another process";
}

TEST(TreeReader, TheKernelsCounterAgreesWithAWalk) {
  if (!counts_pages_exactly()) GTEST_SKIP() << "this kernel counts pages in batches";
  const SharedStateFile shared;
  const auto size = static_cast<std::size_t>(16 * mebibyte);
  read_tree({getpid()}, shared);  // brings in the shared state's pages
  ProcessReading first = read_tree({getpid()}, shared).at(0);
  void* const pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  const auto again = read_again({first}, shared);
  const ProcessReading walked = read_tree({getpid()}, shared).at(0);
  munmap(pages, size);
  EXPECT_NEAR(again.value().at(0).kernel.pss_anon.value(), walked.kernel.pss_anon.value(), mebibyte);

  first.kernel.pss_anon = first.kernel.anonymous.value() / 2;
  EXPECT_FALSE(read_again({first}, shared)) << "it shares its pages";
}

TEST(TreeReader, TheCountersServeForSeveralProcessesUnlessOneSharesItsPages) {
  const SharedStateFile shared;
  std::string program = "sleep";
  std::string seconds = "60";
  const std::array<char*, 3> arguments = {program.data(), seconds.data(), nullptr};
  pid_t started = 0;
  ASSERT_EQ(posix_spawnp(&started, program.c_str(), nullptr, nullptr, arguments.data(), environ), 0);
  read_tree({getpid(), started}, shared);  // brings in the shared state's pages
  std::vector<ProcessReading> tree = read_tree({getpid(), started}, shared);
  // This process may still share pages with one that an earlier test forked.
  for (ProcessReading& process : tree) process.kernel.pss_anon = process.kernel.anonymous;

  const Descriptor opened(dup(STDERR_FILENO));
  const auto again = read_again(tree, shared);
  tree.at(1).kernel.pss_anon = tree.at(1).kernel.anonymous.value() - kibibyte;
  EXPECT_FALSE(read_again(tree, shared)) << "the second shares its pages";
  kill(started, SIGKILL);
  waitpid(started, nullptr, 0);

  EXPECT_EQ(again.value().at(1).pid, started);
  EXPECT_EQ(again.value().at(0).kernel.descriptors, tree.at(0).kernel.descriptors.value() + 1);
}

TEST(TreeReader, AChildThatTheWalkMissesTakesNoPagesWithIt) {
  const auto size = static_cast<std::size_t>(64 * mebibyte);
  void* const pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  const pid_t child = fork();
  if (child == 0) _exit(pause());
  const SharedStateFile shared;
  TreeReader reader(shared);
  const auto shares_of = [&](const std::vector<pid_t>& members) {
    reader.walk(members);
    double sum = 0;
    for (const ProcessReading& process : reader.tree()) sum += process.kernel.pss_anon.value();
    return sum;
  };
  const double of_both = shares_of({getpid(), child});
  EXPECT_NEAR(shares_of({getpid()}), of_both, 8 * mebibyte);
  EXPECT_NEAR(shares_of({child}), of_both / 2, 8 * mebibyte) << "a worker alone has only its share";
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  munmap(pages, size);
}

TEST(TreeReader, KnowsWhenProcessesHaveEndedSinceItsWalk) {
  const pid_t child = fork();
  if (child == 0) _exit(pause());
  const SharedStateFile shared;
  TreeReader reader(shared);
  reader.walk({child});
  EXPECT_FALSE(reader.has_lost_processes());

  kill(child, SIGKILL);
  waitid(P_PID, static_cast<id_t>(child), nullptr, WEXITED | WNOWAIT);
  EXPECT_TRUE(reader.has_lost_processes());
  reader.walk({getpid(), child});
  EXPECT_FALSE(reader.has_lost_processes()) << "it was a zombie already";
  waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace memslope
