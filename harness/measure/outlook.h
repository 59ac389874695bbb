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

}  // namespace memslope
