#pragma once

#include <boost/random/uniform_real_distribution.hpp>
#include <random>

namespace memslope {

using Random = std::mt19937_64;

// Boost's distributions give the same numbers with every standard library.
inline double between(Random& random, double low, double high) {
  return boost::random::uniform_real_distribution(low, high)(random);
}

}  // namespace memslope
