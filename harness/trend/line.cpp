#include "trend/line.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace memslope {
namespace {

using Values = std::vector<double>;

// Beyond this, a real slope could pass for noise.
constexpr double highest_correlation = 0.9;
constexpr double relative_rounding = 1e-11;
constexpr double interval_probability = 0.025;  // each side of a 95% interval
constexpr double fewest_degrees_of_freedom = 4;

double dot(const Values& left, const Values& right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

// Subtracts its own mean from each side of `split`, and returns by how much the second mean is higher.
double centre(Values& values, std::size_t split) {
  const auto centre_part = [](std::span<double> part) {
    const double mean =
        std::reduce(part.begin(), part.end()) / std::max(1.0, static_cast<double>(part.size()));
    for (double& value : part) value -= mean;
    return mean;
  };
  return centre_part(std::span(values).subspan(split)) - centre_part(std::span(values).first(split));
}

struct Regression {
  Values x;  // centred
  Values residuals;
  double slope = 0;
  double x_gap = 0;
  double y_gap = 0;
  double rounding = 0;
};

Regression regress(PointSpan points, std::size_t split) {
  Regression fit;
  for (const Point point : points) {
    fit.x.push_back(point.x - points.front().x);
    fit.residuals.push_back(point.y - points.front().y);
    fit.rounding = std::max(fit.rounding, std::abs(fit.residuals.back()) * relative_rounding);
  }
  fit.x_gap = centre(fit.x, split);
  fit.y_gap = centre(fit.residuals, split);
  fit.slope = dot(fit.x, fit.residuals) / dot(fit.x, fit.x);
  for (std::size_t index = 0; index < points.size(); ++index)
    fit.residuals[index] -= fit.slope * fit.x[index];
  return fit;
}

// Fitting absorbs some of the correlation, by about the amount that is added back here.
double lag_one_autocorrelation(const Values& residuals, double parameters) {
  const double total = dot(residuals, residuals);
  if (total == 0) return 0;
  const double seen =
      std::inner_product(residuals.begin() + 1, residuals.end(), residuals.begin(), 0.0) / total;
  const double bias = (parameters + (parameters + 2) * seen) / static_cast<double>(residuals.size());
  return std::clamp(seen + bias, 0.0, highest_correlation);
}

// The standard deviation of a weighted sum of first-order autoregressive noise with unit variance.
double spread_of(const Values& weights, double correlation) {
  double variance = 0;
  double carried = 0;
  for (const double weight : weights) {
    variance += weight * (weight + 2 * carried);
    carried = correlation * (carried + weight);
  }
  return std::sqrt(variance);
}

}  // namespace

Line fit_line(PointSpan points, std::size_t jump_at) {
  const Regression fit = regress(points, jump_at);
  const auto count = static_cast<double>(points.size());
  const double parameters = jump_at == 0 ? 2 : 3;
  const double correlation = lag_one_autocorrelation(fit.residuals, parameters);

  Line line{.slope = fit.slope, .freedom = count - parameters};
  line.independent_samples = count * (1 - correlation) / (1 + correlation);
  const double absorbed =
      std::min(parameters * count / line.independent_samples, std::max(parameters, count / 2));
  line.noise = std::max(std::sqrt(dot(fit.residuals, fit.residuals) / (count - absorbed)), fit.rounding);

  Values weights = fit.x;
  const double x_squares = dot(fit.x, fit.x);
  for (double& weight : weights) weight /= x_squares;
  line.slope_error = line.noise * spread_of(weights, correlation);
  if (jump_at == 0) return line;

  const auto before = static_cast<double>(jump_at);
  for (std::size_t index = 0; index < weights.size(); ++index) {
    weights[index] = (index < jump_at ? -1 / before : 1 / (count - before)) - weights[index] * fit.x_gap;
  }
  line.jump = fit.y_gap - fit.slope * fit.x_gap;
  line.jump_error = line.noise * spread_of(weights, correlation);
  return line;
}

Interval t_interval(const Line& line) {
  const double freedom =
      std::min(line.freedom, std::max(line.independent_samples - 2, fewest_degrees_of_freedom));
  const double margin = critical_t(freedom, interval_probability) * line.slope_error;
  return {line.slope, line.slope - margin, line.slope + margin};
}

double robust_scatter(PointSpan points) {
  constexpr double deviations_per_median = 1.4826;
  const Points level = without_drift(points);
  const double middle = median_point(level).y;
  Values distances;
  for (const Point point : level) distances.push_back(std::abs(point.y - middle));
  return deviations_per_median * median(distances);
}

std::optional<std::size_t> least_squares_change_point(PointSpan points) {
  const Regression fit = regress(points, 0);
  const auto count = static_cast<double>(points.size());
  const double x_squares = dot(fit.x, fit.x);
  std::optional<std::size_t> best;
  double most_explained = 0;
  Point sum_after;
  for (std::size_t index = points.size() - 1; index > 0; --index) {
    sum_after.x += fit.x[index];
    sum_after.y += fit.residuals[index];
    const double after = count - static_cast<double>(index);
    const double unlike_line = after * (1 - after / count) - sum_after.x * sum_after.x / x_squares;
    const double explained = sum_after.y / std::sqrt(unlike_line);
    if (explained > most_explained) {
      most_explained = explained;
      best = index;
    }
  }
  return best;
}

double critical_t(double freedom, double probability) {
  return boost::math::quantile(boost::math::complement(boost::math::students_t(freedom), probability));
}

}  // namespace memslope
