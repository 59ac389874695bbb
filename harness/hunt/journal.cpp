#include "hunt/journal.h"

#include <fcntl.h>

#include "mask/text.h"
#include "record/codec.h"
#include "suite/pool.h"

namespace memslope {

Journal::Journal(const Path& folder, const Facts& setting, bool resumes) : path_(folder / "screened.jsonl") {
  std::string text = resumes ? try_read(path_).value_or("") : "";
  text.erase(text.rfind('\n') + 1);  // A kill may have cut the last line short.
  if (text.empty()) text = compact_text(encode(setting, Digits::all)) + "\n";
  const auto lines = split(trim(text), '\n');
  Facts earlier;
  try {
    decode(parse_json(lines.front(), "a hunt's setting"), earlier);
    for (const std::string_view line : std::span(lines).subspan(1)) {
      const Screened screened = parse_screened(line);
      pairs_[screened.pair] = screened;
    }
  } catch (const InputError& error) {
    throw InputError("cannot resume from " + path_.string() + ": " + error.what());
  }
  require_same(earlier, setting);
  write_atomically(path_, text);
  file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
}

void Journal::add(const std::vector<Screened>& pairs) {
  std::string text;
  for (Screened screened : pairs) {
    for (std::string* message : {&screened.error, &screened.raises}) *message = without_names(*message);
    text += to_json_text(screened) + "\n";
    pairs_[screened.pair] = screened;
  }
  if (!write_all(file_.get(), text)) throw_errno("cannot write to " + path_.string());
}

}  // namespace memslope
