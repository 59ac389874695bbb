#include "census/cpython.h"

namespace memslope::census {

std::string_view text_of(Object* object) {
  if (object == nullptr || object->type != &PyUnicode_Type) return {};
  ssize_t size = 0;
  const char* const text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text != nullptr) return {text, static_cast<std::size_t>(size)};
  PyErr_Clear();
  return "?";
}

Objects items_of(Object* tuple) {
  Objects items(is_a(tuple, PyTuple_Type) ? PyTuple_Size(tuple) : 0);
  for (ssize_t index = 0; Object*& item : items) item = PyTuple_GetItem(tuple, index++);
  return items;
}

long long take_number(Object* number) {
  if (number == nullptr || number->type != &PyLong_Type) return -1;
  const long long value = PyLong_AsLongLong(number);
  if (value == -1) PyErr_Clear();
  Py_DecRef(number);
  return value;
}

Object* entry_of(Object* dict, std::string_view key) {
  Object* name = nullptr;
  Object* value = nullptr;
  for (ssize_t position = 0; is_a(dict, PyDict_Type) && PyDict_Next(dict, &position, &name, &value) != 0;) {
    if (text_of(name) == key) return value;
  }
  return nullptr;
}

Accessor::Accessor(const Method* table, std::string_view name) {
  constexpr int no_arguments = 4;
  for (const Method& method : entries_in(table)) {
    if (method.name == name && method.flags == no_arguments) function_ = method.function;
  }
}

Accessor::Accessor(const Type* type, std::string_view name) {
  for (; type != nullptr && function_ == nullptr; type = type->base) {
    *this = Accessor(type->methods, name);
    for (const Getter& getter : entries_in(type->getters)) {
      if (getter.name != name) continue;
      function_ = getter.function;
      closure_ = getter.closure;
    }
  }
}

void forbid_python_code() {
  // Clearing an exception that is under way could finalize what it holds.
  std::array<Object*, 3> raised{};
  PyErr_Fetch(raised.data(), &raised[1], &raised[2]);
  PyGC_Disable();
  _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(),
                                       [](void*, void*, int) { return PyErr_NoMemory(); });
}

}  // namespace memslope::census
