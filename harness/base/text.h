#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace memslope {

using Strings = std::vector<std::string>;
using Facts = std::map<std::string, std::string>;

template <typename Range, typename Value>
bool has(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <typename Value>
void add_once(std::vector<Value>& values, const Value& value) {
  if (!has(values, value)) values.push_back(value);
}

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const Strings& words, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

// "a, b and c"
std::string in_words(const Strings& words);

// The empty string where the key is missing.
std::string lookup(const Facts& facts, const std::string& key);

// A command line that a POSIX shell splits back into these words.
std::string shell_line(const Strings& words);

// Compares dotted numbers, so that 2.5.1 comes before 2.10.0. Missing parts are zero.
int compare_versions(std::string_view left, std::string_view right);

// Twelve hexadecimal digits that depend on the content alone.
std::string digest(std::string_view content);

}  // namespace memslope
