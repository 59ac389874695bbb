#pragma once

#include <span>
#include <vector>

namespace memslope {

struct Point {
  double x = 0;
  double y = 0;

  bool operator==(const Point&) const = default;
};

// Always in order of strictly rising x.
using Points = std::vector<Point>;
using PointSpan = std::span<const Point>;

// A part of the x axis.
struct Stretch {
  double from = 0;
  double to = 0;

  [[nodiscard]] double length() const { return to - from; }
};

PointSpan inside(PointSpan points, Stretch stretch);

// Interpolated, and level beyond the ends. Zero if there are no points.
double value_at(PointSpan points, double x);

double gain_over(PointSpan points, Stretch stretch);
inline double pace_over(PointSpan points, Stretch stretch) {
  return gain_over(points, stretch) / stretch.length();
}

// By how much each point but the first differs from the one before.
Points changes_in(PointSpan points);

// Less the line through the medians of their two halves. Needs two points.
Points without_drift(PointSpan points);

// Of a list that is not empty.
double length_of(PointSpan points);
Stretch last_half_of(PointSpan points);
double lowest_of(PointSpan points);
double highest_of(PointSpan points);
double quantile(std::vector<double> values, double fraction);
double median(std::vector<double> values);
Point median_point(PointSpan points);

// The points between two fractions of the run, widened to `at_least` where there are that many.
PointSpan part_of(PointSpan points, double from, double to, std::size_t at_least);

// Replaces equal groups of neighbours by their medians, so that at most `most` remain.
Points condense(PointSpan points, std::size_t most);

// The lowest point in each of `buckets` equal stretches: what is left when temporaries are gone.
Points floors(PointSpan points, std::size_t buckets);

// At most `most` of the points themselves, the first and the last among them. A constant keeps only those
// two.
Points thin(PointSpan points, std::size_t most);

}  // namespace memslope
