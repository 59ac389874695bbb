#include "helpers/relay/pattern.h"

#include <boost/regex.hpp>

namespace memslope::relay {

Pattern compile(const std::string& pattern) {
  // Python's syntax is translated first. Boost writes \u0041 and (?P<name>) differently, and gives \< and \'
  // a meaning that Python does not.
  static const boost::regex foreign(R"((\\\\)|\\u00([[:xdigit:]]{2})|(\(\?P<)|\\([<>`']))");
  boost::regex expression;
  try {
    expression =
        boost::regex_replace(pattern, foreign, R"((?1$1)(?2\\x$2)(?3\(\?<)(?4$4))", boost::format_all);
  } catch (const boost::regex_error& error) {
    throw std::invalid_argument(error.what());
  }
  return [expression](std::string_view line) -> std::optional<std::string_view> {
    boost::cmatch match;
    if (!boost::regex_search(line.begin(), line.end(), match, expression)) return std::nullopt;
    return std::string_view(match[0].first, match[0].second);
  };
}

}  // namespace memslope::relay
