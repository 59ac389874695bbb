#include "relay/pattern.h"

#include <re2/re2.h>

#include <boost/regex.hpp>
#include <memory>

namespace memslope::relay {

Pattern compile(const std::string& pattern) {
  using Match = std::optional<std::string_view>;
  RE2::Options options(RE2::Latin1);  // output need not be valid UTF-8
  options.set_log_errors(false);
  const auto linear = std::make_shared<RE2>(pattern, options);
  if (linear->ok()) {
    return [linear](std::string_view line) {
      re2::StringPiece match;
      const bool found =
          linear->Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, &match, 1);
      return found ? Match({match.data(), match.size()}) : std::nullopt;
    };
  }
  // Boost has no \u0041.
  const std::string spelled = boost::regex_replace(pattern, boost::regex(R"((\\\\)|\\u00([[:xdigit:]]{2}))"),
                                                   R"((?1$1:\\x$2))", boost::format_all);
  const boost::regex backtracking(spelled, boost::regex::ECMAScript | boost::regex::no_except);
  if (backtracking.status() != 0) throw std::invalid_argument(linear->error());
  return [backtracking](std::string_view line) {
    boost::cmatch match;
    const bool found = boost::regex_search(line.begin(), line.end(), match, backtracking);
    return found ? Match({match[0].first, match[0].second}) : std::nullopt;
  };
}

}  // namespace memslope::relay
