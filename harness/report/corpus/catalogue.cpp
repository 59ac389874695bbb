#include "report/corpus/catalogue.h"

#include <boost/json/value_from.hpp>

#include "base/json.h"
#include "base/names.h"
#include "record/allocators.h"
#include "report/render/document.h"

namespace memslope {
namespace {

Strings device_names(const Variant& variant) {
  Strings names;
  for (const auto& [device, rows] : variant.expectations) names.push_back(name_of(device));
  return names;
}

std::string remedies_of(const Case& each) {
  Strings remedies;
  for (const Variant& variant : each.variants) {
    // Those in Python repeat the port's.
    if (variant.note.role != Role::remedy || variant.note.python != each.variants.front().note.python)
      continue;
    remedies.push_back(variant.note.summary +
                       (variant.note.remark.empty() ? "" : " (" + variant.note.remark + ")"));
  }
  if (!each.note.fixed_by.empty()) remedies.push_back("Use PyTorch " + each.note.fixed_by + " or later");
  return join(remedies, "\n");
}

// The first layer whose growth the case asserts; none where the report is not reproduced and nothing else
// grows.
std::optional<Layer> layer_that_grows(const Case& each) {
  for (const Variant& variant : each.variants) {
    if (variant.note.role != Role::fault || variant.note.planted) continue;
    for (const Device device : every<Device>()) {
      if (const auto series = growth_asserted_by(variant, device); !series.empty())
        return series.front().scope == Scope::tree ? series.front().layer : Layer::rss;
    }
  }
  return std::nullopt;
}

std::string heading_for(std::optional<Layer> layer) {
  if (!layer) return "Reported as leaks, but not reproduced";
  const std::map<Layer, std::string> headings = {
      {Layer::tensors, "Tensors pile up, on the host or the GPU (the layer tensors)"},
      {Layer::heap, "RSS grows, but tensors do not (the layer heap)"},
      {Layer::allocator, "RSS is high or grows, though the memory was freed (the layer allocator)"},
      {Layer::copy_on_write,
       "Memory grows with DataLoader workers, and no process's RSS shows it (the layer copy_on_write)"},
      {Layer::rss, "One process's RSS rises, but it takes no memory of its own"},
      {Layer::device_tensors, "GPU memory stays allocated when no tensor is left (the layer device_tensors)"},
      {Layer::device_cache, "The GPU has far more reserved than allocated (the layer device_cache)"},
      {Layer::pinned, "Pinned host memory stays high (the layer pinned)"},
      {Layer::threads, "DataLoader workers pile up, with their threads (the layer threads)"},
      {Layer::live, "Python objects pile up (the layers heap and mapped)"},
      {Layer::descriptors, "Too many open files (the layer descriptors)"},
  };
  return headings.contains(*layer) ? headings.at(*layer) : "The layer " + name_of(*layer) + " grows";
}

}  // namespace

std::string list_as_text(const std::vector<Case>& cases) {
  Document document;
  for (const Case& each : cases) {
    document.add(Block::Kind::heading, each.note.id + ": " + each.note.title);
    if (!each.note.saw.empty()) document.add(Block::Kind::heading, each.note.saw);
    document.add(Block::Kind::heading, "Source: " + each.note.source);
    std::vector<Strings> rows = {{"variant", "role", "runs on", "what it does"}};
    for (const Variant& variant : each.variants) {
      const std::string only = variant.allocators.empty() ? "" : " (" + join(variant.allocators, ", ") + ")";
      rows.push_back({variant.note.name, name_of(variant.note.role), join(device_names(variant), ", ") + only,
                      variant.note.summary});
    }
    document.table(rows);
  }
  return to_text(document);
}

std::string list_as_json(const std::vector<Case>& cases) {
  using boost::json::value_from;
  JsonArray list;
  for (const Case& each : cases) {
    JsonArray variants;
    for (const Variant& variant : each.variants) {
      variants.push_back({{"name", variant.note.name},
                          {"role", name_of(variant.note.role)},
                          {"summary", variant.note.summary},
                          {"devices", value_from(device_names(variant))},
                          {"allocators", value_from(variant.allocators.empty() ? default_allocators()
                                                                               : variant.allocators)}});
    }
    const CaseNote& note = each.note;
    Facts scales;
    for (const auto& [profile, scale] : note.scales) scales[name_of(profile)] = scale;
    const auto layer = layer_that_grows(each);
    list.push_back({{"id", note.id},
                    {"title", note.title},
                    {"source", note.source},
                    {"question", note.question},
                    {"answer", note.answer},
                    {"saw", note.saw},
                    {"cause", name_of(note.cause.value_or(Cause::unknown))},
                    {"fidelity", name_of(note.fidelity)},
                    {"port", note.port},
                    {"scales", value_from(scales)},
                    {"symptom", layer ? name_of(*layer) : ""},
                    {"variants", variants}});
  }
  return indented_text(list);
}

std::string symptom_guide(const std::vector<Case>& cases) {
  std::vector<std::optional<Layer>> layers;
  for (const Layer layer : every<Layer>()) layers.emplace_back(layer);
  layers.emplace_back();
  Document document;
  for (const auto layer : layers) {
    std::vector<Strings> rows = {{"case", "what happens", "why", "what to change"}};
    for (const Case& each : cases) {
      const CaseNote& note = each.note;
      if (layer_that_grows(each) == layer)
        rows.push_back(
            {note.id, note.saw.empty() ? note.question : note.saw, note.answer, remedies_of(each)});
    }
    if (rows.size() > 1) document.add(Block::Kind::heading, heading_for(layer));
    document.table(rows);
  }
  return to_markdown(document);
}

}  // namespace memslope
