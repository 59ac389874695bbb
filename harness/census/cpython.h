// What a census uses of CPython 3.10 to 3.14. References are borrowed and never counted: that frees nothing,
// and leaves the pages of the program's objects shared with the program.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "probe/python_layout.h"

namespace memslope::census {

struct Type;

struct Object {
  std::uint32_t references;
  Type* type;
};
using Objects = std::vector<Object*>;

struct SizedObject : Object {
  ssize_t size;
};

// PyMethodDef, PyMemberDef and PyGetSetDef. A table of them ends with a null name.
struct Method {
  const char* name;
  Object* (*function)(Object*, void*);
  int flags;
  const char* doc;
};
struct Member {
  const char* name;
  int type;
  ssize_t offset;
  int flags;
  const char* doc;
};
struct Getter {
  const char* name;
  Object* (*function)(Object*, void*);
  void *setter, *doc, *closure;
};

// How PySequenceMethods and PyMappingMethods begin.
struct Sized {
  ssize_t (*length)(Object*);
};

// PyTypeObject
struct Type : SizedObject {
  enum Flag : unsigned long {
    inline_values = 1U << 2U,
    managed_dict = 1U << 4U,
    immutable = 1U << 8U,
    heap_type = 1U << 9U,
    collected = 1U << 14U,
  };

  const char* name;
  ssize_t basic_size, item_size;
  void (*dealloc)(Object*);
  void *vectorcall_offset, *getattr, *setattr, *as_async;
  Object* (*repr)(Object*);
  void* as_number;
  Sized *as_sequence, *as_mapping;
  void *hash, *call;
  Object* (*str)(Object*);
  void *getattro, *setattro, *as_buffer;
  unsigned long flags;
  const char* doc;
  int (*traverse)(Object*, int (*)(Object*, void*), void*);
  void *clear, *compare, *weak_list_offset, *iter, *next;
  Method* methods;
  Member* members;
  Getter* getters;
  Type* base;
  Object* dict;
  void *descriptor_get, *descriptor_set;
  ssize_t dict_offset;
  void *init, *allocate, *make, *free;
  int (*is_collected)(Object*);
  Object *bases, *mro;

  [[nodiscard]] bool is(Flag flag) const { return (flags & flag) != 0; }
};

// How Py_buffer begins, and room for the rest.
struct Buffer {
  void* data;
  Object* owner;
  ssize_t bytes;
  std::array<void*, 7> rest;
};

// The program's own interpreter defines these.
extern "C" {
extern Type PyType_Type, PyModule_Type, PyFunction_Type, PyMethod_Type, PyCode_Type, PyCell_Type, PyGen_Type,
    PyCoro_Type, PyAsyncGen_Type, PyDict_Type, PyList_Type, PyTuple_Type, PySet_Type, PyFrozenSet_Type,
    PyUnicode_Type, PyLong_Type, PyFloat_Type, PyBool_Type, PyProperty_Type, PyClassMethod_Type,
    PyCapsule_Type;
extern Object _Py_NoneStruct, _Py_TrueStruct;

const char* Py_GetVersion();
void* PyInterpreterState_Get();
void* PyInterpreterState_ThreadHead(void* interpreter);
void* PyThreadState_Next(void* thread);
void _PyInterpreterState_SetEvalFrameFunc(void* interpreter, Object* (*evaluate)(void*, void*, int));
int PyGC_Disable();
void PyErr_Fetch(Object** type, Object** value, Object** traceback);
void PyErr_Clear();
Object* PyErr_NoMemory();
void Py_IncRef(Object*);
void Py_DecRef(Object*);
int PyType_IsSubtype(const Type*, const Type*);
Object* PyType_GenericAlloc(Type*, ssize_t);
Object* PyImport_GetModuleDict();
Object* PyModule_GetDict(Object*);
void* PyModule_GetDef(Object*);
Object* PyList_New(ssize_t);
ssize_t PyTuple_Size(Object*);
Object* PyTuple_GetItem(Object*, ssize_t);
int PyDict_Next(Object*, ssize_t* position, Object** key, Object** value);
const char* PyUnicode_AsUTF8AndSize(Object*, ssize_t*);
int PyUnicode_IsIdentifier(Object*);
long long PyLong_AsLongLong(Object*);
Object* PyMethod_Self(Object*);
Object* PyFunction_GetCode(Object*);
Object* PyFunction_GetClosure(Object*);
Object* PyFunction_GetDefaults(Object*);
Object* PyFunction_GetKwDefaults(Object*);
Object* PyObject_GetAttrString(Object*, const char*);
Object* PyObject_CallFunctionObjArgs(Object*, ...);
int PyObject_GetBuffer(Object*, Buffer*, int flags);
}

inline const probe::PythonLayout* layout = nullptr;

template <typename Value = Object*>
Value field_at(const void* start, std::ptrdiff_t offset) {
  return *reinterpret_cast<const Value*>(static_cast<const char*>(start) + offset);
}

inline bool is_a(const Object* object, const Type& type) {
  return object != nullptr && (object->type == &type || PyType_IsSubtype(object->type, &type) != 0);
}

// The result of a call, with null for None or an error.
inline Object* present(Object* result) {
  if (result == nullptr) PyErr_Clear();
  return result != &_Py_NoneStruct ? result : nullptr;
}

// Empty for anything but a string.
std::string_view text_of(Object* object);

// Empty for anything but a tuple.
Objects items_of(Object* tuple);

// These take a new reference. The number is -1 for anything but an integer.
long long take_number(Object* number);
inline bool take_truth(const Object* flag) { return flag == &_Py_TrueStruct; }

// What a cell holds, or else the object itself.
inline Object* outside_cell(Object* object) {
  return object != nullptr && object->type == &PyCell_Type ? field_at(object, sizeof(Object)) : object;
}

// Does nothing unless it is given a dict.
void for_each_entry(Object* dict, const auto& visit) {
  Object* key = nullptr;
  Object* value = nullptr;
  if (!is_a(dict, PyDict_Type)) return;
  for (ssize_t position = 0; PyDict_Next(dict, &position, &key, &value) != 0;) visit(key, value);
}

// By going through the dict, since a lookup may call a key's __eq__.
Object* entry_of(Object* dict, std::string_view key);

// By that type's own traversal, as the cycle collector does it.
template <typename Visit>
void for_each_referent(Object* object, const Type& type, Visit visit) {
  const auto call = [](Object* referent, void* visitor) {
    (*static_cast<Visit*>(visitor))(referent);
    return 0;
  };
  if (type.is(Type::collected) && type.traverse != nullptr &&
      (type.is_collected == nullptr || type.is_collected(object) != 0))
    type.traverse(object, call, &visit);
}

void for_each_referent(Object* object, const auto& visit) { for_each_referent(object, *object->type, visit); }

template <typename Entry>
std::span<const Entry> entries_in(const Entry* table) {
  std::size_t count = 0;
  while (table != nullptr && table[count].name != nullptr) ++count;
  return {table, count};
}

// A getter, or a method without arguments, from the C tables of a type or its bases. No subclass, metaclass
// or patch can put the program's code there.
class Accessor {
 public:
  Accessor() = default;
  Accessor(const Type* type, std::string_view name);
  Accessor(const Method* table, std::string_view name);

  explicit operator bool() const { return function_ != nullptr; }

  // A new reference; null for None, for an error, and where the type has no such accessor.
  Object* operator()(Object* object) const {
    return function_ != nullptr && object != nullptr ? present(function_(object, closure_)) : nullptr;
  }

 private:
  Object* (*function_)(Object*, void*) = nullptr;
  void* closure_ = nullptr;
};

// From here on, a call of any Python function fails and no collection starts.
void forbid_python_code();

}  // namespace memslope::census
