#pragma once

#include <string>

#include "base/files.h"
#include "record/record.h"

namespace memslope {

inline constexpr int record_format = 2;

// One cell a line, so that a changed record has a readable diff.
std::string to_json_text(const Record& record);
std::string to_json_text(const Result& result);

// These throw InputError, naming the origin and the cause.
Record parse_record(std::string_view text, const std::string& origin);

// A file, or a folder that holds results.json.
Record read_record(const Path& path);

// Faster, for a year of nights.
Record read_record_without_id(const Path& path);

}  // namespace memslope
