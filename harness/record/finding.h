// What grows in a watched program, where it is made, and what keeps it.
#pragma once

#include "record/judgement.h"

namespace memslope {

struct Finding {
  Layer layer = Layer::footprint;
  Interval slope;
  Cause cause = Cause::unknown;
  bool negligible = false;
  std::string process;  // the labels of those that it is in, where there are several
  std::vector<Site> sites;
  std::vector<Holder> holders;
};

}  // namespace memslope
