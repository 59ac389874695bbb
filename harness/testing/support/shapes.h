// Seeded series with a known answer, for the calibration benchmark and the tests.
#pragma once

#include <array>
#include <functional>
#include <random>
#include <string>

#include "trend/points.h"

namespace memslope {

// At the steps from 0 up to `count`, without noise.
Points sampled(int count, const std::function<double(double)>& height);

struct Example {
  Points points;
  double true_slope = 0;  // over the last half; zero for a bounded shape
};

struct Shape {
  std::string name;
  bool grows = false;
  std::function<Example(std::size_t samples, std::mt19937_64& random)> draw;
};

// The noise has a standard deviation of one, and growing shapes rise by twenty over the run.
std::vector<Shape> generated_shapes();

// Shares of the examples.
struct Rates {
  double growing = 0;
  double inconclusive = 0;
  double covered = 0;  // the interval holds the true slope
};

Rates rates_of(const std::vector<Example>& examples, double least_rise);
Rates rates_for(const Shape& shape, std::size_t samples, std::size_t examples);

// A cell has 16 to 128 samples, and a watched run up to 1,024.
inline constexpr std::array<std::size_t, 6> calibrated_counts = {16, 32, 64, 128, 200, 1000};

// docs/internals.md states the targets. They are promised from this many samples on.
inline constexpr std::size_t samples_for_every_target = 200;
bool meets_targets(const Shape& shape, const Rates& rates);

}  // namespace memslope
