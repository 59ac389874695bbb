// Goes through objects breadth first, so that each is weighed once, at its shortest path.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "census/modules.h"
#include "census/object_set.h"
#include "census/torch.h"

namespace memslope::census {

class Walk {
 public:
  Walk();

  // Queues those that have not been met, for the node's child of that name.
  void add(PathNode& node, std::string_view name, Objects objects);
  void add_variable(PathNode& node, std::string_view name, Object* value);
  void add_claimed(PathNode& node, Objects objects);

  // Weighs all that is queued, and what that reaches.
  void drain();

  // Drains too. It comes after the names, so that a graph is not charged for the parameters that it saves.
  void follow_graphs();

  // Once, at the end: each block goes to where it was first met.
  Uses weigh_blocks();

  const Modules modules;
  PathNode top;
  ObjectSet seen;
  Objects bases;                       // tensors of which views and arrays use a part
  std::vector<Type*> library_classes;  // that have been met, but not gone through

 private:
  void visit(PathNode& node, Objects alike);
  void weigh(PathNode& node, const Objects& alike, const TypeFacts& facts);
  void visit_tensor(PathNode& node, Object* tensor);
  void visit_array(PathNode& node, Object* array);
  void visit_task(Object* task);
  [[nodiscard]] std::vector<std::string> library_types_of(Type* type) const;
  bool visit_class(PathNode& node, Type* type);
  void follow_graph(PathNode& node, Object* root);
  void add_referents(PathNode& node, const Objects& objects);
  void add_block(PathNode& node, const Block& block);

  std::deque<std::pair<PathNode*, Objects>> queue_;
  std::vector<std::pair<PathNode*, Object*>> graphs_;
  ObjectSet followed_nodes_;
  boost::unordered_flat_map<std::uintptr_t, std::pair<PathNode*, Block>> blocks_;
};

}  // namespace memslope::census
