#include "census/torch.h"

#include <dlfcn.h>

#include <boost/unordered/unordered_node_map.hpp>

namespace memslope::census {
namespace {

struct TensorAccessors {
  const Type* type;
  Accessor identity{type, "_cdata"}, storage{type, "untyped_storage"}, layout{type, "layout"},
      shape{type, "shape"}, dtype{type, "dtype"}, device{type, "device"}, elements{type, "numel"},
      element_size{type, "element_size"}, python_dispatch{type, "_python_dispatch"}, base{type, "_base"},
      node{type, "grad_fn"}, gradient{type, "grad"}, backward_hooks{type, "_backward_hooks"},
      accumulation_hooks{type, "_post_accumulate_grad_hooks"};
};

struct StorageAccessors {
  const Type* type;
  Accessor identity{type, "_cdata"}, device{type, "device"}, bytes{type, "nbytes"}, data{type, "data_ptr"},
      is_shared{type, "is_shared"}, is_resizable{type, "resizable"};
};

template <typename Accessors>
const Accessors& accessors_for(Object* object) {
  static const Accessors accessors{facts_of(object->type).family_base};
  return accessors;
}

// Takes a new reference to a dtype, a layout or a device, and gives its text without "torch.".
std::string take_name(Object* object) {
  if (object == nullptr) return "";
  Object* const text = present(object->type->str(object));
  const std::string_view name = text_of(text);
  std::string result(name.substr(name.starts_with("torch.") ? name.find('.') + 1 : 0));
  Py_DecRef(text);
  Py_DecRef(object);
  return result;
}

// An at::Tensor. Its destructor makes C++ return it through memory, as it does the real one.
struct NativeTensor {
  std::uintptr_t implementation;
  ~NativeTensor() { implementation = 0; }
};

// In libtorch_python or what it links.
template <typename Function>
Function* libtorch_function(const Type* tensor_type, const std::string& name) {
  static void* const library = [&] {
    Dl_info found{};
    return dladdr(tensor_type, &found) != 0 ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  }();
  return reinterpret_cast<Function*>(dlsym(library, name.c_str()));
}

// By libtorch's operator, since Python's method for it gives up the GIL.
Object* sparse_part_of(Object* tensor, const std::string& part) {
  using Wrap = Object*(const NativeTensor&);
  const auto& torch = accessors_for<TensorAccessors>(tensor);
  auto* const call = libtorch_function<NativeTensor(const NativeTensor&)>(
      torch.type, "_ZN2at4_ops" + std::to_string(part.size()) + part + "4callERKNS_6TensorE");
  auto* wrap = libtorch_function<Wrap>(torch.type, "_Z16THPVariable_WrapRKN2at10TensorBaseE");
  if (wrap == nullptr) wrap = libtorch_function<Wrap>(torch.type, "_Z16THPVariable_WrapN2at10TensorBaseE");
  const long long identity = take_number(torch.identity(tensor));
  if (call == nullptr || wrap == nullptr || identity < 0) return nullptr;
  try {
    return present(wrap(call({static_cast<std::uintptr_t>(identity)})));
  } catch (...) {
    return present(nullptr);
  }
}

// A part that cannot be had is null.
Objects dense_parts_of(Object* tensor) {
  static const std::map<std::string, std::vector<std::string>> sparse_parts = {
      {"sparse_coo", {"_values", "_indices"}},
      {"sparse_csr", {"values", "crow_indices", "col_indices"}},
      {"sparse_bsr", {"values", "crow_indices", "col_indices"}},
      {"sparse_csc", {"values", "ccol_indices", "row_indices"}},
      {"sparse_bsc", {"values", "ccol_indices", "row_indices"}}};
  const auto sparse = sparse_parts.find(take_name(accessors_for<TensorAccessors>(tensor).layout(tensor)));
  if (sparse == sparse_parts.end()) return {tensor};
  Objects parts;
  for (const std::string& part : sparse->second) parts.push_back(sparse_part_of(tensor, part));
  return parts;
}

// It handles its operators in Python, and its storage has a size but no data.
bool is_wrapper(Object* tensor) {
  const auto& torch = accessors_for<TensorAccessors>(tensor);
  if (!take_truth(torch.python_dispatch(tensor))) return false;
  Object* const storage = torch.storage(tensor);
  return storage == nullptr || take_number(accessors_for<StorageAccessors>(storage).data(storage)) <= 0;
}

std::optional<PathNode::TensorKind> kind_of(Object* tensor) {
  const auto& torch = accessors_for<TensorAccessors>(tensor);
  Object* const shape = torch.shape(tensor);
  if (shape == nullptr) return std::nullopt;
  std::vector<std::int64_t> sizes;
  for (Object* const size : items_of(shape))
    sizes.push_back(is_a(size, PyLong_Type) ? PyLong_AsLongLong(size) : -1);
  Py_DecRef(shape);
  return {{sizes, take_name(torch.dtype(tensor)), take_name(torch.device(tensor))}};
}

struct NodeAccessors {
  Accessor earlier;
  Accessor variable;                                 // of AccumulateGrad
  std::vector<std::pair<Accessor, Accessor>> saved;  // packed, and unpacked
};

const NodeAccessors& accessors_for_node(const Object* node) {
  static boost::unordered_node_map<const Type*, NodeAccessors> known;
  const Type* const type = node->type;
  const auto [entry, is_new] = known.try_emplace(type);
  NodeAccessors& accessors = entry->second;
  if (!is_new) return accessors;
  accessors = {{type, "next_functions"}, {type, "variable"}};
  for (const Type* base = type; base != nullptr; base = base->base) {
    for (const Getter& getter : entries_in(base->getters)) {
      if (const std::string_view name = getter.name; name.starts_with("_raw_saved_"))
        accessors.saved.emplace_back(Accessor(base, name), Accessor(base, name.substr(name.find("_saved_"))));
    }
  }
  return accessors;
}

}  // namespace

void disable_torch_functions(Object* extension) {
  auto* const guard = static_cast<Type*>(entry_of(extension, "DisableTorchFunction"));
  if (is_a(guard, PyType_Type) && is_native_type(guard, "torch._C.DisableTorchFunction"))
    Accessor(guard, "__enter__")(PyType_GenericAlloc(guard, 0));
}

std::optional<Block> read_storage(Object* storage) {
  if (storage == nullptr) return std::nullopt;
  const auto& torch = accessors_for<StorageAccessors>(storage);
  const std::string device = take_name(torch.device(storage));
  const long long bytes = device == "meta" ? 0 : take_number(torch.bytes(storage));
  if (bytes < 0) return std::nullopt;
  Measure measure = Measure::device;
  // One that cannot be resized may have come from NumPy, or from torch.load.
  if (device == "cpu")
    measure = take_truth(torch.is_shared(storage))      ? Measure::shared
              : take_truth(torch.is_resizable(storage)) ? Measure::tensors
                                                        : Measure::foreign;
  return Block{static_cast<std::uintptr_t>(take_number(torch.identity(storage))), measure, bytes, bytes};
}

TensorReading read_tensor(Object* tensor) {
  if (is_wrapper(tensor)) return {};
  const auto& torch = accessors_for<TensorAccessors>(tensor);
  TensorReading reading;
  for (Object* const part : dense_parts_of(tensor)) {
    std::optional<Block> block = read_storage(torch.storage(part));
    if (!block) return {.is_opaque = true};
    const long long elements = take_number(torch.elements(part));
    if (elements >= 0) block->used = elements * take_number(torch.element_size(part));
    reading.blocks.push_back(*block);
  }
  reading.kind = kind_of(tensor);
  return reading;
}

TensorLinks links_of(Object* tensor) {
  const auto& torch = accessors_for<TensorAccessors>(tensor);
  Object* const node = torch.node(tensor);
  // PyTorch warns when any but a leaf is asked for its gradient.
  return {torch.base(tensor), node, node == nullptr ? torch.gradient(tensor) : nullptr,
          torch.backward_hooks(tensor), torch.accumulation_hooks(tensor)};
}

Objects nodes_before(Object* node) {
  Objects nodes;
  for (Object* const edge : items_of(accessors_for_node(node).earlier(node)))
    nodes.push_back(present(PyTuple_GetItem(edge, 0)));
  return nodes;
}

Objects saved_by(Object* node) {
  const NodeAccessors& accessors = accessors_for_node(node);
  Objects tensors = {accessors.variable(node)};
  for (const auto& [packed, unpacked] : accessors.saved) {
    Object* const saved = packed(node);
    for (Object* const each : is_a(saved, PyTuple_Type) ? items_of(saved) : Objects{saved}) {
      if (each == nullptr || each == &_Py_NoneStruct) continue;
      // An older PyTorch shows only the unpacked tensor. A hook that would unpack it is refused, as any
      // Python is.
      const bool shows_packed = entry_of(each->type->dict, "data") != nullptr;
      tensors.push_back(shows_packed ? present(PyObject_GetAttrString(each, "data")) : unpacked(node));
      if (!shows_packed) break;
    }
  }
  return tensors;
}

}  // namespace memslope::census
