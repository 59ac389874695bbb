#include <gmock/gmock.h>

#include "base/units.h"
#include "testing/support/sandbox.h"

namespace memslope {
namespace {

TEST(Units, ParsesSizes) {
  EXPECT_EQ(parse_size("4096"), 4096);
  EXPECT_EQ(parse_size("1.5 GiB"), 1'610'612'736);
  EXPECT_EQ(parse_size("2M"), 2'097'152);
  EXPECT_EQ(parse_size("2MB"), 2'000'000);
  for (const char* bad : {"", "MiB", "-1", "5 parsecs", "nan", "inf", "1e999"})
    EXPECT_THROW(parse_size(bad), InputError) << bad;
}

TEST(Units, FormatsThreeDigits) {
  EXPECT_EQ(format_amount(8356), "8.16 KiB");
  EXPECT_EQ(format_amount(-1'572'864), "-1.5 MiB");
  EXPECT_EQ(format_amount(1023.9), "1 KiB");
  EXPECT_EQ(format_amount(1000), "1000 B");
  EXPECT_EQ(format_amount(-1e-9), "0 B");
  EXPECT_EQ(format_amount(8356, Unit::unknown), "8356");
  EXPECT_EQ(format_duration(5400), "90 min");
}

TEST(Text, ComparesVersionsByNumber) {
  EXPECT_EQ(compare_versions("2.5.1", "2.10.0"), -1);
  EXPECT_EQ(compare_versions("2.10", "2.10.0"), 0);
  EXPECT_EQ(compare_versions("2.39", "2.36"), 1);
}

TEST(Text, AShellSplitsALineBackIntoItsWords) {
  const Strings words = {"plain", "two words", "", "it's", "$(touch x)", "a;b", "*", "\"\\"};
  EXPECT_EQ(Sandbox().shell("printf '%s\\n' " + shell_line(words)).output, join(words, "\n") + "\n");
}

TEST(Files, AFailedWriteLeavesTheOldContent) {
  const Sandbox sandbox;
  sandbox.write("file", "old");
  create_symlink("/dev/full", sandbox.path() / "file.part");
  EXPECT_THAT([&] { sandbox.write("file", "new"); },
              testing::ThrowsMessage<std::system_error>(testing::HasSubstr("No space left")));
  EXPECT_EQ(try_read(sandbox.path() / "file"), "old");
}

}  // namespace
}  // namespace memslope
