// Made-up nights, with the noise of a record's real repeats.
#pragma once

#include <random>

#include "record/record.h"

namespace memslope {

class NightMaker {
 public:
  NightMaker(const Record& repeated, unsigned seed);

  // Each cell is one of its repeats, drawn at random. Its slopes and peaks then get normal noise on top, of
  // the size by which its repeats differ, so that nights are not limited to the few values that were seen.
  Record night(int number);

  // The cells whose tensors or heap grow in every repeat, with that layer.
  [[nodiscard]] std::vector<std::pair<std::string, Layer>> counted_leaks() const;

 private:
  const Record* repeated_;
  std::map<std::string, std::vector<const Result*>> repeats_;
  std::mt19937 random_;
};

std::string start_of_night(int number);

void scale_slope(Record& night, const std::string& cell, Layer layer, double factor);

}  // namespace memslope
