#include "mask/text.h"

#include <pwd.h>
#include <unistd.h>

#include <boost/regex.hpp>

#include "base/text.h"
#include "mask/harmless.h"
#include "os/host.h"

namespace memslope {
namespace {

// Beside these, even a common word or a short number may be a password.
const std::string credential_words =
    "(token|key|secret|pass(word|wd|phrase)?|pwd?|pin|otp|auth|cred(ential)?s?|login|code)";

std::string rewrite(const std::string& text, const boost::regex& pattern,
                    const std::function<std::string(const boost::smatch&)>& replacement) {
  return boost::regex_replace(text, pattern, replacement);
}

std::string keep_words(const std::string& text, bool (*is_harmless)(std::string_view),
                       const char* replacement) {
  static const boost::regex word("[A-Za-z0-9]+");
  return rewrite(text, word,
                 [&](const auto& match) { return is_harmless(match.str()) ? match.str() : replacement; });
}

// Each with what replaces it. A home folder comes before the name in it.
std::vector<std::pair<std::string, std::string>> private_names() {
  static const passwd* const user = getpwuid(getuid());
  const auto variable = [](const char* name) {
    return std::getenv(name) != nullptr ? std::getenv(name) : "";
  };
  std::vector<std::pair<std::string, std::string>> names;
  for (const std::string home : {variable("HOME"), user != nullptr ? user->pw_dir : ""}) {
    if (home.size() > 1) names.emplace_back(home, "~");
  }
  const std::string host = host_name();
  names.emplace_back(host, "HOST");
  names.emplace_back(host.substr(0, host.find('.')), "HOST");
  for (const char* name : {"USER", "LOGNAME", "SUDO_USER"}) names.emplace_back(variable(name), "USER");
  if (user != nullptr) names.emplace_back(user->pw_name, "USER");
  return names;
}

bool is_script(const std::string& word) {
  static const boost::regex script(
      R"([\w./~+*-]+\.(py|sh|ipynb|ya?ml|toml|json|so)(::\w+)*|([\w./~+*-]*/)?python[\d.]*)");
  return boost::regex_match(word, script);
}

// `before` is the word before it, which may be the option that it is the value of.
std::string masked_argument(const std::string& word, const std::string& before, bool is_program) {
  static const boost::regex assignment(R"((?s)([-+~]{0,2}(?:[a-z][a-z0-9_.-]*|[A-Z][A-Z0-9_]*))=(.+))");
  static const boost::regex long_option(R"(--[a-z0-9_.-]*|-[A-Za-z]?)");
  static const boost::regex path(R"([\w./~+* -]+)");
  if (boost::smatch parts; boost::regex_match(word, parts, assignment) && parts.str(2) != "=")
    return masked_name(parts[1]) + "=" + masked_value(parts[1], parts[2]);
  if (boost::regex_match(word, long_option) || (is_program && boost::regex_match(word, path)))
    return masked_name(word);
  return masked_value(before.starts_with('-') && !has(before, '=') ? before : "", word);
}

}  // namespace

std::string replace_word(std::string text, const std::string& word, const std::string& replacement) {
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (auto at = text.find(word); !word.empty() && at != std::string::npos; at = text.find(word, at + 1)) {
    if (in_word(at - 1) || in_word(at + word.size())) continue;
    text.replace(at, word.size(), replacement);
    at += replacement.size() - 1;
  }
  return text;
}

std::string without_names(std::string text) {
  if (text.empty()) return text;
  for (const auto& [name, replacement] : private_names()) {
    // A name such as "root" names nobody.
    if (text.find(name) != std::string::npos && (name.starts_with('/') || !is_common(name)))
      text = replace_word(std::move(text), name, replacement);
  }
  return text;
}

std::string without_urls(const std::string& text) {
  static const boost::regex url(R"((?<=\w)://[^\s'"]+)");
  return boost::regex_replace(text, url, std::string("://") + mask);
}

std::string masked_name(const std::string& text) {
  return keep_words(without_names(without_urls(text)), is_spelled_as_a_name, mask);
}

std::string masked_value(const std::string& name, const std::string& value) {
  static const boost::regex credential(credential_words + "$", boost::regex::icase);
  if (is_known_tunable(name)) return without_names(without_urls(value));
  if (boost::regex_search(name, credential)) return mask;
  if (is_common(value)) return value;
  return is_script(value) ? masked_name(value) : mask;
}

std::string masked_command(const std::string& line) {
  static const boost::regex shell_word(R"((?s)(?:'[^']*+'?|\\.|[^\s'\\]++)++)");
  static const boost::regex variable(R"((?s)[A-Za-z_]\w*=.*)");
  std::string before;
  bool awaits_program = true;
  bool has_script = false;
  return rewrite(line, shell_word, [&](const auto& match) {
    const std::string word = replace_all(match.str(), "'", "");
    const bool is_program = awaits_program && !boost::regex_match(word, variable);
    // After a script, -m is the script's own option.
    const bool is_module = before == "-m" && !has_script && !has(word, ' ');
    awaits_program = awaits_program && !is_program;
    has_script = has_script || is_module || word.ends_with(".py");
    const std::string result = masked_argument(word, std::exchange(before, word), is_program || is_module);
    if (result == word) return match.str();
    return result.find_first_of(" \t\n;&|<>()$`\"\\") == std::string::npos ? result : shell_line({result});
  });
}

std::string masked_pattern(const std::string& pattern) {
  static const boost::regex word(R"(\\.|([A-Za-z0-9]+))");
  return rewrite(without_urls(pattern), word, [](const auto& match) {
    return !match[1].matched || is_common(match.str()) ? match.str() : mask;
  });
}

std::string masked_source(const std::string& line, bool is_python) {
  // A formatted or raw string may have quotes inside, so it is taken to run to the last one.
  static const std::string literals =
      R"((?<nested>\b(?:[rR]?[fFtT][rR]?(?=["'][^{]*\{[^}]*["'])|R(?="))["'].*["'])"
      R"()|(?<quote>["'])(?<text>(?:\\.|(?!\k<quote>).)*+)\k<quote>?)"
      R"(|(?<number>\b\d[\w.]*)|\s*)";
  static const boost::regex python(literals + "#.*");
  static const boost::regex cpp(literals + "/[/*].*");
  // Which side of a triple quote is the string cannot be told from one line.
  if (line.find(R"(""")") != std::string::npos || line.find("'''") != std::string::npos) return mask;
  static const boost::regex credential("(?<![a-z])" + credential_words + "(?![a-z_])", boost::regex::icase);
  const bool keeps_some = !boost::regex_search(line, credential);
  const std::string code = rewrite(line, is_python ? python : cpp, [&](const auto& match) -> std::string {
    if (match["number"].matched)
      return match.length() <= 2 || (keeps_some && is_plain_number(replace_all(match.str(), "_", "")))
                 ? match.str()
                 : mask;
    if (match["nested"].matched) return std::string("'") + mask + "'";
    if (!match["quote"].matched) return "";
    return keeps_some && is_common(match.str("text")) ? match.str()
                                                      : match.str("quote") + mask + match.str("quote");
  });
  return without_names(code);
}

std::string masked_holder_path(const std::string& path) {
  static const boost::regex key(R"(\['([^']*)'\])");
  const std::string named =
      rewrite(path, key, [](const auto& match) { return is_common(match.str(1)) ? match.str() : "[*]"; });
  return keep_words(without_names(named), is_spelled_as_a_name, "*");
}

}  // namespace memslope
