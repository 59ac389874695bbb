#include "record/site.h"

#include <fmt/format.h>

namespace memslope {

std::string group_of(const Strings& labels) {
  constexpr std::size_t most_listed = 2;
  const auto kind_of = [](const std::string& label) {
    if (label.starts_with("loader worker ")) return std::string("loader workers");
    if (label.starts_with("rank ")) return std::string("ranks");
    const std::size_t pid = label.find(" (pid ");
    return pid != std::string::npos ? label.substr(0, pid) + " processes" : label;
  };
  std::map<std::string, Strings> by_kind;
  for (const std::string& label : labels) by_kind[kind_of(label)].push_back(label);
  Strings parts;
  for (const auto& [kind, alike] : by_kind) {
    if (alike.size() > most_listed) parts.push_back(fmt::format("{} {}", alike.size(), kind));
    if (alike.size() <= most_listed) parts.insert(parts.end(), alike.begin(), alike.end());
  }
  return in_words(parts);
}

}  // namespace memslope
