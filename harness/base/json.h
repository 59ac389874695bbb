// JSON text from Boost.JSON's values. Its own serializer would write 1.5 as 1.5E0.
#pragma once

#include <boost/json/value.hpp>
#include <string>

namespace memslope {

using Json = boost::json::value;
using JsonArray = boost::json::array;
using JsonObject = boost::json::object;

// Bytes that are not UTF-8 are replaced, since a program's output may hold any.
std::string compact_text(const Json& json);
std::string indented_text(const Json& json);

// Throws InputError, which says what the text was expected to be.
Json parse_json(std::string_view text, const std::string& expected, boost::json::storage_ptr memory = {});

}  // namespace memslope
