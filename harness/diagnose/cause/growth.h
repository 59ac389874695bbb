#pragma once

#include "capture/site_history.h"
#include "diagnose/rules.h"
#include "record/finding.h"

namespace memslope {

// Growth that is to be explained, and where on a run's axis it lies.
struct Growth {
  Layer layer = Layer::heap;
  double slope = 0;
  Stretch stretch;
  Axis axis = Axis::step;
  Rules rules;

  [[nodiscard]] double place_of(Moment moment) const {
    return axis == Axis::step ? moment.steps : moment.seconds;
  }
};

}  // namespace memslope
