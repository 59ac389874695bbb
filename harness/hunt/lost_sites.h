// Names where a screened pair allocates what it loses, so that pairs with one cause can be told.
#pragma once

#include "collect/symbols.h"

namespace memslope {

struct LostSites {
  Strings functions;           // The one that loses the most comes first.
  double share_elsewhere = 0;  // This much is lost in another package, and not under a call of torch.
};

LostSites lost_sites(const SiteHistory& history, std::vector<RawFrame>& frames, Symbols& symbols);

}  // namespace memslope
