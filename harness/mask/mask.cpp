#include "mask/mask.h"

#include <set>

#include "mask/harmless.h"
#include "mask/text.h"

namespace memslope {
namespace {

void mask_path(std::string& path) { path = without_names(without_urls(path)); }

void mask_frame(Frame& frame) {
  for (std::string* text : {&frame.file, &frame.function, &frame.library}) mask_path(*text);
}

void mask_environment(Facts& facts) {
  constexpr std::string_view variable = "env ";
  for (auto& [name, value] : facts) {
    if (name.starts_with(variable)) value = masked_value(name.substr(variable.size()), value);
  }
}

// Sentences repeat the fields that they were made from, so what a field has lost is taken out of them too.
class RunMasker {
 public:
  void mask_result(Result& result) {
    const std::string allocator = result.allocator();
    std::visit([&](auto& subject) { mask_subject(subject); }, result.subject);
    if (!allocator.empty()) result.id = replace_all(result.id, allocator, result.allocator());
    mask_observation(result.observed);
    for (Finding& finding : result.findings) {
      mask_sentence(finding.process);
      mask_explanation(finding);
    }
    if (result.observed.peak) mask_explanation(*result.observed.peak);
    for (Peak& peak : result.observed.other_peaks) mask_explanation(peak);
    mask_sentence(result.id, false);
    mask_sentence(result.prose.reason);
    for (std::string& note : result.prose.notes) mask_sentence(note);
  }

  void mask_capture(Capture& capture) {
    mask_subject(capture.run);
    mask_environment(capture.environment);
    mask_conditions(capture);
    for (auto& [pid, process] : capture.names) mask_process(process);
    for (NamedPhase& phase : capture.named_phases) replace(phase.name, masked_name(phase.name));
  }

 private:
  void replace(std::string& text, std::string masked_text) {
    if (masked_text != text && !is_common(text)) replaced_.emplace(text, masked_text);
    text = std::move(masked_text);
  }

  void mask_sentence(std::string& text, bool has_names = true) const {
    for (const auto& [original, masked_text] : replaced_)
      text = replace_word(std::move(text), original, masked_text);
    if (has_names) mask_path(text);
  }

  static void mask_allocator(std::string& allocator) {
    if (has(allocator, '/')) allocator = without_names(allocator);
  }

  void mask_process(auto& process) {
    replace(process.name, masked_name(process.name));
    mask_sentence(process.label);
  }

  // The fields that an observation takes over from its capture.
  void mask_conditions(auto& run) {
    for (auto& [name, value] : run.variables) replace(value, masked_value(name, value));
    replace(run.ending.program, masked_command(run.ending.program));
    if (run.obstacle) mask_sentence(run.obstacle->detail);
  }

  static void mask_subject(CorpusCell& cell) { mask_allocator(cell.allocator); }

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
    mask_conditions(observed);
    for (Process& process : observed.processes) mask_process(process);
    if (observed.timeline) {
      for (NamedPhase& phase : observed.timeline->named_phases) replace(phase.name, masked_name(phase.name));
    }
    mask_sentence(observed.output);
    observed.output = masked_name(observed.output);
  }

  // Of a finding or a peak.
  template <typename Explained>
  void mask_explanation(Explained& explained) {
    for (Site& site : explained.sites) {
      site.source = masked_source(site.source, site.own.library.empty());
      mask_frame(site.own);
      std::ranges::for_each(site.stack, mask_frame);
      std::ranges::for_each(site.callers, mask_frame);
      for (std::string& process : site.processes) mask_sentence(process);
    }
    for (Holder& holder : explained.holders) {
      holder.path = masked_holder_path(holder.path);
      holder.owner = masked_holder_path(holder.owner);
      holder.type = masked_name(holder.type);
      for (Strings* types : {&holder.owner_types, &holder.item_types})
        std::ranges::transform(*types, types->begin(), masked_name);
      mask_path(holder.file);
      mask_sentence(holder.process);
    }
  }

  // One text may contain another.
  static bool is_longer(const std::string& left, const std::string& right) {
    return std::pair(left.size(), left) > std::pair(right.size(), right);
  }

  std::map<std::string, std::string, decltype(&is_longer)> replaced_{is_longer};
};

// Masks each text once, since frames and censuses repeat theirs thousands of times.
class CodeMasker {
 public:
  void mask_code(Capture& capture) {
    if (auto& identity = capture.identity) {
      for (std::string* path :
           {&identity->malloc_library, &identity->aligned_malloc_library, &identity->c10_library})
        mask_path(*path);
    }
    std::set<std::string> native_files;
    for (RawFrame& frame : capture.frames) {
      frame.file = path(frame.file);
      frame.function = path(frame.function);
      for (const Frame& resolved : frame.resolved) native_files.insert(resolved.file);
      std::ranges::for_each(frame.resolved, mask_frame);
    }
    for (auto& [file, lines] : std::exchange(capture.source_lines, {})) {
      for (const auto& [number, line] : lines)
        capture.source_lines[path(file)][number] = masked_source(line, !native_files.contains(file));
    }
    for (auto& [pid, censuses] : capture.censuses) {
      for (TakenCensus& census : censuses) {
        RetentionNode top = *census.top;
        mask_place(top);
        census.top = std::make_shared<const RetentionNode>(std::move(top));
      }
    }
  }

 private:
  const std::string& path(const std::string& text) {
    const auto [known, is_new] = paths_.try_emplace(text, text);
    if (is_new) mask_path(known->second);
    return known->second;
  }

  // What is masked gets a number of its own, so that it keeps its own history. That is spelled like a secret,
  // so a record masks it in turn.
  const std::string& name(const std::string& text) {
    const auto [known, is_new] = names_.try_emplace(text, text);
    if (!is_new) return known->second;
    const std::string masked_text = is_made_of_data(text) ? ".*" : masked_holder_path(text);
    const std::string number = "m0a0s0k0e0d" + std::to_string(names_.size());
    if (masked_text != text)
      known->second = replace_all(replace_all(masked_text, "[*]", "['*']"), "*", number);
    return known->second;
  }

  // setattr() takes any text for an attribute's name.
  static bool is_made_of_data(const std::string& name) {
    return name.starts_with('.') && name.find_first_of(" @:/\\=+-.", 1) != std::string::npos;
  }

  void mask_place(RetentionNode& place) {
    place.name = name(place.name);
    place.type = name(place.type);
    for (std::string& type : place.library_types) type = name(type);
    place.file = path(place.file);
    for (RetentionNode& child : place.children) mask_place(child);
  }

  Facts paths_;
  Facts names_;
};

}  // namespace

Captures masked(Captures captures) {
  for (Capture& capture : captures.runs) {
    RunMasker().mask_capture(capture);
    CodeMasker().mask_code(capture);
  }
  return captures;
}

Record masked(Record record) {
  for (auto& [key, facts] : record.environments) mask_environment(facts);
  for (Result& result : record.cells) RunMasker().mask_result(result);
  for (Hunt& hunt : record.hunts) std::ranges::for_each(hunt.problems, mask_path);
  std::ranges::for_each(record.unreadable, mask_path);
  if (record.advice.size() == 2)
    record.advice = {without_names(record.advice[0]), masked_command(record.advice[1])};
  return record;
}

}  // namespace memslope
