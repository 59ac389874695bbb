#include "suite/search.h"

#include <cctype>

#include "base/names.h"

namespace memslope {
namespace {

const Strings filler = {"a",  "an", "and", "does", "i",  "in",   "is",  "it",
                        "my", "of", "on",  "the",  "to", "when", "why", "with"};

// Without a plural's "s". An underscore joins words, as in num_workers.
Strings terms_in(std::string_view text) {
  std::string plain = lowercase(text);
  std::ranges::replace_if(
      plain, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
  Strings thresholds;
  for (auto word : split(plain, ' ')) {
    if (has(filler, word)) continue;
    if (word.size() > 3 && word.ends_with('s')) word.remove_suffix(1);
    if (!word.empty()) add_once(thresholds, std::string(word));
  }
  return thresholds;
}

Strings terms_of(const Case& each) {
  const CaseNote& note = each.note;
  Strings texts = {note.id,  note.title,  note.source, note.question,
                   note.saw, note.answer, note.why,    join(each.keywords, " ")};
  if (note.cause) texts.push_back(name_of(*note.cause));
  for (const Variant& variant : each.variants) {
    texts.insert(texts.end(), {variant.note.name, variant.note.summary});
    for (const Device device : every<Device>()) {
      if (variant.note.role != Role::fault || variant.note.planted) continue;
      for (const SeriesKey series : growth_asserted_by(variant, device)) texts.push_back(name_of(series));
    }
  }
  const std::string text = join(texts, " ");
  return terms_in(text + " " + replace_all(text, "_", " "));
}

// A word may be the start of a longer one, but a report's number is matched whole.
bool is_match(const std::string& wanted, const std::string& term) {
  const bool whole = wanted.size() < 4 || std::isdigit(static_cast<unsigned char>(wanted.back())) != 0;
  return whole ? term == wanted : term.starts_with(wanted);
}

}  // namespace

std::vector<Case> matching(std::vector<Case> cases, const Strings& query) {
  const Strings wanted = terms_in(join(query, " "));
  std::map<std::string, std::ptrdiff_t> scores;
  std::ptrdiff_t best = 1;
  for (const Case& each : cases) {
    const Strings thresholds = terms_of(each);
    scores[each.note.id] = std::ranges::count_if(wanted, [&](const std::string& word) {
      return std::ranges::any_of(thresholds, [&](const std::string& term) { return is_match(word, term); });
    });
    best = std::max(best, scores[each.note.id]);
  }
  std::erase_if(cases, [&](const Case& each) { return scores[each.note.id] < best; });
  return cases;
}

}  // namespace memslope
