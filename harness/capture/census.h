// One census, as census/ writes it: a tree of paths, with what each keeps.
#pragma once

#include "census/format.h"
#include "record/finding.h"

namespace memslope {

using Measures = std::vector<Measure>;

struct RetentionNode {
  using Role = PathRole;

  std::string name;
  Role role = Role::named;
  std::string type;
  std::string file;
  double count = 0;   // of the objects here, where no name reaches them
  double length = 0;  // of the containers among them
  std::map<Measure, double> weights;
  std::vector<HeldTensors> tensors;
  std::vector<RetentionNode> children;

  // An empty place where it has none of that name.
  [[nodiscard]] const RetentionNode& child(const std::string& name) const;

  [[nodiscard]] double own_weight(const Measures& measures) const;
  [[nodiscard]] double weight(const Measures& measures) const;

  // Of the places with that role, here and beneath.
  [[nodiscard]] double weight_as(Role wanted, const Measures& measures) const;
};

}  // namespace memslope
