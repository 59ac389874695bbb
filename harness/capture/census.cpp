#include "capture/census.h"

namespace memslope {

const Place& Place::child(const std::string& name) const {
  static const Place none;
  const auto found = std::ranges::lower_bound(children, name, {}, &Place::name);
  return found != children.end() && found->name == name ? *found : none;
}

double Place::own_weight(const Measures& measures) const {
  double total = 0;
  for (const auto& [measure, amount] : weights) total += has(measures, measure) ? amount : 0;
  return total;
}

double Place::weight(const Measures& measures) const {
  double total = own_weight(measures);
  for (const Place& each : children) total += each.weight(measures);
  return total;
}

double Place::weight_as(Role wanted, const Measures& measures) const {
  if (role == wanted) return weight(measures);
  double total = 0;
  for (const Place& each : children) total += each.weight_as(wanted, measures);
  return total;
}

}  // namespace memslope
