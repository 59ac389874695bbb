// What is worked out once for all objects of a type.
#pragma once

#include <string>

#include "census/cpython.h"
#include "census/format.h"

namespace memslope::census {

struct TypeFacts {
  enum class Family {
    other,
    dict,
    sequence,
    function,
    method,
    generator,
    type,
    tensor,
    storage,
    array,
    pixels,
    arrow,
    task,
    cache
  };

  std::string module;
  std::string own_name;  // without the module
  std::string name;
  Family family = Family::other;
  Type* family_base = nullptr;  // the type in C that makes it one of that family
  Accessor size_of;
  std::vector<Measure> counts;  // that each instance adds one to
  std::vector<Member> slots;
  bool is_parameter = false;
  bool is_optimizer = false;
  bool is_attention_cache = false;
};

const TypeFacts& facts_of(Type* type);

// Of an instance by itself, with the headers that the interpreter puts before it.
long long bytes_of(Object* object, const TypeFacts& facts);

// The number of items in a container, and otherwise zero.
long long length_of(Object* object, const TypeFacts& facts);

// The most items that an lru_cache or a deque takes, and otherwise zero.
long long bound_of(Object* object, const TypeFacts& facts);

// Whether the type is defined in C, under that name.
bool is_native_type(const Type* type, std::string_view name);

}  // namespace memslope::census
