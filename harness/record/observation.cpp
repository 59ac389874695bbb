#include "record/observation.h"

namespace memslope {

Series make_series(PointSpan points, Unit unit, double least_rise) {
  return {{fit_trend(points, least_rise)}, unit, thin(points, recorded_samples)};
}

Series make_series(PointSpan points, Layer layer) {
  return make_series(points, traits_of(layer).unit, traits_of(layer).least_rise);
}

const Series* find_series(const SeriesByLayer& series, Layer layer) {
  const auto found = series.find(layer);
  return found == series.end() ? nullptr : &found->second;
}

bool grows(const Series* series) { return series != nullptr && series->trend == Trend::growing; }

double slope_of(const Series* series) {
  return series != nullptr && series->slope ? series->slope->value : 0;
}

const Series* Observation::find(SeriesKey key) const {
  if (key.scope == Scope::tree) return find(key.layer);
  const auto process = std::ranges::find(processes, key.scope == Scope::root, &Process::root);
  return process == processes.end() ? nullptr : find_series(process->series, key.layer);
}

std::optional<Layer> Observation::main_layer() const {
  for (const Layer layer : {Layer::footprint, Layer::rss, Layer::log}) {
    if (series.contains(layer)) return layer;
  }
  return std::nullopt;
}

const Series* Observation::main_series() const {
  const auto layer = main_layer();
  return layer ? find(*layer) : nullptr;
}

}  // namespace memslope
