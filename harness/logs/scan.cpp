// Recognises values, units and words.
#include "logs/steps.h"

namespace memslope {
namespace {

bool any_at(std::string_view text, std::size_t at, std::string_view choices) {
  return at < text.size() && has(choices, text[at]);
}
std::size_t run_from(std::string_view text, std::size_t at, int (*belongs)(int) = std::isdigit) {
  std::size_t end = at;
  while (end < text.size() && belongs(static_cast<unsigned char>(text[end])) != 0) ++end;
  return end - at;
}

std::size_t number_length(std::string_view text, std::string_view group_marks) {
  const std::size_t start = any_at(text, 0, "+-") ? 1 : 0;
  std::size_t end = start + run_from(text, start);
  while ((any_at(text, end, end == start ? "." : ".,") && run_from(text, end + 1) > 0) ||
         (end > start && any_at(text, end, group_marks) && run_from(text, end + 1) == 3))
    end += 1 + run_from(text, end + 1);
  if (end == start) return 0;
  const std::size_t power = end + (any_at(text, end + 1, "+-") ? 2 : 1);
  return any_at(text, end, "eE") && run_from(text, power) > 0 ? power + run_from(text, power) : end;
}

Entry unit_named(std::string_view word) {
  static const std::map<std::string, double> seconds = {
      {"ns", 1e-9},   {"us", 1e-6},    {"ms", 1e-3},     {"millis", 1e-3}, {"milliseconds", 1e-3},
      {"s", 1},       {"sec", 1},      {"secs", 1},      {"second", 1},    {"seconds", 1},
      {"min", 60},    {"mins", 60},    {"minute", 60},   {"minutes", 60},  {"h", 3600},
      {"hour", 3600}, {"hours", 3600}, {"days", one_day}};
  if (const auto bytes = bytes_per(word)) return {word, Kind::bytes, 0, *bytes};
  const auto time = seconds.find(lowercase(word));
  return {word, word == "%" ? Kind::percent : Kind::number, 0, time == seconds.end() ? 0 : time->second};
}

std::string words_in(std::string_view name) {
  static const boost::regex word("[A-Z]*[a-z]+(?:[A-Z](?![A-Za-z]))?|[A-Z]+");  // MiB and kB are one word
  return lowercase(trim(boost::regex_replace(std::string(name), word, "$& ", boost::format_no_copy)));
}

}  // namespace

std::pair<Entry, std::size_t> scan_value(std::string_view text, bool spaces_group_digits) {
  if (const std::size_t clock = clock_length(text)) return {{text.substr(0, clock), Kind::clock}, clock};
  const std::size_t number = number_length(text, spaces_group_digits ? "'_ " : "'_");
  if (number == 0) return {};
  const std::size_t start = number + (any_at(text, number, " ") ? 1 : 0);
  std::size_t end = start + (any_at(text, start, "%") ? 1 : 0);
  end += run_from(text, end, std::isalpha);
  // "ms=12" is the next label, "MB/s" is a rate, and a lone S or T is the state of a process.
  const bool is_rate = any_at(text, end, "/") && run_from(text, end + 1, std::isalpha) > 0;
  const bool is_lone = start > number && end == start + 1;
  const bool is_label = any_at(text, end, "=_0123456789") || (is_lone && any_at(text, end, ":"));
  const bool is_state = is_lone && any_at(text, start, "ST");
  const Entry unit = unit_named(is_rate || is_label || is_state ? "" : text.substr(start, end - start));
  const bool has_unit = unit.scale > 0 || unit.kind == Kind::percent;
  return {{text.substr(0, number), unit.kind, 0, unit.scale}, has_unit ? end : number};
}

bool matches(std::string_view text, const std::string& start, std::string* matched) {
  thread_local std::map<std::string, boost::regex> compiled;
  thread_local boost::cmatch match;
  const boost::regex& pattern = compiled.try_emplace(start, start).first->second;
  text = text.substr(0, 400);  // on a longer line, a pattern may take minutes
  const bool found = boost::regex_search(text.begin(), text.end(), match, pattern, boost::match_continuous);
  if (found && matched != nullptr) *matched = match.str();
  return found;
}

bool says(std::string_view name, const std::string& words) {
  return matches(words_in(name), ".*\\b(?:" + words + ")\\b");
}

Entry unit_in(std::string_view name) {
  const std::string spaced = words_in(name);
  const Lines words = split(spaced, ' ');
  Entry time;
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    // A lone letter, as in "model_b" or "t", is a unit only in brackets; and "min" may be a minimum.
    const bool is_last = word == words.rbegin();
    if (word->size() == 1 && *word != "s" && !(is_last && any_at(name, name.size() - 1, ")]"))) continue;
    const Entry unit = unit_named(*word);
    if (unit.kind == Kind::bytes) return {.kind = Kind::bytes, .scale = unit.scale};
    if (is_last) time.scale = unit.scale;
  }
  return time;
}

}  // namespace memslope
