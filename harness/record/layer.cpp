#include "record/layer.h"

#include "base/names.h"

namespace memslope {

std::string name_of(SeriesKey key) {
  return (key.scope == Scope::tree ? "" : name_of(key.scope) + " ") + name_of(key.layer);
}

SeriesKey series_named(const std::string& name) {
  const auto blank = name.find(' ');
  if (blank == std::string::npos) return {named<Layer>(name)};
  return {named<Layer>(name.substr(blank + 1)), named<Scope>(name.substr(0, blank))};
}

std::vector<Layer> tree_layers() {
  std::vector<Layer> layers;
  for (const Layer layer : every<Layer>()) {
    using enum Layer;
    if (!has(rss_layers, layer) &&
        !has(std::array{device_other, processes, shared_files, malloc, native_heap, log}, layer))
      layers.push_back(layer);
  }
  return layers;
}

}  // namespace memslope
