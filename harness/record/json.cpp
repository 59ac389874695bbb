#include "record/json.h"

#include <boost/json/monotonic_resource.hpp>

#include "record/fields.h"
#include "record/migration.h"

namespace memslope {
namespace {

// Moves `at` from a string's first quote to its last, and returns the string with our own escapes.
std::string string_at(std::string_view json, std::size_t& at) {
  const std::size_t first = at++;
  while (json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  const std::string_view literal = json.substr(first, at + 1 - first);
  return has(literal, '\\') ? compact_text(parse_json(literal, "a string")) : std::string(literal);
}

// The members of a JSON object as a record has them: no blanks, and a line for each item of a list. It works
// on the text, since releases have differed in the last digits that they write of a number.
Strings members_in(std::string_view json) {
  Strings members(1);
  std::string open;  // brackets
  for (std::size_t at = json.find('{'); at < json.size(); ++at) {
    const char letter = json[at];
    std::string& text = members.back();
    if (letter == '"') {
      text += string_at(json, at);
      continue;
    }
    if (std::isspace(static_cast<unsigned char>(letter)) != 0) continue;
    if (letter == ']' && open == "{[") text.ends_with('\n') ? text.pop_back() : text.push_back('\n');
    if (letter == ']' || letter == '}') open.pop_back();
    if (letter == ',' && open == "{") {
      members.emplace_back();
      continue;
    }
    if (!open.empty()) text += letter;
    if (letter == '[' || letter == '{') open += letter;
    if (letter == ':' && open == "{") text += ' ';
    if ((letter == '[' || letter == ',') && open == "{[") text += '\n';
  }
  return members;
}

std::string content_of(std::string_view json) {
  Strings members = members_in(json);
  std::erase_if(members, [](const auto& text) {
    return text.starts_with("\"format\":") || text.starts_with("\"id\":");
  });
  return join(members, ",\n");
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

Record record_in(std::string_view text) {
  const std::string kind = "a memslope record";
  boost::json::monotonic_resource memory;
  const Json json = parse_json(text, kind, &memory);
  check_format(json, kind, record_format);
  Record record;
  decode(json, record);
  for (Result& cell : record.cells) {
    migrate(cell);
    restore_constants(cell.observed);
    if (record.environments.contains(cell.environment)) continue;
    throw InputError(
        fmt::format("cell {} names the environment '{}', which is missing", cell.id, cell.environment));
  }
  for (const Hunt& hunt : record.hunts) {
    if (!record.environments.contains(hunt.environment))
      throw InputError(fmt::format("a hunt names the environment '{}', which is missing", hunt.environment));
  }
  return record;
}

Record parse(std::string_view text, const std::string& origin, bool with_id) {
  try {
    Record record = record_in(text);
    if (with_id) record.id = digest(content_of(text));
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

std::string to_json_text(const Record& record) {
  const std::string content = content_of(compact_text(encode(record, Digits::six)));
  return fmt::format("{{\n\"format\": {},\n\"id\": \"{}\",\n{}\n}}\n", record_format, digest(content),
                     content);
}

std::string to_json_text(const Result& result) { return compact_text(encode(result, Digits::six)); }

Record parse_record(std::string_view text, const std::string& origin) { return parse(text, origin, true); }
Record read_record(const Path& path) { return read(path, true); }
Record read_record_without_id(const Path& path) { return read(path, false); }

}  // namespace memslope
