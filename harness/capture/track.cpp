#include "capture/track.h"

#include <algorithm>

namespace memslope {

void Track::add(double x, double y) {
  x = rounded(x);
  y = rounded(y);
  highest_ = points_.empty() ? y : std::max(highest_, y);
  if (points_.empty() || x > points_.back().x) points_.push_back({x, y});
  if (x == points_.back().x) points_.back().y = std::min(points_.back().y, y);
  if (points_.size() >= capacity) compact();
}

std::optional<double> Track::first_at(double level) const {
  const auto found = std::ranges::lower_bound(points_, level, {}, &Point::y);
  return found != points_.end() ? std::optional(found->x) : std::nullopt;
}

void Track::compact() {
  constexpr double buckets = 768;
  constexpr double buckets_per_age = 24;
  const double end = points_.back().x;
  const double widest = (end - points_.front().x) / buckets;
  Points kept = {points_.front()};
  double bucket_end = points_.front().x;
  for (const Point point : std::span(points_).subspan(1)) {
    if (point.x > bucket_end) {
      bucket_end = point.x + std::min(widest, (end - point.x) / buckets_per_age);
      kept.push_back(point);
    } else if (point.y < kept.back().y) {
      kept.back() = point;
    }
  }
  points_ = std::move(kept);
}

void add(LayerTracks& tracks, double x, const Amounts& amounts) {
  for (const auto& [layer, amount] : amounts) tracks[layer].add(x, amount);
}

PointSpan points_of(const LayerTracks& tracks, Layer layer) {
  const auto found = tracks.find(layer);
  return found == tracks.end() ? PointSpan() : found->second.points();
}

PointSpan footprint_in(const LayerTracks& tracks) {
  return points_of(tracks, tracks.contains(Layer::footprint) ? Layer::footprint : Layer::rss);
}

}  // namespace memslope
