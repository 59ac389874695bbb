#pragma once

#include <string>

#include "base/units.h"
#include "trend/points.h"

namespace memslope {

struct Curve {
  std::string name;
  Points points;  // not empty
  std::size_t style = 0;
};

// A shaded stretch of x.
struct Band {
  std::string name;
  Stretch stretch;
};

struct Plot {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Band> bands;
  Unit unit = Unit::bytes;
  std::vector<Curve> curves;
  bool stacked = false;  // negative values then count as zero
};

// Stands alone or inside a page, in light and dark. Curves differ in dashes or hatching as well as colour.
std::string to_svg(const Plot& plot);

// In block characters, for where there are no pictures. Each curve has rows of its own, on one scale.
std::string to_text(const Plot& plot);

}  // namespace memslope
