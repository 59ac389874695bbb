#include "measure/anonymise.h"

#include <pwd.h>
#include <unistd.h>

#include <cctype>
#include <cstdlib>

#include "measure/host.h"

namespace memslope {
namespace {

std::string replace_word(std::string text, const std::string& word, const std::string& stand_in) {
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  for (auto at = text.find(word); !word.empty() && at != std::string::npos; at = text.find(word, at + 1)) {
    if (in_word(at - 1) || in_word(at + word.size())) continue;
    text.replace(at, word.size(), stand_in);
    at += stand_in.size() - 1;
  }
  return text;
}

}  // namespace

std::string anonymised(std::string text) {
  const passwd* user = getpwuid(getuid());
  for (const char* home :
       {static_cast<const char*>(std::getenv("HOME")), user != nullptr ? user->pw_dir : ""}) {
    if (home != nullptr && std::string_view(home).size() > 1) text = replace_word(text, home, "~");
  }
  // "root" names nobody, and is a common word.
  if (user != nullptr && user->pw_uid != 0) text = replace_word(text, user->pw_name, "USER");
  const std::string host = host_name();
  return replace_word(replace_word(text, host, "HOST"), host.substr(0, host.find('.')), "HOST");
}

Facts anonymised(Facts facts) {
  for (auto& [name, value] : facts) value = anonymised(value);
  return facts;
}

Result anonymised(Result result) {
  const auto clean = [](std::string& text) { text = anonymised(text); };
  const auto clean_allocator = [&](std::string& allocator) {
    if (!has(allocator, '/')) return;
    result.id = replace_all(result.id, allocator, anonymised(allocator));
    clean(allocator);
  };
  if (auto* cell = std::get_if<CorpusCell>(&result.subject)) clean_allocator(cell->allocator);
  if (auto* run = std::get_if<WatchedRun>(&result.subject)) {
    clean_allocator(run->allocator);
    clean(run->command);
    clean(run->step_pattern);
  }
  Observation& observed = result.observed;
  if (observed.obstacle) clean(observed.obstacle->detail);
  if (observed.timeline) {
    for (NamedPhase& phase : observed.timeline->named_phases) clean(phase.name);
  }
  observed.variables = anonymised(observed.variables);
  for (std::string* text : {&observed.output, &observed.ending.program, &result.prose.reason}) clean(*text);
  std::ranges::for_each(result.prose.notes, clean);
  for (Finding& finding : result.findings) {
    for (Site& site : finding.sites) {
      for (std::string* text : {&site.own.file, &site.source}) clean(*text);
      for (auto* frames : {&site.stack, &site.callers}) {
        for (Frame& frame : *frames) clean(frame.file);
      }
    }
    for (Holder& holder : finding.holders) clean(holder.file);
  }
  return result;
}

}  // namespace memslope
