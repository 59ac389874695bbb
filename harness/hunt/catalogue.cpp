#include "hunt/catalogue.h"

#include "collect/measure.h"
#include "record/codec.h"

namespace memslope {

Catalogue load_catalogue(Plan python, Device device, const Strings& words) {
  const Path file = python.folder / "catalogue.json";
  python.command.insert(python.command.end(), {"-m", "memslope._hunt.catalogue", file, name_of(device)});
  std::ranges::transform(words, std::back_inserter(python.command), lowercase);
  python.timeout = 1200;
  const Capture run = measure_cell(python);
  const auto text = try_read(file);
  if (run.ending.kind == Ending::Kind::interrupted) throw std::runtime_error("interrupted");
  if (!text) throw std::runtime_error("PyTorch's samples could not be listed:\n" + run.last_output);

  const Json json = parse_json(*text, "a catalogue");
  const auto text_at = [](const Json& object, const char* name) { return text_in(object.at(name)); };
  const JsonArray& subjects = json.at("subjects").as_array();
  Catalogue catalogue;
  decode(json.at("problems"), catalogue.problems);
  if (const JsonArray& unmatched = json.at("unmatched").as_array();
      !unmatched.empty() && catalogue.problems.empty())
    throw InputError("no subject or way has '" + text_in(unmatched.front()) +
                     "' in its name; --dry-run lists them all");
  for (const Json& subject : subjects) {
    if (!text_at(subject, "error").empty()) catalogue.unwritten.push_back(text_at(subject, "name"));
  }
  for (const Json& way : json.at("ways").as_array()) {
    for (const Json& place : way.at("subjects").as_array()) {
      const Json& subject = subjects.at(number_in<std::size_t>(place));
      catalogue.pairs.push_back(
          {.id = text_at(subject, "name") + "/" + text_at(way, "name"),
           .how = text_at(way, "summary"),
           .script = fmt::format("{}\n\n\n{}\n\n\n{}\n", trim("import torch\n" + text_at(way, "imports")),
                                 text_at(subject, "source"), text_at(way, "source")),
           .is_example = text_at(subject, "kind") == "example",
           .registers = subject.at("registers").as_bool()});
      decode(way.at("most_calls"), catalogue.pairs.back().most_calls);
    }
  }
  return catalogue;
}

}  // namespace memslope
