#include "report/watch/why.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/evidence.h"
#include "report/render/document.h"
#include "report/watch/explanation.h"

namespace memslope {

std::string words_for_deciding_rules(const std::vector<std::pair<Rule, Result>>& deciding) {
  if (deciding.empty()) return "\nNo single rule decided this: the verdict is the same without each.\n";
  std::string text = "\nThe rules that decided, and the verdict without each (see docs/verdicts.md):\n";
  for (const auto& [rule, result] : deciding) {
    Strings parts = {growth_of(result)};
    const Finding first = result.findings.empty() ? Finding() : result.findings.front();
    if (first.cause != Cause::unknown) parts.push_back("cause " + name_of(first.cause));
    if (!first.sites.empty()) parts.push_back("made at " + place_of(first.sites.front().own));
    if (!first.holders.empty()) parts.push_back("held by " + first.holders.front().path);
    text += fmt::format("  {:<20}{}\n", name_of(rule), printable(join(parts, "; ")));
  }
  return text;
}

}  // namespace memslope
