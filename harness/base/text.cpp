#include "base/text.h"

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/nil_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cctype>
#include <charconv>

namespace memslope {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const auto first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const Strings& words, std::string_view separator) {
  std::string text;
  for (const auto& word : words) {
    if (&word != &words.front()) text += separator;
    text += word;
  }
  return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  if (from.empty()) return text;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string in_words(const Strings& words) {
  if (words.size() < 2) return join(words, "");
  return join({words.begin(), words.end() - 1}, ", ") + " and " + words.back();
}

std::string lookup(const Facts& facts, const std::string& key) {
  const auto found = facts.find(key);
  return found == facts.end() ? "" : found->second;
}

std::string shell_line(const Strings& words) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || has(std::string_view("_-+=.,/:@%"), static_cast<char>(letter));
  };
  Strings quoted;
  for (const auto& word : words) {
    // A leading "~/" stays outside the quotes: records abbreviate the home folder so.
    const std::string home = word.starts_with("~/") ? "~/" : "";
    const std::string rest = word.substr(home.size());
    const bool bare = !word.empty() && std::ranges::all_of(rest, plain);
    quoted.push_back(bare ? word : home + "'" + replace_all(rest, "'", "'\\''") + "'");
  }
  return join(quoted, " ");
}

int compare_versions(std::string_view left, std::string_view right) {
  const auto numbers = [](std::string_view version) {
    std::vector<int> parts;
    for (const auto part : split(version, '.')) {
      std::from_chars(part.data(), part.data() + part.size(), parts.emplace_back());
    }
    while (!parts.empty() && parts.back() == 0) parts.pop_back();
    return parts;
  };
  const auto order = numbers(left) <=> numbers(right);
  if (order == 0) return 0;
  return order < 0 ? -1 : 1;
}

std::string digest(std::string_view content) {
  const boost::uuids::name_generator_sha1 hash(boost::uuids::nil_uuid());
  return replace_all(to_string(hash(content.data(), content.size())), "-", "").substr(0, 12);
}

}  // namespace memslope
