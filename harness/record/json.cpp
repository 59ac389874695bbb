#include "record/json.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "record/fields.h"

namespace memslope {
namespace {

using Json = nlohmann::ordered_json;

// Whole from 100,000 up, and six digits below.
Json encode_number(double value) {
  if (value == std::round(value) || std::abs(value) >= 1e5) {
    return std::abs(value) < 1e18 ? Json(std::llround(value)) : Json(value);
  }
  const double rounded = std::stod(fmt::format("{:.6g}", std::abs(value) < 1e-300 ? 0 : value));
  return rounded == std::round(rounded) ? Json(std::llround(rounded)) : Json(rounded);
}

// An ordered object copies all that it holds whenever it grows.
Json roomy_object() {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(32);
  return object;
}

template <typename T>
Json encode(const T& value);

struct Writer {
  Json object = roomy_object();

  void put(const char* name, Json json) {
    Json& place = object[name];
    if (place.is_null()) {
      place = std::move(json);
    } else if (place.is_object()) {
      place.update(json);
    } else {
      for (std::size_t index = 0; index < json.size(); ++index) place.at(index).update(json[index]);
    }
  }

  void required(const char* name, const auto& value) { put(name, encode(value)); }
  void always(const char* name, const auto& value) { required(name, value); }

  template <typename T>
  void operator()(const char* name, const T& value) {
    Json json = encode(value);
    if (json != encode(T{})) put(name, std::move(json));
  }

  void operator()(const char* name, const std::optional<SeriesKey>& key) {
    put(name, key ? name_of(*key) : std::string(any_layer));
  }
};

template <typename T>
Json encode(const T& value) {
  if constexpr (std::same_as<T, double>) {
    return encode_number(value);
  } else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (std::same_as<T, Point>) {
    return Json::array({encode(value.x), encode(value.y)});
  } else if constexpr (Optional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (List<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (Map<T>) {
    Json object = roomy_object();
    for (const auto& [key, item] : value) object[encode(key).template get<std::string>()] = encode(item);
    return object;
  } else {
    Writer writer;
    fields(const_cast<T&>(value), writer);  // a Writer only reads
    return std::move(writer.object);
  }
}

// A program's output need not be valid UTF-8.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string content_of(const Json& record) {
  Words members;
  for (const auto& [name, value] : record.items()) {
    if (name == "format" || name == "id") continue;
    Words lines;
    if (value.is_array()) std::ranges::transform(value, std::back_inserter(lines), dump);
    members.push_back(
        fmt::format("\"{}\": {}", name, lines.empty() ? dump(value) : "[\n" + join(lines, ",\n") + "\n]"));
  }
  return join(members, ",\n");
}

}  // namespace

std::string to_json_text(const Record& record) {
  const std::string content = content_of(encode(record));
  return fmt::format("{{\n\"format\": {},\n\"id\": \"{}\",\n{}\n}}\n", record_format, digest(content),
                     content);
}

std::string to_json_text(const Result& result) { return dump(encode(result)); }

std::string id_of_record(std::string_view text) { return digest(content_of(Json::parse(text))); }

}  // namespace memslope
