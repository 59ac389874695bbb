#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "data/generator.h"
#include "data/image.h"
#include "data/triplets.h"

namespace memslope {
namespace {

class DataSet : public testing::Test {
 protected:
  void SetUp() override { generate_data_set(folder, size); }
  void TearDown() override { remove_all(folder); }

  static std::vector<float> first_triplet(const std::filesystem::path& from, IndexLayout layout) {
    std::vector<float> values(std::size_t{3} * 3 * 16 * 16, 99);
    Triplets(from, layout).load(1, 16, values);
    return values;
  }

  std::filesystem::path folder = testing::TempDir() + "memslope-data-" + std::to_string(getpid());
  DataSetSize size{.images = 6, .shortest_side = 20, .names = 30, .triplets = 50};
};

TEST_F(DataSet, HoldsJpegsOfVariedSizes) {
  const Lines names(folder / "names.txt", IndexLayout::flat);
  std::set<std::size_t> areas;
  for (std::size_t index = 0; index < names.size(); ++index)
    areas.insert(read_jpeg(folder / names.at(index)).pixels.size() / Image::channels);
  EXPECT_EQ(names.size(), 30U);
  EXPECT_EQ(areas.size(), 6U);
  EXPECT_GE(*areas.begin(), 400U);
  EXPECT_EQ(Triplets(folder, IndexLayout::records).size(), 50U);
}

TEST_F(DataSet, IsSeededAndReadsAlikeInBothLayouts) {
  generate_data_set(folder / "again", size);
  EXPECT_EQ(first_triplet(folder, IndexLayout::records), first_triplet(folder / "again", IndexLayout::flat));
}

TEST_F(DataSet, FillsEveryValueNormalised) {
  const auto [lowest, highest] = std::ranges::minmax(first_triplet(folder, IndexLayout::flat));
  EXPECT_NEAR(lowest, -0.75, 0.2501);
  EXPECT_NEAR(highest, 0.75, 0.2501);
}

TEST(Image, ResizingKeepsEachPixelsPlaceAndColour) {
  const Image image{2, 2, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}};
  EXPECT_EQ(resized(image, 4, 1).pixels, (std::vector<std::uint8_t>{1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6}));
  EXPECT_EQ(resized(image, 1, 2).pixels, (std::vector<std::uint8_t>{1, 2, 3, 7, 8, 9}));
}

TEST_F(DataSet, AMissingIndexOrImageIsAnError) {
  EXPECT_THROW(read_jpeg(folder / "none.jpg"), std::runtime_error);
  EXPECT_THROW(read_jpeg(folder / "names.txt"), std::runtime_error);
  EXPECT_THROW(Triplets(folder / "none", IndexLayout::flat), std::runtime_error);
}

}  // namespace
}  // namespace memslope
