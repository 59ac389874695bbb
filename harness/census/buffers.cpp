#include "census/buffers.h"

#include <algorithm>

namespace memslope::census {
namespace {

// How PyArray_Descr and PyArrayObject begin, in NumPy 1 and 2.
struct Dtype : Object {
  Type* scalar;
  char kind;
};
struct Array : Object {
  const char* data;
  int dimensions;
  const ssize_t* shape;
  const ssize_t* strides;
  Object* base;
  Dtype* dtype;
};

void add_items(const Array& array, int dimension, const char* data, Objects& items) {
  if (dimension == array.dimensions) return items.push_back(field_at(data, 0));
  const ssize_t stride = array.strides[dimension];
  for (ssize_t index = 0; index < array.shape[dimension] && (index == 0 || stride != 0); ++index)
    add_items(array, dimension + 1, data + index * stride, items);
}

}  // namespace

ArrayReading read_array(Object* object) {
  const Type* const ndarray = facts_of(object->type).family_base;
  static const Accessor bytes(ndarray, "nbytes");
  auto* const array = static_cast<Array*>(object);
  Array* owner = array;
  while (is_a(owner->base, *ndarray)) owner = static_cast<Array*>(owner->base);
  ArrayReading reading{{{array->shape, array->shape + array->dimensions},
                        "numpy." + facts_of(array->dtype->scalar).own_name,
                        "cpu"},
                       {reinterpret_cast<std::uintptr_t>(owner), Measure::large, take_number(bytes(owner)),
                        take_number(bytes(array))},
                       owner->base};
  if (array->dtype->kind == 'O') add_items(*array, 0, array->data, reading.items);
  return reading;
}

// The method is compiled, and its type cannot be changed.
long long bytes_in_arrow(Object* data) {
  Object* const method = entry_of(facts_of(data->type).family_base->dict, "get_total_buffer_size");
  if (method == nullptr) return 0;
  return std::max(take_number(present(PyObject_CallFunctionObjArgs(method, data, nullptr))), 0LL);
}

long long bytes_of_pixels(Object* image) {
  const Type* const type = facts_of(image->type).family_base;
  const Objects size = items_of(Accessor(type, "size")(image));
  if (size.size() == 2) {
    const std::string_view mode = text_of(Accessor(type, "mode")(image));
    return PyLong_AsLongLong(size[0]) * PyLong_AsLongLong(size[1]) *
           (mode.size() == 1 && mode != "I" && mode != "F" ? 1 : 4);
  }
  constexpr int any_layout = 0x11c;  // PyBUF_FULL_RO
  Buffer buffer{};
  if (PyObject_GetBuffer(image, &buffer, any_layout) != 0) PyErr_Clear();
  return buffer.bytes;
}

}  // namespace memslope::census
