// Finds rises that a line through the last half of a run does not show.
#pragma once

#include "trend/line.h"

namespace memslope {

struct Rise {
  Stretch stretch;
  double height = 0;
  Interval slope;
};

// Each needs a height of `least_height`, and well more than the series' own noise.

// A steady one that begins late, or goes on after a steeper one, and lasts to the end.
std::optional<Rise> closing_rise(PointSpan points, double least_height);

// That of a sawtooth's troughs, of which there may be too few for seasonal adjustment.
std::optional<Rise> rising_troughs(PointSpan points, double least_height);

// That of a few levels, if each of the later ones stands clearly above the one before.
std::optional<Rise> rise_by_stairs(PointSpan levels, double least_height);

// Whether a steady rise has clearly given way to a level, however late.
bool has_levelled(PointSpan points);

// However short or sudden, the one that took the last point above all before it.
std::optional<Rise> fatal_rise(PointSpan points, double least_height);

// That of the last few points to a new height, which are too few to fit.
std::optional<Rise> take_off(PointSpan points, double least_height);

// Whether no single jump makes up half of it.
bool is_gradual(PointSpan points);

// Whether it is gradual, and each quarter stands clearly above the one before.
bool is_steady(PointSpan points);

// By the middle half of its height, so that level stretches at its ends do not count.
double length_of_climb(PointSpan climb);

// The last point before the greatest fall.
std::size_t before_greatest_fall(PointSpan points);
double greatest_fall(PointSpan points);

// Whether it is one tooth of a sawtooth: another like it was given back from about as high, or follows it.
bool recurs(const Rise& rise, PointSpan points);

}  // namespace memslope
