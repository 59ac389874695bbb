#include "census/walk.h"

#include <algorithm>

#include "census/buffers.h"
#include "census/groups.h"
#include "census/labels.h"

namespace memslope::census {
namespace {

// Roughly what libtorch takes from malloc for each.
constexpr long long tensor_bytes = 320;
constexpr long long autograd_node_bytes = 600;

constexpr long long largest_small_object = 512;  // Python serves larger ones from malloc

}  // namespace

Walk::Walk() {
  seen.insert(PyImport_GetModuleDict());
  for_each_entry(PyImport_GetModuleDict(), [&](Object*, Object* module) { seen.insert(module); });
  for (const Modules::Module& module : modules.all()) seen.insert(module.variables);
}

void Walk::add(PathNode& node, std::string_view name, Objects objects) {
  std::erase_if(objects, [&](const Object* object) { return !seen.insert(object); });
  if (!objects.empty()) add_claimed(node.child(name), std::move(objects));
}

void Walk::add_variable(PathNode& node, std::string_view name, Object* value) {
  if (seen.insert(value)) add_claimed(node.child("." + std::string(name)), {value});
}

void Walk::add_claimed(PathNode& node, Objects objects) { queue_.emplace_back(&node, std::move(objects)); }

void Walk::drain() {
  const std::ptrdiff_t earlier_graphs = std::ssize(graphs_);
  for (; !queue_.empty(); queue_.pop_front()) {
    auto& [node, objects] = queue_.front();
    Groups<Type*> by_type;
    for (Object* const object : std::exchange(objects, {})) by_type[object->type].push_back(object);
    for (auto& [type, alike] : by_type) visit(*node, std::move(alike));
  }
  // A shared graph goes to the tensor that is likeliest to outlive the step: a caller's before its callee's,
  // then one in an attribute or a container, then the variable made first.
  std::stable_partition(graphs_.begin() + earlier_graphs, graphs_.end(),
                        [](const auto& root) { return root.first->depth > 2; });
}

void Walk::follow_graphs() {
  for (drain(); !graphs_.empty(); drain()) {
    for (const auto& [node, root] : std::exchange(graphs_, {}))
      follow_graph(node->child("(graph)", PathRole::graph), root);
  }
}

void Walk::follow_graph(PathNode& node, Object* root) {
  if (!followed_nodes_.insert(root)) return;
  Objects graph = {root};
  for (std::size_t index = 0; index < graph.size(); ++index) {
    seen.insert(graph[index]);
    for (Object* const earlier : nodes_before(graph[index])) {
      if (followed_nodes_.insert(earlier)) graph.push_back(earlier);
    }
    add(node, "", saved_by(graph[index]));
  }
  node.add(Measure::nodes, std::ssize(graph));
  node.add(Measure::large, std::ssize(graph) * autograd_node_bytes);
  add_referents(node, graph);
}

void Walk::visit(PathNode& node, Objects alike) {
  using enum TypeFacts::Family;
  const TypeFacts& facts = facts_of(alike.front()->type);
  const bool has_references = alike.front()->type->is(Type::collected);
  const bool is_first = node.type.empty();
  if (is_first) {
    node.type = facts.name;
    node.is_users = modules.named(facts.module).is_users;
  }
  if (node.library_types.empty() && (is_first || node.name == "[*]") &&
      (facts.family == other || facts.family == task))
    node.library_types = library_types_of(alike.front()->type);
  if (facts.is_optimizer && !node.is_sealed()) node.child(".state").use = "optimizer_state";
  if (facts.is_attention_cache && !node.is_sealed()) node.use = "attention_cache";
  if (facts.family == type)
    std::erase_if(alike, [&](Object* each) { return !visit_class(node, static_cast<Type*>(each)); });
  weigh(node, alike, facts);
  if (!has_references) return;
  if (!node.is_sealed() && facts.family != type) {
    LabelledParts labelled = labelled_parts(alike, facts, seen);
    node.add(Measure::small, labelled.attribute_bytes);
    for (auto& [label, parts] : labelled.parts) {
      if (!parts.empty()) add_claimed(node.child(label), std::move(parts));
    }
  }
  add_referents(node, alike);
}

void Walk::weigh(PathNode& node, const Objects& alike, const TypeFacts& facts) {
  using enum TypeFacts::Family;
  for (const Measure measure : facts.counts) node.add(measure, std::ssize(alike));
  for (Object* const object : alike) {
    const long long bytes = bytes_of(object, facts);
    node.add(bytes > largest_small_object ? Measure::large : Measure::small, bytes);
    node.length += length_of(object, facts);
    if (facts.family == tensor) visit_tensor(node, object);
    if (facts.family == array) visit_array(node, object);
    if (facts.family == arrow) node.add(Measure::pooled, bytes_in_arrow(object));
    if (facts.family == task) visit_task(object);
    if (facts.family == cache || facts.name == "collections.deque")
      node.most_length += bound_of(object, facts);
    if (facts.family == pixels) node.add(Measure::large, bytes_of_pixels(object));
    if (const auto block = facts.family == storage ? read_storage(object) : std::nullopt)
      add_block(node, *block);
  }
}

// A pending task is like a thread: its function's variables live as long as it does, whoever refers to it.
void Walk::visit_task(Object* task) {
  const Type* const type = facts_of(task->type).family_base;
  static const Accessor state(type, "_state");
  static const Accessor coroutine_of(type, "_coro");
  static const Accessor code_of(&PyCoro_Type, "cr_code");
  Object* const coroutine = coroutine_of(task);
  if (text_of(state(task)) != "PENDING" || !is_a(coroutine, PyCoro_Type)) return;
  const Object* const code = code_of(coroutine);
  if (code == nullptr) return;
  PathNode& root = top.child(std::string(text_of(field_at(code, layout->code_name))) + "()");
  root.file = text_of(field_at(code, layout->code_file));
  root.type = task_type;
  ++root.count;
  add(root, "", {coroutine});
}

std::vector<std::string> Walk::library_types_of(Type* type) const {
  std::vector<std::string> names;
  for (Object* const base : items_of(type->mro)) {
    const TypeFacts& facts = facts_of(static_cast<Type*>(base));
    const bool is_plain = facts.module == "builtins" || facts.module == "abc" || facts.module == "typing";
    if (facts.name == "BaseException" || (!is_plain && !modules.named(facts.module).is_users))
      names.push_back(facts.name);
  }
  return names;
}

// Returns whether it is the user's own.
bool Walk::visit_class(PathNode& node, Type* type) {
  if (!modules.named(facts_of(type).module).is_users) {
    library_classes.push_back(type);
    return false;
  }
  for_each_entry(type->dict, [&](Object* name, Object* value) { add_variable(node, text_of(name), value); });
  return true;
}

void Walk::visit_tensor(PathNode& node, Object* tensor) {
  const TensorReading reading = read_tensor(tensor);
  node.add(Measure::large, tensor_bytes);
  node.add(Measure::opaque, reading.is_opaque ? 1 : 0);
  const TensorLinks links = links_of(tensor);
  for (Block block : reading.blocks) {
    if (links.node != nullptr && node.use.empty()) block.use = "activations";
    if (facts_of(tensor->type).is_parameter) block.use = "parameters";
    add_block(node, block);
  }
  if (reading.kind) ++node.tensors[*reading.kind];

  if (links.base != nullptr) bases.push_back(links.base);
  if (links.node != nullptr) graphs_.emplace_back(&node, links.node);
  seen.insert(links.node);  // or it would pass for one of the tensor's referents
  add_variable(node, "grad", links.gradient);
  add_variable(node, "_backward_hooks", links.backward_hooks);
  add_variable(node, "_post_accumulate_grad_hooks", links.accumulation_hooks);
}

void Walk::visit_array(PathNode& node, Object* array) {
  auto [kind, block, lender, items] = read_array(array);
  ++node.tensors[kind];
  add(node, "[*]", std::move(items));
  if (lender == nullptr) return add_block(node, block);
  if (facts_of(lender->type).family != TypeFacts::Family::tensor) return add(node, "", {lender});
  bases.push_back(lender);
  node.add(Measure::large, tensor_bytes);
  for (Block lent : read_tensor(lender).blocks) {
    lent.used = block.used;
    add_block(node, lent);
  }
}

void Walk::add_referents(PathNode& node, const Objects& objects) {
  Objects referents;
  for (Object* const object : objects) {
    for_each_referent(object, [&](Object* referent) {
      if (seen.insert(referent)) referents.push_back(referent);
    });
  }
  if (!referents.empty()) add_claimed(node, std::move(referents));
}

void Walk::add_block(PathNode& node, const Block& block) {
  const auto [entry, is_new] = blocks_.try_emplace(block.identity, &node, block);
  Block& known = entry->second.second;
  if (!is_new) known.used += block.used;
  if (block.use == "parameters") known.use = block.use;
  if (is_new && block.measure == Measure::shared) node.add(Measure::files, 1);
}

Uses Walk::weigh_blocks() {
  Uses uses;
  for (const auto& [identity, met] : blocks_) {
    const auto& [node, block] = met;
    const long long unused = node->role == PathRole::graph ? 0 : std::max(block.bytes - block.used, 0LL);
    node->add(block.measure, block.bytes - unused);
    if (unused > 0) node->child("(unused)", PathRole::unused).add(block.measure, unused);
    if (const std::string_view use = block.use.empty() ? node->use : block.use; !use.empty())
      (block.measure == Measure::device ? uses.device : uses.host)[use] += block.bytes;
  }
  return uses;
}

}  // namespace memslope::census
