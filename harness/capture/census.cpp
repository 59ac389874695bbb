#include "capture/census.h"

namespace memslope {

const RetentionNode& RetentionNode::child(const std::string& name) const {
  static const RetentionNode none;
  const auto found = std::ranges::lower_bound(children, name, {}, &RetentionNode::name);
  return found != children.end() && found->name == name ? *found : none;
}

double RetentionNode::own_weight(const Measures& measures) const {
  double total = 0;
  for (const auto& [measure, amount] : weights) total += has(measures, measure) ? amount : 0;
  return total;
}

double RetentionNode::weight(const Measures& measures) const {
  double total = own_weight(measures);
  for (const RetentionNode& each : children) total += each.weight(measures);
  return total;
}

double RetentionNode::weight_as(Role wanted, const Measures& measures) const {
  if (role == wanted) return weight(measures);
  double total = 0;
  for (const RetentionNode& each : children) total += each.weight_as(wanted, measures);
  return total;
}

}  // namespace memslope
