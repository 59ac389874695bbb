// The two functions of the exponential distribution that sampling needs. They are not taken from libm,
// because loading it makes the start of a small program a tenth slower.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

namespace memslope::probe {

// Returns -log(fraction) to five decimals, for a fraction from (0, 1].
constexpr double exponential_quantile(double fraction) {
  constexpr std::uint64_t bias = 1023;
  constexpr std::uint64_t mantissa_bits = 52;
  const auto bits = std::bit_cast<std::uint64_t>(fraction);
  const std::uint64_t halvings = bias - (bits >> mantissa_bits);
  const auto mantissa = std::bit_cast<double>(bits + (halvings << mantissa_bits));
  // This is the series of 2 atanh(z).
  const double z = (mantissa - 1) / (mantissa + 1);
  const double square = z * z;
  const double series = 1 + square * (1.0 / 3 + square * (1.0 / 5 + square * (1.0 / 7 + square / 9)));
  return static_cast<double>(halvings) * std::numbers::ln2 - 2 * z * series;
}

// Returns 1 - exp(-x) to five digits, for an x that is not negative.
constexpr double exponential_probability(double x) {
  constexpr unsigned doublings = 6;
  if (x > 20) return 1;
  const double part = x / (1U << doublings);
  double probability = part * (1 - part / 2 * (1 - part / 3));
  for (unsigned done = 0; done < doublings; ++done) probability *= 2 - probability;
  return probability;
}

}  // namespace memslope::probe
