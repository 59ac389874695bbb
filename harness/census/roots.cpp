#include "census/roots.h"

#include <algorithm>
#include <set>

#include "census/variables.h"

namespace memslope::census {
namespace {

// The user's first, then the main thread's, then callers: their names stay the same.
std::vector<Frame> running_frames(const Modules& modules) {
  auto stacks = running_stacks();
  std::ranges::stable_partition(stacks, [](const auto& stack) {
    return !stack.empty() && !stack.front().function().ends_with("_bootstrap");
  });
  std::vector<Frame> frames;
  for (const auto& stack : stacks) frames.insert(frames.end(), stack.begin(), stack.end());
  std::ranges::stable_partition(frames,
                                [&](const Frame& frame) { return modules.are_users(frame.globals()); });
  return frames;
}

// A thread counts for each function that it is in. It was started for the outermost that is the user's, if
// one is.
void count_threads(Walk& walk) {
  const auto root_of = [&](const Frame& frame) {
    PathNode& root = walk.top.child(std::string(frame.function()) + "()");
    root.file = frame.file();
    return &root;
  };
  const auto rank = [&](const Frame& frame) {
    return std::pair(walk.modules.are_users(frame.globals()), !frame.file().ends_with("/threading.py"));
  };
  for (const std::vector<Frame>& stack : running_stacks()) {
    if (stack.empty()) continue;
    std::set<PathNode*> roots;
    std::ranges::transform(stack, std::inserter(roots, roots.end()), root_of);
    for (PathNode* const root : roots) ++root->count;
    PathNode* const target = root_of(std::ranges::max(stack, {}, rank));
    target->type = thread_type;
    target->add(Measure::threads, 1);
  }
}

void add_namespace(Walk& walk, std::string_view name, Object* variables) {
  PathNode& node = walk.top.child(name);
  node.file = file_of(variables);
  // In IPython `_oh` is `Out`, and `_`, `___` and `_7` are results that it holds.
  const bool is_ipythons = entry_of(variables, "_oh") != nullptr && entry_of(variables, "Out") != nullptr;
  for_each_entry(variables, [&](Object* key, Object* value) {
    const std::string_view variable = text_of(key);
    const bool is_alias =
        variable == "_oh" || variable.find_first_not_of("_0123456789") == std::string_view::npos;
    if (!is_ipythons || !is_alias) walk.add_variable(node, variable, value);
  });
}

// A library's function may have taken a container of its module or class into a local variable. That is left
// to its lasting name, or its path would depend on where the program happens to be.
void add_lasting_containers(const Frame& frame, std::set<Object*>& lasting) {
  const auto add_entries = [&](Object* variables) {
    for_each_entry(variables, [&](Object*, Object* value) {
      const TypeFacts::Family family = facts_of(value->type).family;
      if (family == TypeFacts::Family::dict || family == TypeFacts::Family::sequence) lasting.insert(value);
    });
  };
  add_entries(frame.globals());
  frame.for_each_variable([&](std::string_view name, Object* value) {
    if (Object* const self = outside_cell(value); name == "self" && self != nullptr) {
      for (Object* const base : items_of(self->type->mro)) add_entries(static_cast<Type*>(base)->dict);
    }
  });
}

void add_frame(Walk& walk, const Frame& frame, const std::set<Object*>& lasting) {
  if (walk.seen.insert(frame.globals())) {  // as runpy and exec make them
    const std::string_view name = text_of(entry_of(frame.globals(), "__name__"));
    add_namespace(walk, name.empty() ? "exec" : name, frame.globals());
  }
  const auto add = [&](std::string_view name, Object* value) {
    if (lasting.contains(outside_cell(value))) return;
    // The event loop's functions hold the main coroutine, which has a better name as a task.
    if (is_a(value, PyCoro_Type) && frame.file().find("/asyncio/") != std::string_view::npos) return;
    PathNode& node = walk.top.child(std::string(frame.function()) + "()");
    node.file = frame.file();
    if (value != outside_cell(value)) walk.seen.insert(value);
    walk.add_variable(node, name, outside_cell(value));
  };
  frame.for_each_variable(add);
  if (walk.seen.insert(frame.own_namespace()))
    for_each_entry(frame.own_namespace(), [&](Object* name, Object* value) { add(text_of(name), value); });
}

// Most of a library's variables are code or constants, whose names would only fill the result.
void add_library_variables(Walk& walk, PathNode& node, Object* variables, Objects& code) {
  static const std::array constants = {&PyUnicode_Type,  &PyLong_Type,       &PyFloat_Type,
                                       &PyBool_Type,     &PyTuple_Type,      &PyFrozenSet_Type,
                                       &PyProperty_Type, &PyClassMethod_Type};
  for_each_entry(variables, [&](Object* name, Object* value) {
    const bool is_callable =
        value->type->call != nullptr && !is_native_type(value->type, "functools._lru_cache_wrapper");
    if (is_callable || std::ranges::count(constants, value->type) > 0 || text_of(name).starts_with("__")) {
      code.push_back(value);
    } else {
      walk.add_variable(node, text_of(name), value);
    }
  });
}

void add_classes_and_code(Walk& walk, Objects code) {
  PathNode& all_code = walk.top.child("(code of libraries)", PathRole::library);
  all_code.depth = PathNode::deepest;
  for (walk.drain(); !walk.library_classes.empty() || !code.empty(); walk.drain()) {
    const std::vector<Type*> classes = std::exchange(walk.library_classes, {});
    for (Type* const type : classes) {
      const TypeFacts& facts = facts_of(type);
      add_library_variables(walk, walk.top.child(facts.module, PathRole::library).child("." + facts.own_name),
                            type->dict, code);
    }
    walk.drain();
    // A class's own dict has been gone through. Its tuples have its bases.
    for (Type* const type : classes) {
      for_each_referent(type, [&](Object* part) {
        if (part == type->dict) walk.seen.insert(part);
        code.push_back(part);
      });
    }
    walk.add(all_code, "", std::exchange(code, {}));
  }
  walk.follow_graphs();
}

}  // namespace

void add_users_variables(Walk& walk) {
  const std::vector<Frame> frames = running_frames(walk.modules);
  for (const Frame& frame : frames) walk.seen.insert(frame.as_object());
  count_threads(walk);
  add_namespace(walk, "__main__", walk.modules.named("__main__").variables);
  for (const Modules::Module& module : walk.modules.all()) {
    if (module.is_users) add_namespace(walk, module.name, module.variables);
  }
  walk.drain();
  std::set<Object*> lasting;
  for (const Frame& frame : frames) {
    if (!walk.modules.are_users(frame.globals())) add_lasting_containers(frame, lasting);
    add_frame(walk, frame, lasting);
    walk.drain();
  }
  walk.follow_graphs();

  if (Object* const variables = walk.modules.named("multiprocessing.process").variables) {
    walk.add_variable(walk.top.child("multiprocessing.process"), "_children",
                      entry_of(variables, "_children"));
    walk.follow_graphs();
  }
}

void add_libraries(Walk& walk) {
  Objects code;
  for (const Modules::Module& module : walk.modules.all()) {
    if (module.is_users) continue;
    PathNode& node = walk.top.child(module.name, PathRole::library);
    node.file = file_of(module.variables);
    add_library_variables(walk, node, module.variables, code);
  }
  add_classes_and_code(walk, std::move(code));
}

void add_library_classes(Walk& walk) { add_classes_and_code(walk, {}); }

}  // namespace memslope::census
