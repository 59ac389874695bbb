#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace memslope {

struct Image {
  static constexpr int channels = 3;

  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> pixels;  // row by row, each as red, green, blue
};

Image read_jpeg(const std::filesystem::path& path);
void write_jpeg(const std::filesystem::path& path, const Image& image);

// By nearest neighbour.
Image resized(const Image& image, int width, int height);

}  // namespace memslope
