#include "census/variables.h"

#include <algorithm>
#include <boost/unordered/unordered_node_map.hpp>

namespace memslope::census {
namespace {

constexpr std::ptrdiff_t word = sizeof(void*);

struct CodeNames {
  std::vector<std::string_view> variables;  // in a frame's order: locals, cells, and then free variables
  std::size_t arguments = 0;
  std::size_t free = 0;
};

// No class can derive from `code`, or change its attributes.
const CodeNames& names_in(Object* code) {
  static boost::unordered_node_map<Object*, CodeNames> known;
  const auto [entry, is_new] = known.try_emplace(code);
  CodeNames& names = entry->second;
  if (!is_new) return names;
  const auto attribute = [&](const char* name) { return present(PyObject_GetAttrString(code, name)); };
  for (Object* const name : items_of(attribute("co_varnames"))) names.variables.push_back(text_of(name));
  for (Object* const name : items_of(attribute("co_cellvars"))) {
    // From 3.11 on, a local that is a cell too has one place.
    if (layout->is_before("3.11") || std::ranges::count(names.variables, text_of(name)) == 0)
      names.variables.push_back(text_of(name));
  }
  for (Object* const name : items_of(attribute("co_freevars"))) {
    names.variables.push_back(text_of(name));
    ++names.free;
  }
  names.arguments = std::max(take_number(attribute("co_argcount")), 0LL);
  return names;
}

void for_each_named_entry(Object* dict, const VisitVariable& visit) {
  for_each_entry(dict, [&](Object* key, Object* value) {
    if (const std::string_view name = text_of(key); !name.empty()) visit(name, value);
  });
}

// From 3.11 on, an instance has no dict until one is asked for. Its values are then in an array, in the order
// of its type's shared keys. One of the two is null.
struct Attributes {
  Object* dict = nullptr;
  Object* const* values = nullptr;
  std::size_t capacity = SIZE_MAX;
};

Attributes managed_attributes_of(Object* object) {
  const Type& type = *object->type;
  Object* const dict = field_at(object, -3 * word);
  if (layout->is_before("3.12")) return {dict, field_at<Object* const*>(object, -4 * word)};
  if (layout->is_before("3.13")) {
    const bool is_array = (reinterpret_cast<std::uintptr_t>(dict) & 1U) != 0;
    return is_array ? Attributes{nullptr, reinterpret_cast<Object* const*>(reinterpret_cast<char*>(dict) + 1)}
                    : Attributes{dict};
  }
  struct InlineValues {
    std::uint8_t capacity, size, embedded, valid;
    Object* first;
  };
  const auto* const array =
      reinterpret_cast<InlineValues*>(reinterpret_cast<char*>(object) + type.basic_size);
  return type.is(Type::inline_values) && array->valid != 0
             ? Attributes{nullptr, &array->first, array->capacity}
             : Attributes{dict};
}

Attributes attributes_of(Object* object) {
  const Type& type = *object->type;
  if (!layout->is_before("3.11") && type.is(Type::managed_dict)) return managed_attributes_of(object);
  if (type.dict_offset >= 0) return {type.dict_offset > 0 ? field_at(object, type.dict_offset) : nullptr};
  // It lies after the items, as in a subclass of tuple.
  const ssize_t end = type.basic_size + type.item_size * std::abs(static_cast<SizedObject*>(object)->size);
  return {field_at(object, (end + word - 1) / word * word + type.dict_offset)};
}

// PyDictKeysObject: this header, a table of indices, and then a key and a value for each entry.
struct SharedKeys {
  ssize_t references;
  std::uint8_t log2_size, log2_index_bytes;
  ssize_t usable;
  std::size_t entries;

  [[nodiscard]] Object* key(std::size_t index) const {
    return field_at(this + 1, (std::ptrdiff_t{1} << log2_index_bytes) + 2 * word * index);
  }
};

}  // namespace

Object* Frame::reference_at(std::size_t offset) const {
  const auto bits = field_at<std::uintptr_t>(start_, offset);
  const std::uintptr_t tags = bits & probe::reference_tags;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return tags != probe::reference_tags ? reinterpret_cast<Object*>(bits - tags) : nullptr;
}

Object* Frame::own_namespace() const {
  Object* const names = field_at(start_, layout->frame_namespace);
  return names != globals() ? names : nullptr;
}

void Frame::for_each_variable(const VisitVariable& visit) const {
  for (std::size_t index = 0; const std::string_view name : names_in(code()).variables)
    visit(name, reference_at(layout->frame_variables + word * index++));
}

std::vector<std::vector<Frame>> running_stacks() {
  std::vector<std::vector<Frame>> stacks;
  for (void* thread = PyInterpreterState_ThreadHead(PyInterpreterState_Get()); thread != nullptr;
       thread = PyThreadState_Next(thread)) {
    void* innermost = field_at<void*>(thread, layout->thread_frame);
    if (layout->cframe_frame && innermost != nullptr)
      innermost = field_at<void*>(innermost, *layout->cframe_frame);
    std::vector<Frame>& stack = stacks.emplace_back();
    for (Frame frame(innermost); frame; frame = frame.caller()) {
      if (is_a(frame.code(), PyCode_Type) && !probe::is_shim(frame.file())) stack.push_back(frame);
    }
    std::ranges::reverse(stack);
  }
  std::ranges::reverse(stacks);
  return stacks;
}

// A finished generator's frame has stale pointers, so only what its own traversal gives is followed.
void for_each_variable_of_generator(Object* generator, const VisitVariable& visit) {
  const bool is_apart = layout->is_before("3.11");
  const Frame frame(is_apart ? field_at<void*>(generator, layout->generator_frame)
                             : reinterpret_cast<char*>(generator) + layout->generator_frame);
  if (!frame) return;
  Objects held;
  for_each_referent(is_apart ? frame.as_object() : generator, [&](Object* each) { held.push_back(each); });
  if (std::ranges::count(held, frame.code()) == 0 || !is_a(frame.code(), PyCode_Type)) return;
  frame.for_each_variable([&](std::string_view name, Object* value) {
    if (std::ranges::count(held, value) > 0) visit(name, outside_cell(value));
  });
}

void for_each_variable_of_function(Object* function, const VisitVariable& visit) {
  const CodeNames& names = names_in(PyFunction_GetCode(function));
  const auto pair_last = [&](std::span<const std::string_view> some_names, const Objects& values) {
    for (std::size_t back = std::min(some_names.size(), values.size()); back > 0; --back)
      visit(some_names[some_names.size() - back], outside_cell(values[values.size() - back]));
  };
  pair_last(std::span(names.variables).last(names.free), items_of(PyFunction_GetClosure(function)));
  pair_last(std::span(names.variables).first(names.arguments), items_of(PyFunction_GetDefaults(function)));
  for_each_named_entry(PyFunction_GetKwDefaults(function), visit);
}

long long for_each_attribute(Object* object, const TypeFacts& facts, const VisitVariable& visit) {
  const auto [dict, values, capacity] = attributes_of(object);
  for_each_named_entry(dict, visit);
  const auto* const keys =
      values != nullptr ? field_at<SharedKeys*>(object->type, layout->type_shared_keys) : nullptr;
  const std::size_t count = keys != nullptr ? std::min(keys->entries, capacity) : 0;
  for (std::size_t index = 0; index < count; ++index) visit(text_of(keys->key(index)), values[index]);
  for (const Member& slot : facts.slots) visit(slot.name, field_at(object, slot.offset));
  return count > 0 ? word * static_cast<long long>(count + 2) : 0;
}

}  // namespace memslope::census
