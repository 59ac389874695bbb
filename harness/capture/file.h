// The capture file: JSON, compressed with Zstandard. docs/internals.md describes it.
#pragma once

#include "base/files.h"
#include "capture/capture.h"

namespace memslope {

inline constexpr int capture_format = 1;
inline constexpr const char* capture_file_name = "capture.json.zst";

std::string to_file_content(const Captures& captures);

// Takes a file, or a folder that holds one. Throws InputError, which names the file and the cause.
Captures read_captures(const Path& path);

// The tree that the census library wrote. It is empty if the text is no census.
RetentionNode parse_census(std::string_view json);

}  // namespace memslope
