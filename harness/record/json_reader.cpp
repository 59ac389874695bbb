// Records are read with Boost.JSON, which is several times faster than the library that writes them: a year
// of nights is gigabytes.
#include <fmt/format.h>

#include <boost/json/src.hpp>

#include "base/names.h"
#include "record/fields.h"
#include "record/json.h"
#include "record/migration.h"

namespace memslope {
namespace {

using Value = boost::json::value;
using Object = boost::json::object;

template <typename T>
const T& expected(const T* found, const char* kind) {
  if (found == nullptr) throw InputError(fmt::format("{} is expected", kind));
  return *found;
}

std::string text_in(const Value& json) { return std::string(expected(json.if_string(), "a string")); }

template <typename T>
T number_in(const Value& json) {
  boost::system::error_code error;
  const T number = json.to_number<T>(error);
  if (error) throw InputError(std::integral<T> ? "a whole number is expected" : "a number is expected");
  return number;
}

Subject subject_of(const Object& result) {
  if (result.contains("case")) return CorpusCell();
  const Value* series = result.if_contains("series");
  if (series != nullptr && series->is_object() && series->get_object().contains(name_of(Layer::log)))
    return FittedLog();
  return WatchedRun();
}

void restore_constants(Observation& observed) {
  for (const auto& [layer, value] : std::exchange(observed.constants, {})) {
    Series& series = observed.series[layer];
    series.unit = traits_of(layer).unit;
    series.trend = Trend::flat;
    series.slope = Interval();
    series.detectable_slope = traits_of(layer).least_rise / std::max(1.0, observed.length / 2);
    series.peak = value;
    series.samples = {{0, value}, {observed.length, value}};
  }
}

template <typename T>
void decode(const Value& json, T& value);

struct Reader {
  const Object* object;

  void required(const char* name, auto& value) const {
    if (!object->contains(name)) throw InputError(fmt::format("'{}' is missing", name));
    (*this)(name, value);
  }
  void always(const char* name, auto& value) const { (*this)(name, value); }

  void operator()(const char* name, auto& value) const {
    try {
      if (const Value* json = object->if_contains(name)) decode(*json, value);
    } catch (const std::exception& error) {
      throw InputError(fmt::format("{}: {}", name, error.what()));
    }
  }
};

template <typename T>
void decode(const Value& json, T& value) {
  if constexpr (std::same_as<T, bool>) {
    value = expected(json.if_bool(), "true or false");
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = number_in<T>(json);
  } else if constexpr (std::same_as<T, std::string>) {
    value = text_in(json);
  } else if constexpr (std::is_enum_v<T>) {
    value = named<T>(text_in(json));
  } else if constexpr (std::same_as<T, std::optional<SeriesKey>>) {
    if (const std::string name = text_in(json); name != any_layer) value = series_named(name);
  } else if constexpr (std::same_as<T, Point>) {
    const auto* pair = json.if_array();
    if (pair == nullptr || pair->size() < 2) throw InputError("a pair of numbers is expected");
    value = {number_in<double>((*pair)[0]), number_in<double>((*pair)[1])};
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (List<T>) {
    for (const Value& item : expected(json.if_array(), "a list")) decode(item, value.emplace_back());
  } else if constexpr (Map<T>) {
    for (const auto& [name, item] : expected(json.if_object(), "an object")) {
      typename T::key_type key{};
      decode(Value(name), key);
      decode(item, value[key]);
    }
  } else {
    const Reader reader{&expected(json.if_object(), "an object")};
    if constexpr (std::same_as<T, Result>) value.subject = subject_of(*reader.object);
    fields(value, reader);
    if constexpr (std::same_as<T, Result>) {
      migrate(value);
      restore_constants(value.observed);
    }
  }
}

Value parse_json(std::string_view text, boost::json::monotonic_resource& memory) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (trim(text).empty()) throw InputError("the file is empty");
  boost::json::parser parser({}, {.numbers = boost::json::number_precision::precise});
  parser.reset(&memory);
  boost::system::error_code error;
  const std::size_t read = parser.write(text, error);
  if (error == boost::json::error::incomplete) throw InputError("the file is truncated: its JSON ends early");
  if (error == boost::json::error::too_deep)
    throw InputError("not a memslope record: it is nested too deeply");
  if (error) throw InputError(fmt::format("not a memslope record: invalid JSON at byte {}", read + 1));
  return parser.release();
}

Record record_in(std::string_view text) {
  boost::json::monotonic_resource memory;
  const Value json = parse_json(text, memory);
  const Value* format = json.is_object() ? json.get_object().if_contains("format") : nullptr;
  if (format == nullptr || !format->is_int64() || format->get_int64() < 1)
    throw InputError("not a memslope record: it has no format number");
  if (format->get_int64() > record_format) {
    throw InputError(fmt::format("its format, {}, is newer than this memslope's, {}; update memslope",
                                 format->get_int64(), record_format));
  }
  Record record;
  decode(json, record);
  for (const Result& cell : record.cells) {
    if (record.environments.contains(cell.environment)) continue;
    throw InputError(
        fmt::format("cell {} names the environment '{}', which is missing", cell.id, cell.environment));
  }
  return record;
}

Record parse(std::string_view text, const std::string& origin, bool with_id) {
  try {
    Record record = record_in(text);
    if (with_id) record.id = id_of_record(text);
    return record;
  } catch (const std::exception& error) {
    throw InputError(origin + ": " + error.what());
  }
}

Record read(const Path& path, bool with_id) {
  std::error_code ignored;
  const Path file = is_directory(path, ignored) ? path / "results.json" : path;
  return parse(read_input(file, static_cast<std::size_t>(gibibyte)), file.string(), with_id);
}

}  // namespace

Record parse_record(std::string_view text, const std::string& origin) { return parse(text, origin, true); }
Record read_record(const Path& path) { return read(path, true); }
Record read_record_without_id(const Path& path) { return read(path, false); }

}  // namespace memslope
