// The objects that the cycle collector knows of, and that no name reaches.
#include "census/groups.h"
#include "census/roots.h"

namespace memslope::census {
namespace {

// PyGC_Head. It lies before each object that the collector tracks, and links those of a generation in a ring.
struct GcLink {
  std::uintptr_t tagged_next;
  std::uintptr_t previous;

  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  [[nodiscard]] GcLink* next() const { return reinterpret_cast<GcLink*>(tagged_next & ~std::uintptr_t{3}); }
  Object* object() { return reinterpret_cast<Object*>(this + 1); }
};

// gc.get_objects() would call the program's audit hooks, and leave out what is frozen.
Objects unseen_objects(ObjectSet& seen, const Object* newest, const GcLink* youngest) {
  constexpr std::size_t generation_bytes = 24;
  Objects objects;
  for (const std::size_t offset : {0UL, generation_bytes, 2 * generation_bytes, layout->frozen_generation}) {
    const auto* const head =
        reinterpret_cast<const GcLink*>(reinterpret_cast<const char*>(youngest) + offset);
    for (GcLink* link = head->next(); link != head && link->object() != newest; link = link->next()) {
      if (!seen.contains(link->object())) objects.push_back(link->object());
    }
  }
  return objects;
}

// A new object is the last in the ring of the youngest generation, so that ring's head comes next.
const GcLink* youngest_generation() { return (reinterpret_cast<GcLink*>(PyList_New(0)) - 1)->next(); }

// Those with more references than they have to each other, as the collector would find.
Objects held_from_outside(const Objects& objects) {
  boost::unordered_flat_map<Object*, std::int64_t> outside(objects.size());
  for (Object* const object : objects) outside[object] = object->references;
  for (Object* const object : objects) {
    for_each_referent(object, [&](Object* referent) {
      if (const auto found = outside.find(referent); found != outside.end()) --found->second;
    });
  }
  Objects held = objects;
  std::erase_if(held, [&](Object* object) { return outside.at(object) <= 0; });
  return held;
}

// atexit does not show what it keeps, but that loses a reference when it lets go. Nothing is freed meanwhile:
// the candidates get one more reference, and its tuples and dicts of arguments are caught in their
// destructors' place.
void add_exit_handlers(Walk& walk, const Objects& candidates) {
  constexpr std::ptrdiff_t module_methods = 64;  // in a PyModuleDef
  Object* const module = walk.modules.named("atexit").object;
  const void* const definition = module != nullptr ? PyModule_GetDef(module) : nullptr;
  if (definition == nullptr) return;
  const auto* const methods = field_at<const Method*>(definition, module_methods);
  PathNode& node = walk.top.child("atexit", PathRole::library).child(".register()");
  node.length += take_number(Accessor(methods, "_ncallbacks")(module));

  std::vector<std::uint32_t> before;
  for (Object* const candidate : candidates) {
    Py_IncRef(candidate);
    before.push_back(candidate->references);
  }
  static Objects released;
  const auto catch_instead = +[](Object* object) { released.push_back(object); };
  const auto free_tuple = std::exchange(PyTuple_Type.dealloc, catch_instead);
  const auto free_dict = std::exchange(PyDict_Type.dealloc, catch_instead);
  Accessor(methods, "_clear")(module);
  PyTuple_Type.dealloc = free_tuple;
  PyDict_Type.dealloc = free_dict;
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    if (candidates[index]->references < before[index]) released.push_back(candidates[index]);
  }
  walk.add(node, "[*]", released);
  walk.drain();
}

// As a leaf does after backward(create_graph=True).
bool owns_its_graph(Object* object) {
  if (facts_of(object->type).family != TypeFacts::Family::tensor) return false;
  Object* const gradient = links_of(object).gradient;
  return gradient != nullptr && links_of(gradient).node != nullptr;
}

}  // namespace

void add_unreached(Walk& walk, const Object* newest) {
  for (const Object* const base : walk.bases) walk.seen.insert(base);
  const Objects rest = unseen_objects(walk.seen, newest, youngest_generation());
  const Objects held = held_from_outside(rest);
  add_exit_handlers(walk, held);

  PathNode& unnamed = walk.top.child("(unnamed)", PathRole::unnamed);
  Groups<PathNode*> by_node;
  for (Object* const object : held) {
    if (!walk.seen.insert(object)) continue;
    PathNode& node = unnamed.child(facts_of(object->type).name);
    ++node.count;
    by_node[owns_its_graph(object) ? &node.child("(graph)", PathRole::graph) : &node].push_back(object);
  }
  for (auto& [node, objects] : by_node) walk.add_claimed(*node, std::move(objects));
  add_library_classes(walk);
  walk.add(walk.top.child("(garbage)", PathRole::garbage), "", rest);
  walk.follow_graphs();
}

}  // namespace memslope::census
