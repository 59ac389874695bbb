#include "testing/support/shapes.h"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>

#include "testing/support/random.h"
#include "trend/trend.h"

namespace memslope {
namespace {

constexpr double rise = 20;

// Boost's distributions give the same numbers with every standard library.
// A height for each fraction of the run, and the late slope in the same units.
struct Curve {
  std::function<double(double)> height;
  double late_slope = 0;
};

Shape shape(std::string name, bool grows, double correlation,
            const std::function<Curve(Random&)>& draw_curve) {
  return {std::move(name), grows, [=](std::size_t samples, Random& random) {
            const Curve curve = draw_curve(random);
            const auto length = static_cast<double>(samples);
            boost::random::normal_distribution<> normal;
            Example example{.points = {}, .true_slope = curve.late_slope / length};
            double noise = normal(random);
            for (std::size_t index = 0; index < samples; ++index) {
              const auto x = static_cast<double>(index);
              noise = correlation * noise + std::sqrt(1 - correlation * correlation) * normal(random);
              example.points.push_back({x, 1000 + curve.height(x / length) + noise});
            }
            return example;
          }};
}

Curve level(Random& /*random*/) {
  return {[](double) { return 0.0; }};
}
Curve line(Random& /*random*/) {
  return {[](double at) { return rise * at; }, rise};
}

Curve sawtooth(Random& random, double drift) {
  const double teeth = between(random, 5, 40);
  const double height = between(random, 3, 20);
  const double phase = between(random, 0, 1);
  return {[=](double at) { return height * std::fmod(teeth * at + phase, 1) + drift * at; }, drift};
}

Curve spikes(Random& random) {
  const double share = between(random, 0.01, 0.05);
  return {[&random, share](double) { return between(random, 0, 1) < share ? between(random, 10, 100) : 0; }};
}

Curve warm_up(Random& random) {
  const double height = between(random, 20, 200);
  const double time = between(random, 0.01, 0.07);
  return {[=](double at) { return height * (1 - std::exp(-at / time)); }};
}

Curve late_jump(Random& random) {
  const double height = between(random, 5, 100);
  const double when = between(random, 0.5, 0.99);
  return {[=](double at) { return at < when ? 0 : height; }};
}

Curve cache(Random& random, double leak) {
  const double height = between(random, 20, 200);
  const double full = between(random, 0.15, 0.4);
  return {[=](double at) { return height * std::min(at / full, 1.0) + leak * std::max(at - full, 0.0); },
          leak};
}

Curve staircase(Random& random) {
  const double stairs = between(random, 6, 30);
  const double phase = between(random, 0, 1);
  return {[=](double at) { return rise / stairs * std::floor(stairs * at + phase); }, rise};
}

Curve late_leak(Random& random) {
  const double start = between(random, 0.2, 0.5);
  const double slope = rise / (1 - start);
  return {[=](double at) { return slope * std::max(at - start, 0.0); }, slope};
}

}  // namespace

Points sampled(int count, const std::function<double(double)>& height) {
  Points points;
  for (int step = 0; step < count; ++step) points.push_back({static_cast<double>(step), height(step)});
  return points;
}

std::vector<Shape> generated_shapes() {
  return {
      shape("white noise", false, 0, level),
      shape("noise, autocorrelation 0.5", false, 0.5, level),
      shape("noise, autocorrelation 0.8", false, 0.8, level),
      shape("sawtooth", false, 0, [](Random& random) { return sawtooth(random, 0); }),
      shape("spikes", false, 0, spikes),
      shape("warm-up", false, 0, warm_up),
      shape("one late jump", false, 0, late_jump),
      shape("cache, full by 40%", false, 0, [](Random& random) { return cache(random, 0); }),
      shape("line", true, 0, line),
      shape("line, autocorrelation 0.5", true, 0.5, line),
      shape("line, autocorrelation 0.8", true, 0.8, line),
      shape("staircase", true, 0, staircase),
      shape("sawtooth with drift", true, 0, [](Random& random) { return sawtooth(random, rise); }),
      shape("cache, then a leak", true, 0, [](Random& random) { return cache(random, rise); }),
      shape("leak that starts by halfway", true, 0, late_leak),
  };
}

Rates rates_of(const std::vector<Example>& examples, double least_rise) {
  Rates counts;
  for (const Example& example : examples) {
    const Fit fit = fit_trend(example.points, least_rise);
    if (fit.trend == Trend::growing) ++counts.growing;
    if (fit.trend == Trend::inconclusive) ++counts.inconclusive;
    const double rounding = example.true_slope * 1e-9;
    if (fit.slope && fit.slope->low - rounding <= example.true_slope &&
        example.true_slope <= fit.slope->high + rounding)
      ++counts.covered;
  }
  const auto all = static_cast<double>(examples.size());
  return {counts.growing / all, counts.inconclusive / all, counts.covered / all};
}

Rates rates_for(const Shape& shape, std::size_t samples, std::size_t examples) {
  std::seed_seq seed(shape.name.begin(), shape.name.end());
  Random random(seed);
  std::vector<Example> drawn;
  while (drawn.size() < examples) drawn.push_back(shape.draw(samples, random));
  return rates_of(drawn, 0);
}

bool meets_targets(const Shape& shape, const Rates& rates) {
  return rates.inconclusive <= 0.1 &&
         (shape.grows ? rates.growing >= 0.99 && rates.covered >= 0.9 : rates.growing <= 0.01);
}

}  // namespace memslope
