#include "data/generator.h"

#include <fstream>
#include <random>

#include "data/image.h"

namespace memslope {
namespace {

std::string image_name(int index) { return "image_" + std::to_string(index) + ".jpg"; }

// From [0, limit). The standard's distributions differ between libraries.
int draw(std::mt19937& random, int limit) {
  return static_cast<int>(random() % static_cast<unsigned>(limit));
}

// Enlarged noise.
Image draw_image(std::mt19937& random, int shortest_side) {
  Image coarse{.width = 8, .height = 8};
  for (int index = 0; index < coarse.width * coarse.height * Image::channels; ++index)
    coarse.pixels.push_back(draw(random, 256));
  const int width = shortest_side + draw(random, shortest_side);
  const int height = shortest_side + draw(random, shortest_side);
  return resized(coarse, width, height);
}

template <typename Line>
void write_lines(const std::filesystem::path& path, int count, Line line) {
  const std::filesystem::path draft = path.string() + ".part";
  std::ofstream file(draft);
  for (int index = 0; index < count; ++index) file << line(index) << '\n';
  if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
  rename(draft, path);
}

}  // namespace

void generate_data_set(const std::filesystem::path& folder, DataSetSize size) {
  create_directories(folder);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same set everywhere
  for (int index = 0; index < size.images; ++index)
    write_jpeg(folder / image_name(index), draw_image(random, size.shortest_side));
  write_lines(folder / "names.txt", size.names, [&](int index) { return image_name(index % size.images); });
  write_lines(folder / "triplets.txt", size.triplets, [&](int /*index*/) {
    std::string line = std::to_string(draw(random, size.names));
    for (int others = 0; others < 2; ++others) line += " " + std::to_string(draw(random, size.names));
    return line;
  });
}

}  // namespace memslope
