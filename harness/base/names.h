// An enumerator's name is its name in records, manifests and options.
#pragma once

#define MAGIC_ENUM_RANGE_MIN 0
#define MAGIC_ENUM_RANGE_MAX 63
#include <magic_enum/magic_enum.hpp>

#include "base/error.h"
#include "base/text.h"

namespace memslope {

template <typename T>
concept Enumeration = std::is_enum_v<T>;

std::string name_of(Enumeration auto value) { return std::string(magic_enum::enum_name(value)); }

template <Enumeration Enum>
constexpr auto every() {
  return magic_enum::enum_values<Enum>();
}

Strings names_of(const auto& values) {
  Strings names;
  for (const auto value : values) names.push_back(name_of(value));
  return names;
}

// Throws InputError, with the valid names.
template <Enumeration Enum>
Enum named(const std::string& name, const std::string& kind = "value") {
  if (const auto value = magic_enum::enum_cast<Enum>(name)) return *value;
  throw unknown_name(kind, name, names_of(every<Enum>()));
}

}  // namespace memslope
