#include "census/path.h"

#include <algorithm>
#include <boost/json/value_from.hpp>
#include <numeric>

#include "base/json.h"

namespace memslope::census {
namespace {

bool is_light(const PathNode& node) {
  constexpr long long least_bytes = 2048;
  const auto counts = [&](Measure measure) { return node.weights.at(static_cast<std::size_t>(measure)) > 0; };
  return node.children.empty() && std::reduce(node.weights.begin(), node.weights.end()) < least_bytes &&
         std::ranges::none_of(std::array{Measure::processes, Measure::threads, Measure::files}, counts);
}

void absorb_light_children(PathNode& node) {
  for (auto& [name, child] : node.children) absorb_light_children(child);
  std::erase_if(node.children, [&](const auto& entry) {
    const PathNode& child = entry.second;
    const bool is_users_root = node.name.empty() && child.role == PathRole::named;
    if (is_users_root || !is_light(child)) return false;
    std::ranges::transform(node.weights, child.weights, node.weights.begin(), std::plus());
    return true;
  });
}

JsonObject json_of(const PathNode& node) {
  constexpr std::size_t most_kinds = 3;
  std::vector<std::pair<PathNode::TensorKind, long long>> tensors(node.tensors.begin(), node.tensors.end());
  std::ranges::stable_sort(tensors, std::greater(), [](const auto& entry) {
    const std::vector<std::int64_t>& shape = std::get<0>(entry.first);
    return std::accumulate(shape.begin(), shape.end(), static_cast<double>(entry.second), std::multiplies());
  });
  tensors.resize(std::min(tensors.size(), most_kinds));
  JsonArray kinds;
  for (const auto& [kind, count] : tensors) {
    const auto& [shape, dtype, device] = kind;
    kinds.push_back(
        {{"count", count}, {"shape", boost::json::value_from(shape)}, {"dtype", dtype}, {"device", device}});
  }
  JsonObject weights;
  for (const auto& [measure, name] : magic_enum::enum_entries<Measure>()) {
    if (const long long amount = node.weights.at(static_cast<std::size_t>(measure))) weights[name] = amount;
  }
  JsonObject json = {{"name", node.name},   {"role", magic_enum::enum_name(node.role)},
                     {"type", node.type},   {"file", node.file},
                     {"count", node.count}, {"length", node.length},
                     {"tensors", kinds},    {"weights", weights}};
  if (node.is_users) json["is_users"] = true;
  if (node.most_length > 0) json["most_length"] = node.most_length;
  if (!node.library_types.empty()) json["library_types"] = boost::json::value_from(node.library_types);
  JsonArray& children = json["children"].emplace_array();
  for (const auto& [name, child] : node.children) children.push_back(json_of(child));
  return json;
}

}  // namespace

PathNode& PathNode::child(std::string_view child_name, PathRole child_role) {
  constexpr int levels_in_a_library = 3;
  // A repeated name is a chain, as in node.next.next.
  if (child_name.empty() || child_name == name ||
      (child_role == PathRole::named ? is_sealed() : child_role == role))
    return *this;
  auto found = children.find(child_name);
  if (found == children.end()) {
    const bool is_foreign = child_role == PathRole::library || child_role == PathRole::unnamed;
    found = children.emplace(child_name, PathNode()).first;
    found->second = {found->first, child_role, is_foreign ? deepest - levels_in_a_library : depth + 1};
    found->second.use = child_role == PathRole::graph ? "activations"
                        : child_name == ".grad"       ? "gradients"
                                                      : use;
  }
  return found->second;
}

std::string to_json_text(PathNode& top, const Uses& uses) {
  absorb_light_children(top);
  JsonObject json = json_of(top);
  json["host_uses"] = boost::json::value_from(uses.host);
  json["device_uses"] = boost::json::value_from(uses.device);
  return compact_text(json) + '\n';
}

}  // namespace memslope::census
