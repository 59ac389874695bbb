#include "testing/support/nights.h"

#include <fmt/chrono.h>

#include <cmath>
#include <numeric>

namespace memslope {
namespace {

double slope_in(const Series& series) { return slope_of(&series); }
double peak_in(const Series& series) { return series.peak; }

double deviation_of(const std::vector<const Result*>& repeats, Layer layer, double (*figure)(const Series&)) {
  std::vector<double> values;
  for (const Result* run : repeats) {
    if (const Series* series = run->observed.find(layer)) values.push_back(figure(*series));
  }
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return count > 1 ? std::sqrt(squares / (count - 1)) : 0;
}

}  // namespace

NightMaker::NightMaker(const Record& repeated, unsigned seed) : repeated_(&repeated), random_(seed) {
  for (const Result& cell : repeated.cells) repeats_[cell.id].push_back(&cell);
}

Record NightMaker::night(int number) {
  Record night{
      .started = start_of_night(number), .environments = repeated_->environments, .cases = repeated_->cases};
  std::normal_distribution<double> normal;
  for (const auto& [id, repeats] : repeats_) {
    Result& cell = night.cells.emplace_back(*repeats[random_() % repeats.size()]);
    cell.repeat = 0;
    for (auto& [layer, series] : cell.observed.series) {
      series.peak += normal(random_) * deviation_of(repeats, layer, peak_in);
      const double noise = normal(random_) * deviation_of(repeats, layer, slope_in);
      if (auto& slope = series.slope) slope = {slope->value + noise, slope->low + noise, slope->high + noise};
    }
  }
  return night;
}

std::vector<std::pair<std::string, Layer>> NightMaker::counted_leaks() const {
  std::vector<std::pair<std::string, Layer>> leaks;
  for (const auto& [id, repeats] : repeats_) {
    for (const Layer layer : {Layer::tensors, Layer::heap}) {
      if (std::ranges::all_of(repeats, [&](const Result* run) { return grows(run->observed.find(layer)); }))
        leaks.emplace_back(id, layer);
    }
  }
  return leaks;
}

std::string start_of_night(int number) {
  using namespace std::chrono;
  return fmt::format("{:%FT%TZ}", sys_seconds(sys_days(2026y / January / 1) + days(number) + 2h));
}

void scale_slope(Record& night, const std::string& cell, Layer layer, double factor) {
  Interval& slope =
      std::ranges::find(night.cells, cell, &Result::id)->observed.series.at(layer).slope.value();
  slope = {slope.value * factor, slope.low * factor, slope.high * factor};
}

}  // namespace memslope
