// What a watched run has shown so far, which decides how hard it is looked at.
#pragma once

namespace memslope {

enum class Outlook {
  open,
  level,      // nothing grows, so there is no line or holder to find
  explained,  // the growth has its line and its holder
};

// Of the program's time, for the samples of each kind of memory.
inline constexpr double plain_sampling_share = 0.003;
inline constexpr double idle_sampling_share = 0.0005;

}  // namespace memslope
