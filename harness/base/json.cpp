#include "base/json.h"

#include <fmt/format.h>

#include <boost/json/src.hpp>
#include <boost/locale/utf.hpp>
#include <cmath>

#include "base/error.h"

namespace memslope {
namespace {

void append_string(std::string& text, std::string_view bytes) {
  using Utf8 = boost::locale::utf::utf_traits<char>;
  constexpr char32_t replacement = 0xFFFD;
  std::string valid;
  for (const char* next = bytes.begin(); next != bytes.end();) {
    const char* const first = next;
    const auto letter = Utf8::decode(next, bytes.end());
    const bool is_valid = boost::locale::utf::is_valid_codepoint(letter);
    Utf8::encode(is_valid ? letter : replacement, std::back_inserter(valid));
    if (!is_valid) next = first + 1;
  }
  text += boost::json::serialize(boost::json::string_view(valid));
}

// `margin` goes before the closing bracket. It is a line break and some blanks, or empty for compact text.
void append_value(std::string& text, const Json& json, const std::string& margin) {
  const std::string inner = margin.empty() ? "" : margin + "  ";
  const auto append_each = [&](const auto& items, const char* brackets, auto append_item) {
    text += brackets[0];
    for (const auto& item : items) {
      text += &item == items.begin() ? "" : ",";
      text += inner;
      append_item(item);
    }
    text += (items.empty() ? "" : margin) + brackets[1];
  };
  if (json.is_int64()) {
    text += fmt::format_int(json.get_int64()).c_str();
  } else if (json.is_double()) {
    text += std::isfinite(json.get_double()) ? fmt::to_string(json.get_double()) : "null";
  } else if (json.is_string()) {
    append_string(text, json.get_string());
  } else if (json.is_array()) {
    append_each(json.get_array(), "[]", [&](const Json& item) { append_value(text, item, inner); });
  } else if (json.is_object()) {
    append_each(json.get_object(), "{}", [&](const auto& member) {
      append_string(text, member.key());
      text += margin.empty() ? ":" : ": ";
      append_value(text, member.value(), inner);
    });
  } else {
    text += boost::json::serialize(json);
  }
}

}  // namespace

std::string compact_text(const Json& json) {
  std::string text;
  append_value(text, json, "");
  return text;
}

std::string indented_text(const Json& json) {
  std::string text;
  append_value(text, json, "\n");
  return text + "\n";
}

Json parse_json(std::string_view text, const std::string& expected, boost::json::storage_ptr memory) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) throw InputError("the file is empty");
  boost::json::parser parser({}, {.max_depth = 64, .numbers = boost::json::number_precision::precise});
  parser.reset(std::move(memory));
  boost::system::error_code error;
  const std::size_t read = parser.write(text, error);
  if (error == boost::json::error::incomplete) throw InputError("the file is truncated: its JSON ends early");
  if (error == boost::json::error::too_deep)
    throw InputError("not " + expected + ": it is nested too deeply");
  if (error) throw InputError(fmt::format("not {}: invalid JSON at byte {}", expected, read + 1));
  return parser.release();
}

}  // namespace memslope
