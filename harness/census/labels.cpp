#include "census/labels.h"

#include "census/groups.h"
#include "census/variables.h"

namespace memslope::census {
namespace {

// Names stand for themselves while there are few. Many are data, and share one label.
class NamedParts {
 public:
  NamedParts(std::size_t most_names, ObjectSet& seen) : most_names_(most_names), seen_(seen) {}

  void add(std::string_view name, Object* value) {
    if (!are_data_ && named_.size() == most_names_ && !named_.contains(name)) take_for_data();
    Objects& group = are_data_ ? data_ : named_[name];
    if (seen_.insert(value)) group.push_back(value);
  }

  [[nodiscard]] bool would_add_name(std::string_view name) const {
    return !are_data_ && !named_.contains(name);
  }

  void take_for_data() {
    are_data_ = true;
    for (auto& [name, objects] : std::exchange(named_, {}))
      data_.insert(data_.end(), objects.begin(), objects.end());
  }

  void move_into(LabelledParts& labelled, const auto& label_for, const char* data_label) {
    for (auto& [name, objects] : named_) labelled.parts.emplace_back(label_for(name), std::move(objects));
    labelled.parts.emplace_back(data_label, std::move(data_));
  }

 private:
  std::size_t most_names_;
  ObjectSet& seen_;
  Groups<std::string_view> named_;
  Objects data_;
  bool are_data_ = false;
};

void add_variables_of(const Objects& alike, const TypeFacts& facts, ObjectSet& seen,
                      LabelledParts& labelled) {
  using enum TypeFacts::Family;
  constexpr std::size_t most_attributes = 128;
  constexpr std::string_view numbered = "0";
  NamedParts parts(most_attributes, seen);
  const auto add = [&](std::string_view name, Object* value) {
    parts.add(name.find_first_not_of("0123456789") == std::string_view::npos ? numbered : name, value);
  };
  const VisitVariable add_variable = [&](std::string_view name, Object* value) {
    // An nn.Module's children read as its attributes, and so does what a web application keeps in its state.
    const bool is_table = name == "_modules" || name == "_parameters" || name == "_buffers" ||
                          (name == "_state" && facts.name == "starlette.datastructures.State");
    if (!is_table || !is_a(value, PyDict_Type)) return add(name, value);
    for_each_entry(value, [&](Object* key, Object* child) { add(text_of(key), child); });
  };
  for (Object* const object : alike) {
    if (facts.family == function) for_each_variable_of_function(object, add_variable);
    if (facts.family == generator) for_each_variable_of_generator(object, add_variable);
    if (facts.family == method) add("__self__", PyMethod_Self(object));
    labelled.attribute_bytes += for_each_attribute(object, facts, add_variable);
  }
  parts.move_into(
      labelled, [&](std::string_view name) { return name == numbered ? "[*]" : "." + std::string(name); },
      ".*");
}

void add_entries_of(const Objects& dicts, ObjectSet& seen, LabelledParts& labelled) {
  constexpr std::size_t most_keys = 16;
  NamedParts parts(most_keys, seen);
  Objects keys;  // a dict's traversal leaves out those that are strings
  for (Object* const dict : dicts) {
    for_each_entry(dict, [&](Object* key, Object* value) {
      const std::string_view name = text_of(key);
      if (parts.would_add_name(name) && (name.empty() || PyUnicode_IsIdentifier(key) == 0))
        parts.take_for_data();
      parts.add(name, value);
      if (name.empty()) parts.add(name, key);
      if (!name.empty() && seen.insert(key)) keys.push_back(key);
    });
  }
  parts.move_into(labelled, [](std::string_view name) { return "['" + std::string(name) + "']"; }, "[*]");
  labelled.parts.emplace_back("", std::move(keys));
}

void add_items_of(const Objects& sequences, const Type& base, ObjectSet& seen, LabelledParts& labelled) {
  Objects items;
  for (Object* const sequence : sequences) {
    const std::ptrdiff_t earlier = std::ssize(items);
    for_each_referent(sequence, base, [&](Object* item) {
      if (item != sequence->type && seen.insert(item)) items.push_back(item);
    });
    // Their traversal begins at the end.
    if (&base == &PyList_Type || &base == &PyTuple_Type) std::reverse(items.begin() + earlier, items.end());
  }
  labelled.parts.emplace_back("[*]", std::move(items));
}

}  // namespace

LabelledParts labelled_parts(const Objects& alike, const TypeFacts& facts, ObjectSet& seen) {
  LabelledParts labelled;
  const bool is_container =
      facts.family == TypeFacts::Family::dict || facts.family == TypeFacts::Family::sequence;
  if (!is_container || facts.family_base != alike.front()->type)
    add_variables_of(alike, facts, seen, labelled);
  if (facts.family == TypeFacts::Family::dict) add_entries_of(alike, seen, labelled);
  if (facts.family == TypeFacts::Family::sequence) add_items_of(alike, *facts.family_base, seen, labelled);
  return labelled;
}

}  // namespace memslope::census
