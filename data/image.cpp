#include "data/image.h"

#include <turbojpeg.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <memory>

namespace memslope {
namespace {

using Codec = std::unique_ptr<void, decltype(&tjDestroy)>;

Image blank(int width, int height) {
  return {width, height,
          std::vector<std::uint8_t>(static_cast<std::size_t>(width) * height * Image::channels)};
}

}  // namespace

Image read_jpeg(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const std::vector<std::uint8_t> jpeg(std::istreambuf_iterator<char>(file), {});
  const Codec codec(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status != 0)
      throw std::runtime_error("cannot decode " + path.string() + ": " + tjGetErrorStr2(codec.get()));
  };
  int width = 0;
  int height = 0;
  int unused = 0;
  check(tjDecompressHeader3(codec.get(), jpeg.data(), jpeg.size(), &width, &height, &unused, &unused));
  Image image = blank(width, height);
  check(tjDecompress2(codec.get(), jpeg.data(), jpeg.size(), image.pixels.data(), width, 0, height, TJPF_RGB,
                      0));
  return image;
}

void write_jpeg(const std::filesystem::path& path, const Image& image) {
  constexpr int quality = 95;
  const Codec codec(tjInitCompress(), tjDestroy);
  auto size = tjBufSize(image.width, image.height, TJSAMP_420);
  std::vector<std::uint8_t> jpeg(size);
  auto* bytes = jpeg.data();
  std::ofstream file(path, std::ios::binary);
  if (tjCompress2(codec.get(), image.pixels.data(), image.width, 0, image.height, TJPF_RGB, &bytes, &size,
                  TJSAMP_420, quality, TJFLAG_NOREALLOC) != 0 ||
      !file.write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(size)).flush()) {
    throw std::runtime_error("cannot write " + path.string());
  }
}

Image resized(const Image& image, int width, int height) {
  Image result = blank(width, height);
  auto next = result.pixels.begin();
  for (int row = 0; row < height; ++row) {
    for (int column = 0; column < width; ++column) {
      const std::ptrdiff_t nearest = row * image.height / height * image.width + column * image.width / width;
      next = std::copy_n(image.pixels.begin() + nearest * Image::channels, Image::channels, next);
    }
  }
  return result;
}

}  // namespace memslope
