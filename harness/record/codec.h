// Converts between JSON and any type that lists its fields, as those in fields.h do. A type
// with a form of its own has an overload of `own_json` and of `read_own_json` instead.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "base/json.h"
#include "base/names.h"
#include "trend/points.h"

namespace memslope {

template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept Map = requires { typename T::mapped_type; };
template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;
template <typename T>
concept HasOwnJson = requires(const Json json, T value) { read_own_json(json, value); };

enum class Digits { six, all };

// With six digits, a number is still whole from 100,000 up.
inline Json json_of_number(double value, Digits digits) {
  if (digits == Digits::six && value != std::round(value))
    value = std::abs(value) >= 1e5 ? std::round(value)
                                   : std::stod(fmt::format("{:.6g}", std::abs(value) < 1e-300 ? 0 : value));
  return value == std::round(value) && std::abs(value) < 1e18 ? Json(std::llround(value)) : Json(value);
}

template <typename T>
Json encode(const T& value, Digits digits);

struct FieldWriter {
  Digits digits;
  JsonObject object;

  void required(const char* name, const auto& value) { put(object[name], encode(value, digits)); }
  void always(const char* name, const auto& value) { required(name, value); }

  template <typename T>
  void operator()(const char* name, const T& value) {
    Json json = encode(value, digits);
    if (json != encode(T{}, digits)) put(object[name], std::move(json));
  }

  static void put(Json& place, Json json) {
    if (auto* const members = place.if_object()) {
      for (auto& member : json.as_object()) (*members)[member.key()] = std::move(member.value());
    } else if (place.is_array()) {
      for (std::size_t index = 0; index < json.as_array().size(); ++index)
        put(place.at(index), json.at(index));
    } else {
      place = std::move(json);
    }
  }
};

template <typename T>
Json encode(const T& value, Digits digits) {
  if constexpr (HasOwnJson<T>) {
    return own_json(value);
  } else if constexpr (std::same_as<T, double>) {
    return json_of_number(value, digits);
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return Json(value);
  } else if constexpr (std::is_enum_v<T>) {
    return Json(name_of(value));
  } else if constexpr (std::same_as<T, Point>) {
    return JsonArray{encode(value.x, digits), encode(value.y, digits)};
  } else if constexpr (Optional<T>) {
    return value ? encode(*value, digits) : Json();
  } else if constexpr (List<T>) {
    JsonArray list;
    for (const auto& item : value) list.push_back(encode(item, digits));
    return list;
  } else if constexpr (Map<T>) {
    JsonObject object;
    for (const auto& [key, item] : value) {
      const Json name = encode(key, digits);
      object[name.is_string() ? std::string(name.get_string()) : compact_text(name)] = encode(item, digits);
    }
    return object;
  } else {
    FieldWriter writer{digits};
    fields(const_cast<T&>(value), writer);  // a writer only reads
    return std::move(writer.object);
  }
}

template <typename T>
const T& expected(const T* found, const char* kind) {
  if (found == nullptr) throw InputError(fmt::format("{} is expected", kind));
  return *found;
}

inline std::string text_in(const Json& json) { return std::string(expected(json.if_string(), "a string")); }

template <typename T>
T number_in(const Json& json) {
  boost::system::error_code error;
  const T number = json.to_number<T>(error);
  if (error) throw InputError(std::integral<T> ? "a whole number is expected" : "a number is expected");
  return number;
}

// Throws InputError, which names the field.
template <typename T>
void decode(const Json& json, T& value);

struct FieldReader {
  const JsonObject* object;

  void required(const char* name, auto& value) const {
    if (!object->contains(name)) throw InputError(fmt::format("'{}' is missing", name));
    (*this)(name, value);
  }
  void always(const char* name, auto& value) const { (*this)(name, value); }

  void operator()(const char* name, auto& value) const {
    try {
      if (const Json* json = object->if_contains(name)) decode(*json, value);
    } catch (const std::exception& error) {
      throw InputError(fmt::format("{}: {}", name, error.what()));
    }
  }
};

template <typename Visitor>
inline constexpr bool is_reader = std::same_as<std::remove_cvref_t<Visitor>, FieldReader>;

template <typename T>
void decode(const Json& json, T& value) {
  if constexpr (HasOwnJson<T>) {
    read_own_json(json, value);
  } else if constexpr (std::same_as<T, bool>) {
    value = expected(json.if_bool(), "true or false");
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = number_in<T>(json);
  } else if constexpr (std::same_as<T, std::string>) {
    value = text_in(json);
  } else if constexpr (std::is_enum_v<T>) {
    value = named<T>(text_in(json));
  } else if constexpr (std::same_as<T, Point>) {
    const auto* pair = json.if_array();
    if (pair == nullptr || pair->size() < 2) throw InputError("a pair of numbers is expected");
    value = {number_in<double>((*pair)[0]), number_in<double>((*pair)[1])};
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (List<T>) {
    for (const Json& item : expected(json.if_array(), "a list")) decode(item, value.emplace_back());
  } else if constexpr (Map<T>) {
    for (const auto& [name, item] : expected(json.if_object(), "an object")) {
      typename T::key_type key{};
      decode(std::integral<decltype(key)> ? parse_json(name, "a number") : Json(name), key);
      decode(item, value[key]);
    }
  } else {
    const FieldReader reader{&expected(json.if_object(), "an object")};
    fields(value, reader);
  }
}

// Throws InputError unless this memslope knows the file's format.
inline void check_format(const Json& file, const std::string& expected_kind, int newest) {
  const Json* format = file.is_object() ? file.get_object().if_contains("format") : nullptr;
  if (format == nullptr || !format->is_int64() || format->get_int64() < 1)
    throw InputError("not " + expected_kind + ": it has no format number");
  if (format->get_int64() > newest)
    throw InputError(fmt::format("its format, {}, is newer than this memslope's, {}; update memslope",
                                 format->get_int64(), newest));
}

}  // namespace memslope
