#include "mask/mask.h"

#include "mask/harmless.h"
#include "mask/text.h"

namespace memslope {
namespace {

// Sentences repeat the fields that they were made from, so what a field has lost is taken out of them too.
class ResultMasker {
 public:
  explicit ResultMasker(Result& result) : result_(result) {}

  void mask_all() {
    std::visit([&](auto& subject) { mask_subject(subject); }, result_.subject);
    mask_observation(result_.observed);
    for (Finding& finding : result_.findings) mask_finding(finding);
    mask_sentence(result_.id, false);
    mask_sentence(result_.prose.reason);
    for (std::string& note : result_.prose.notes) mask_sentence(note);
  }

 private:
  void replace(std::string& text, std::string masked_text) {
    if (masked_text != text && !is_common(text)) replaced_.emplace(text, masked_text);
    text = std::move(masked_text);
  }

  void mask_sentence(std::string& text, bool has_names = true) const {
    for (const auto& [original, masked_text] : replaced_)
      text = replace_word(std::move(text), original, masked_text);
    if (has_names) text = without_names(without_urls(text));
  }

  void mask_allocator(std::string& allocator) {
    if (!has(allocator, '/')) return;
    result_.id = replace_all(result_.id, allocator, without_names(allocator));
    allocator = without_names(allocator);
  }

  void mask_subject(CorpusCell& cell) { mask_allocator(cell.allocator); }

  void mask_subject(WatchedRun& run) {
    mask_allocator(run.allocator);
    replace(run.command, masked_command(run.command));
    replace(run.step_pattern, masked_pattern(run.step_pattern));
  }

  // The series of a process in the output of ps or top is named by its command line.
  void mask_subject(FittedLog& log) {
    const std::size_t options = log.column.find(" -");
    const std::size_t end = log.column.rfind(": ");
    std::string column = log.column;
    if (options < end && end != std::string::npos)
      column.replace(options + 1, end - options - 1,
                     masked_command(column.substr(options + 1, end - options - 1)));
    replace(log.column, masked_name(column));
  }

  void mask_observation(Observation& observed) {
    for (auto& [name, value] : observed.variables) replace(value, masked_value(name, value));
    replace(observed.ending.program, masked_command(observed.ending.program));
    for (Process& process : observed.processes) {
      replace(process.name, masked_name(process.name));
      mask_sentence(process.label);
    }
    if (observed.timeline) {
      for (NamedPhase& phase : observed.timeline->named_phases) replace(phase.name, masked_name(phase.name));
    }
    if (observed.obstacle) mask_sentence(observed.obstacle->detail);
    mask_sentence(observed.output);
    observed.output = masked_name(observed.output);
  }

  void mask_finding(Finding& finding) {
    const auto mask_file = [](std::string& file) { file = without_names(without_urls(file)); };
    const auto mask_frame = [&](Frame& frame) {
      for (std::string* text : {&frame.file, &frame.function, &frame.library}) mask_file(*text);
    };
    mask_sentence(finding.process);
    for (Site& site : finding.sites) {
      site.source = masked_source(site.source, site.own.library.empty());
      mask_frame(site.own);
      std::ranges::for_each(site.stack, mask_frame);
      std::ranges::for_each(site.callers, mask_frame);
    }
    for (Holder& holder : finding.holders) {
      holder.path = masked_holder_path(holder.path);
      holder.type = masked_name(holder.type);
      mask_file(holder.file);
      mask_sentence(holder.process);
    }
  }

  // One text may contain another.
  static bool is_longer(const std::string& left, const std::string& right) {
    return std::pair(left.size(), left) > std::pair(right.size(), right);
  }

  Result& result_;
  std::map<std::string, std::string, decltype(&is_longer)> replaced_{is_longer};
};

}  // namespace

Record masked(Record record) {
  constexpr std::string_view variable = "env ";
  for (auto& [key, facts] : record.environments) {
    for (auto& [name, value] : facts) {
      if (name.starts_with(variable)) value = masked_value(name.substr(variable.size()), value);
    }
  }
  for (Result& result : record.cells) ResultMasker(result).mask_all();
  if (record.advice.size() == 2)
    record.advice = {without_names(record.advice[0]), masked_command(record.advice[1])};
  return record;
}

}  // namespace memslope
