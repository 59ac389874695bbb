#include "data/triplets.h"

#include <fstream>
#include <sstream>

#include "data/image.h"

namespace memslope {
namespace {

void load_image(const std::string& path, int side, std::span<float> values) {
  const Image image = resized(read_jpeg(path), side, side);
  const std::size_t plane = values.size() / Image::channels;
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index % Image::channels * plane + index / Image::channels] = image.pixels[index] / 127.5F - 1;
}

}  // namespace

Lines::Lines(const std::filesystem::path& path, IndexLayout layout) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (layout == IndexLayout::records) {
      records_.push_back(std::make_shared<const std::string>(line));
    } else {
      text_ += line;
      starts_.push_back(text_.size());
    }
  }
  if (size() == 0) throw std::runtime_error("cannot read " + path.string());
}

std::string Lines::at(std::size_t index) const {
  if (records_.empty()) return text_.substr(starts_.at(index), starts_.at(index + 1) - starts_.at(index));
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): writes the count, as any read does in Python
  const std::shared_ptr<const std::string> record = records_.at(index);
  return *record;
}

Triplets::Triplets(std::filesystem::path folder, IndexLayout layout)
    : folder_(std::move(folder)),
      names_(folder_ / "names.txt", layout),
      triplets_(folder_ / "triplets.txt", layout) {}

void Triplets::load(std::size_t position, int side, std::span<float> values) const {
  constexpr std::size_t large_prime = 2'654'435'761;
  std::istringstream line(triplets_.at(position * large_prime % size()));
  const std::size_t per_image = values.size() / 3;
  for (std::size_t image = 0; image < 3; ++image) {
    std::size_t name = 0;
    if (!(line >> name)) throw std::runtime_error("'" + line.str() + "' is not a triplet");
    load_image(folder_ / names_.at(name), side, values.subspan(image * per_image, per_image));
  }
}

}  // namespace memslope
