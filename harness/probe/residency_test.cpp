#include "probe/residency.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <vector>

namespace memslope::probe {
namespace {

// A terabyte, of which only some pages are ever touched.
class Residency : public testing::Test {
 protected:
  static constexpr std::size_t size = std::size_t{1} << 40U;

  void SetUp() override {
    if (start == MAP_FAILED) GTEST_SKIP() << "this machine does not overcommit";
    madvise(start, size, MADV_NOHUGEPAGE);
    for (std::size_t index = 0; index < 400; index += 2) start[index * page] = 1;
    start[size - 1] = 1;
  }
  void TearDown() override { munmap(start, size); }

  [[nodiscard]] Range part(std::size_t from, std::size_t to) const {
    const auto base = reinterpret_cast<std::uintptr_t>(start);
    return {base + from, base + to};
  }

  [[nodiscard]] Bytes without_scan(const std::vector<Range>& ranges) const {
    return resident_bytes_without_scan(process.get(), ProcessFile(process.get(), "pagemap").get(), ranges);
  }

  void expect_pages(const std::vector<Range>& ranges, std::size_t pages) const {
    EXPECT_EQ(resident_bytes(process.get(), ranges), pages * page);
    EXPECT_EQ(without_scan(ranges), pages * page);
  }

  const std::size_t page = static_cast<std::size_t>(getpagesize());
  const ProcessFile process{AT_FDCWD, "/proc/self"};
  char* const start = static_cast<char*>(
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
};

TEST_F(Residency, IsTheSameWithAndWithoutTheKernelsScan) {
  expect_pages({part(0, size)}, 201);
  expect_pages({part(0, 10 * page)}, 5);
  expect_pages({part(2 * page, 10 * page), part(20 * page, size - page)}, 194);
}

TEST_F(Residency, IsAbsentWhereAnOldKernelWouldTakeSeconds) {
  EXPECT_FALSE(without_scan({part(0, size / 2)}));
}

}  // namespace
}  // namespace memslope::probe
