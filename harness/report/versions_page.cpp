#include <fmt/format.h>

#include "base/names.h"
#include "report/evidence.h"
#include "report/pages.h"
#include "report/words.h"

namespace memslope {
namespace {

std::string version_of(const Record& record, const Tally& tally) {
  return lookup(record.environment_of(*tally.typical), "libtorch");
}

// "2.5.1 to 2.8.0; gone by 2.10.0; back by 2.14.1". Of tallies in the order of their versions.
std::string range_of(const Record& record, Tallies row) {
  const auto shows = [](const Tally& tally) { return tally.typical->judged.shows_symptom; };
  std::erase_if(row, [&](const Tally& tally) { return !shows(tally).has_value(); });
  Words parts;
  for (auto first = row.begin(); first != row.end();) {
    const auto end =
        std::find_if(first, row.end(), [&](const Tally& tally) { return shows(tally) != shows(*first); });
    const std::string from = version_of(record, *first);
    const std::string to = version_of(record, *std::prev(end));
    if (shows(*first) == true) {
      const char* const news = !parts.empty() ? "back in " : first != row.begin() ? "new: " : "";
      parts.push_back(news + from + (from == to ? "" : " to " + to));
    } else if (!parts.empty()) {
      parts.push_back("gone by " + from);
    }
    first = end;
  }
  if (row.empty()) return "not measured";
  return parts.empty() ? "none of these" : join(parts, "; ");
}

}  // namespace

Document versions_page(const Record& record) {
  Tallies reported;
  for (const auto& [id, tallies] : by_case(record)) {
    std::ranges::copy_if(tallies, std::back_inserter(reported),
                         [](const Tally& tally) { return tally.cell.variant == reported_variant; });
  }
  if (reported.empty()) throw InputError("the record has no measured 'reported' variant to tabulate");
  const auto is_older = [](const std::string& one, const std::string& other) {
    return compare_versions(one, other) < 0;
  };
  const auto version = [&](const Tally& tally) { return version_of(record, tally); };
  Words versions;
  for (const Tally& tally : reported) add_once(versions, version(tally));
  std::ranges::sort(versions, is_older);

  // Whatever else tells two settings apart makes two rows.
  const bool one_allocator = allocators_in(reported).size() == 1;
  const auto row_name = [&](Tally tally) {
    Words parts;
    for (const auto part : split(tally.setting, ',')) {
      if (!trim(part).empty() && trim(part) != "libtorch " + version(tally)) parts.emplace_back(trim(part));
    }
    if (!one_allocator) parts.push_back(tally.allocator);
    tally.setting = join(parts, ", ");
    return qualified(tally.cell.case_id, tally);
  };

  std::vector<Words> rows = {{"case", "shows on", "symptom, at least"}};
  rows.front().insert(rows.front().end(), versions.begin(), versions.end());
  for (auto [name, row] : grouped(reported, row_name)) {
    std::ranges::stable_sort(row, is_older, version);
    Words& words = rows.emplace_back(Words{name, range_of(record, row), symptom_bound(*row.front().typical)});
    for (const auto& each : versions) {
      const auto tally = std::ranges::find(row, each, version);
      words.push_back(tally == row.end() ? "-" : mark_for(tally->verdict()) + " " + evidence_of(*tally));
    }
  }
  Document document;
  add_rehearsal_notice(document, record);
  document.table(rows);
  document.paragraph(fmt::format(
      "Each case's reported variant{}, by the same bound on every version. The versions between these were "
      "not run. "
      "{}. Record {}.",
      one_allocator ? " under " + reported.front().allocator : "", environment_in_brief(record), record.id));
  return document;
}

}  // namespace memslope
