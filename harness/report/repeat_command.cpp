#include "report/repeat_command.h"

#include "base/names.h"

namespace memslope {

std::string repeat_command(const Record& record, const std::vector<const Result*>& cells) {
  const CorpusCell& first = *cells.front()->cell();
  const Facts& environment = record.environment_of(*cells.front());
  const std::string pinned = lookup(environment, "pinned");
  Strings words = {"./memslope", "run", first.case_id};
  if (pinned == "no") words = {"memslope-bundle/run", first.case_id};
  if (pinned == "wheel") words.front() = "memslope";
  const auto add_list = [&](const char* option, auto value_of) {
    Strings values;
    for (const Result* result : cells) add_once(values, std::invoke(value_of, *result->cell()));
    words.insert(words.end(), {option, join(values, ",")});
  };
  add_list("--variant", &CorpusCell::variant);
  add_list("--device", [](const CorpusCell& cell) { return name_of(cell.device); });
  add_list("--allocator", &CorpusCell::allocator);
  const auto add_unless = [&](const char* option, const std::string& value, const char* usual) {
    if (!value.empty() && value != usual) words.insert(words.end(), {option, value});
  };
  add_unless("--profile", name_of(first.profile), "quick");
  add_unless("--threads", lookup(environment, "threads"), "1");
  add_unless("--repeat", std::to_string(std::ranges::max(cells, {}, &Result::repeat)->repeat + 1), "1");
  for (const auto& [name, value] : environment) {
    if (name.starts_with("env ")) words.insert(words.end(), {"--env", name.substr(4) + "=" + value});
  }
  std::string variables = is_rehearsal(environment) ? "MEMSLOPE_STAND_IN=1 " : "";
  if (!has(Strings{"", "default", "no", "wheel"}, pinned))
    variables += "MEMSLOPE_ENV=" + shell_line({pinned}) + " ";
  return variables + shell_line(words);
}

}  // namespace memslope
