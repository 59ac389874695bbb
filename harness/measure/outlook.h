// What a watched run has shown so far, which decides how hard it is looked at.
#pragma once

namespace memslope {

enum class Outlook {
  open,
  placed,     // the growth has its lines
  explained,  // and its holders
  level,      // nothing grows, so there is neither to find
};

constexpr bool lacks_holders(Outlook outlook) {
  return outlook == Outlook::open || outlook == Outlook::placed;
}

// Of the program's time, for the samples of each kind of memory.
inline constexpr double plain_sampling_share = 0.003;
inline constexpr double idle_sampling_share = 0.0005;

}  // namespace memslope
