// A census, as census/ writes it, is a tree of reference paths with the memory that each path keeps alive.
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
  // This counts the objects here if no name reaches them, and a function's threads or tasks.
  double count = 0;
  double length = 0;  // This is the total length of the containers among the objects here.
  std::map<Measure, double> weights;
  std::vector<HeldTensors> tensors;
  std::vector<RetentionNode> children;
  double most_length = 0;  // This is the bound on `length`, if the containers have one.
  bool is_users = false;   // The first object is of one of the user's own classes.
  Strings library_types;   // These are the classes from libraries that the first object is an instance of.
  std::map<Use, double> host_uses;  // Only the top has these two.
  std::map<Use, double> device_uses;

  // Returns the child with that name, or an empty node if there is none.
  [[nodiscard]] const RetentionNode& child(const std::string& name) const;

  [[nodiscard]] double own_weight(const Measures& measures) const;
  [[nodiscard]] double weight(const Measures& measures) const;

  // Returns the total weight of the nodes with that role, from this node down.
  [[nodiscard]] double weight_as(Role wanted, const Measures& measures) const;
};

}  // namespace memslope
