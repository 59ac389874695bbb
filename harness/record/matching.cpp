#include "record/matching.h"

#include "base/names.h"

namespace memslope {

Repeats measured(Repeats cells) {
  std::erase_if(cells, [](const Result* cell) {
    const Judgement& judged = cell->judged;
    return (judged.status == Status::skip && judged.verdict != Verdict::not_judged) ||
           judged.status == Status::error || judged.verdict == Verdict::not_measured;
  });
  return cells;
}

std::string setting_label(const Facts& environment) {
  Strings words = {"libtorch " + torch_of(environment)};
  for (const auto& [name, value] : environment) {
    if (name.starts_with("env ")) words.push_back(name.substr(4) + "=" + value);
    if ((name == "threads" && value != "1") || (name == "pinned" && value == "cuda"))
      words.push_back(join({name, value}, " "));
  }
  return join(words, ", ");
}

std::string name_for(const Record& record, const Result& cell) {
  const Profile profile = cell.cell() != nullptr ? cell.cell()->profile : Profile::quick;
  return cell.id + (profile != Profile::quick ? " (" + name_of(profile) + ")" : "") +
         (is_rehearsal(record.environment_of(cell)) ? " (stand-in)" : "");
}

}  // namespace memslope
