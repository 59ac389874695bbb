#include "report/hunt/hunt_page.h"

#include <fmt/format.h>

#include <ranges>

#include "base/names.h"
#include "report/sections.h"
#include "report/watch/explanation.h"
#include "report/words.h"

namespace memslope {
namespace {

using Kind = Suspect::Kind;

std::string torch_and_gpu(const Facts& environment) {
  const std::string gpu = lookup(environment, "gpu");
  return torch_of(environment) + (gpu == "none" || gpu.empty() ? "" : ", " + gpu);
}

// The environments' keys, with the oldest PyTorch first.
Strings by_version(const Record& record) {
  Strings keys;
  std::ranges::copy(record.environments | std::views::keys, std::back_inserter(keys));
  const auto version = [&](const std::string& key) {
    return lookup(record.environments.at(key), "libtorch");
  };
  std::ranges::stable_sort(
      keys, [&](auto& left, auto& right) { return compare_versions(version(left), version(right)) < 0; });
  return keys;
}

// One cause in all the hunts of a record.
struct SharedCause {
  const Suspect* suspect;   // The first that was confirmed as a leak, or else the first.
  std::string environment;  // of its hunt
  Strings pairs;
  bool is_new = false;
};

std::vector<SharedCause> causes_in(const Record& record) {
  std::vector<SharedCause> causes;
  for (const Hunt& hunt : record.hunts) {
    for (const Suspect& suspect : hunt.suspects) {
      auto same =
          std::ranges::find(causes, suspect.id, [](const SharedCause& each) { return each.suspect->id; });
      if (same == causes.end()) same = causes.insert(same, {&suspect, hunt.environment});
      if (suspect.kind == Kind::leak && same->suspect->kind != Kind::leak)
        std::tie(same->suspect, same->environment) = std::tuple(&suspect, hunt.environment);
      for (const std::string& pair : suspect.pairs) add_once(same->pairs, pair);
      same->is_new |= suspect.is_new;
    }
  }
  std::ranges::stable_sort(causes, {}, [](const SharedCause& each) {
    return std::tuple(each.suspect->kind, !each.is_new, -std::ssize(each.pairs));
  });
  return causes;
}

const Result* cell_of(const Record& record, const Suspect& suspect, const std::string& torch) {
  const auto cell = std::ranges::find_if(record.cells, [&](const Result& each) {
    return each.id == suspect.cell_id() && torch_and_gpu(record.environment_of(each)) == torch;
  });
  return cell != record.cells.end() ? &*cell : nullptr;
}

// The holes that a leak leaves are not counted as lost.
std::vector<Layer> live_layers_of(const Result& cell) {
  std::vector<Layer> layers = cell.judged.growing_layers;
  std::erase_if(layers, [](Layer layer) { return traits_of(layer).kind != LayerKind::live; });
  return layers;
}

// Bytes in all the layers that grow, or else a count.
std::string rate_of(const Result& cell) {
  const std::vector<Layer> layers = live_layers_of(cell);
  double bytes = 0;
  for (const Layer layer : layers)
    bytes += traits_of(layer).unit == Unit::bytes ? slope_of(cell.observed.find(layer)) : 0;
  if (bytes > 0 || layers.empty()) return format_amount(bytes);
  return format_number(slope_of(cell.observed.find(layers.front()))) + " " + name_of(layers.front());
}

std::string outcome_of(const Result* cell) {
  if (cell == nullptr) return "not run";
  if (cell->observed.ending.is_death() && cell->observed.ending.kind != Ending::Kind::out_of_memory)
    return "the script fails";
  if (cell->observed.axis == Axis::step && !live_layers_of(*cell).empty()) return "▲ " + rate_of(*cell);
  return cell->judged.trend == Trend::inconclusive || cell->observed.axis != Axis::step ? "?" : "○ no leak";
}

std::string screened_gain(const Suspect& suspect) {
  return fmt::format("{} ({})", format_amount(suspect.gain, traits_of(suspect.layer).unit),
                     name_of(suspect.layer));
}

// "`relu`, called under save_on_cpu"
std::string words_for(const Suspect& suspect) {
  const std::string subject = subject_in(suspect.pairs.front());
  constexpr std::string_view docs = "docs:";
  if (subject.starts_with(docs)) return "The example of torch." + subject.substr(docs.size());
  return way_in(suspect.pairs.front()) == plain_way ? subject : subject + " " + suspect.how;
}

void add_stack_and_holder(Document& document, const Result& cell) {
  for (const Finding& finding : cell.findings | std::views::take(2))
    add_stacks(document, finding, Axis::step);
  Strings holders;
  for (const Finding& finding : cell.findings) {
    for (const Holder& holder : finding.holders) {
      if (holder.share > 0 && finding.cause != Cause::garbage && !holder.path.starts_with("("))
        add_once(holders, holder.path);
    }
  }
  const bool is_native = std::ranges::count(cell.findings, Cause::native, &Finding::cause) > 0;
  document.paragraph(!holders.empty() ? "Held by " + in_words(holders) + "."
                     : is_native      ? "No Python variable holds it."
                                      : "No holder was found.");
}

void add_cause(Document& document, const Record& record, const SharedCause& cause, bool folds_script) {
  constexpr std::size_t most_named = 8;
  const Suspect& suspect = *cause.suspect;
  const std::string torch = torch_and_gpu(record.environments.at(cause.environment));
  const Result* cell = cell_of(record, suspect, torch);
  if (cell != nullptr) {
    Strings layers;
    for (const Layer layer : live_layers_of(*cell)) layers.push_back(name_of(layer));
    document.paragraph(fmt::format(
        "{} loses {} a call on PyTorch {}, in {}. It was still growing after {} calls, and gc.collect() does "
        "not "
        "free it.",
        words_for(suspect), rate_of(*cell), torch, in_words(layers), format_number(suspect.calls)));
  } else {
    document.paragraph(fmt::format(
        "{} gained {} a call in its first calls on PyTorch {}. It is not confirmed as a leak: {}.",
        words_for(suspect), screened_gain(suspect), torch, words_for(suspect.kind)));
  }
  if (folds_script) document.add(Block::Kind::fold, "repro.py");
  document.blocks.push_back({.kind = Block::Kind::code, .text = suspect.script, .markup = "python"});
  if (folds_script) document.add(Block::Kind::end_of_fold);
  if (cell != nullptr) add_stack_and_holder(document, *cell);
  if (!suspect.sites.empty())
    document.paragraph("Beside tensors, most is allocated by " + suspect.sites.front() + ".");
  Strings others;
  for (const std::string& pair : cause.pairs) {
    if (pair != suspect.pairs.front() && others.size() < most_named) others.push_back(pair);
  }
  if (cause.pairs.size() > others.size() + 1)
    others.push_back(fmt::format("{} more", cause.pairs.size() - others.size() - 1));
  if (!others.empty())
    document.paragraph("These gain too, and seem to have the same cause: " + in_words(others) + ".");
}

void add_versions(Document& document, const Record& record, const std::vector<SharedCause>& leaks) {
  std::vector<Strings> rows = {{"leak", "pairs"}};
  Strings torches;
  for (const std::string& key : by_version(record))
    add_once(torches, torch_and_gpu(record.environments.at(key)));
  std::ranges::copy(torches, std::back_inserter(rows.front()));
  for (const SharedCause& leak : leaks) {
    Strings& row = rows.emplace_back(
        Strings{leak.suspect->id + (leak.is_new ? " (new)" : ""), std::to_string(leak.pairs.size())});
    for (const std::string& torch : torches) row.push_back(outcome_of(cell_of(record, *leak.suspect, torch)));
  }
  document.table(rows);
  if (!leaks.empty()) document.paragraph("▲ is what each call of the leak's repro.py loses.");
}

WayTally& operator+=(WayTally& sum, const WayTally& more) {
  return sum = {sum.ran + more.ran, sum.raised + more.raised, sum.not_run + more.not_run,
                sum.gained + more.gained};
}

Strings row_for(Strings row, const WayTally& tally) {
  for (const int count :
       {tally.ran + tally.raised + tally.not_run, tally.ran, tally.raised, tally.not_run, tally.gained})
    row.push_back(std::to_string(count));
  return row;
}

void add_what_was_tried(Document& document, const Record& record) {
  const Strings columns = {"pairs", "ran", "raised", "could not be run", "gained"};
  std::vector<Strings> rows = {{"PyTorch", "subjects", "could not be run"}};
  std::vector<Strings> way_rows = {{"way"}};
  for (Strings* header : {&rows.front(), &way_rows.front()})
    header->insert(header->end(), columns.begin(), columns.end());
  rows.front().emplace_back("time");
  std::map<std::string, WayTally> ways;
  for (const std::string& key : by_version(record)) {
    for (const Hunt& hunt : record.hunts) {
      if (hunt.environment != key) continue;
      WayTally all;
      for (const auto& [way, tally] : hunt.ways) {
        all += tally;
        ways[way] += tally;
      }
      const std::string words = hunt.words.empty() ? "" : ", in part";
      rows.push_back(row_for({torch_and_gpu(record.environments.at(key)) + words,
                              std::to_string(hunt.subjects), std::to_string(hunt.subjects_not_run)},
                             all));
      rows.back().push_back(
          hunt.seconds > 0 ? format_duration(hunt.seconds) + ", " + counted(hunt.jobs, "job") : "");
    }
  }
  document.table(rows);
  document.paragraph(
      "A pair is a subject called in one way. One that raises is measured on its way to the error.");
  for (const auto& [way, tally] : ways) way_rows.push_back(row_for({way}, tally));
  document.add(Block::Kind::fold, "Each way");
  document.table(way_rows);
  document.add(Block::Kind::end_of_fold);
}

void add_mishaps(Document& document, const Record& record) {
  std::vector<Strings> rows = {{"pair", "PyTorch", "its process"}};
  for (const Hunt& hunt : record.hunts) {
    for (const auto& [pair, ending] : hunt.mishaps)
      rows.push_back({pair, torch_and_gpu(record.environments.at(hunt.environment)), ending});
  }
  if (rows.size() == 1) return;
  document.paragraph(counted(rows.size() - 1, "pair") +
                     " crashed, hung or ran out of memory, and could not be run.");
  document.add(Block::Kind::fold, "Those pairs");
  document.table(rows);
  document.add(Block::Kind::end_of_fold);
}

void add_provenance(Document& document, const Record& record) {
  document.add(Block::Kind::fold, "Environment, record " + record.id);
  add_environment(document, record);
  document.add(Block::Kind::end_of_fold);
}

}  // namespace

Document hunt_report(const Record& record) {
  std::vector<SharedCause> leaks;
  std::vector<Strings> others = {{"suspect", "pairs", "gain a call, at first", "PyTorch", "verdict"}};
  for (const SharedCause& each : causes_in(record)) {
    const Suspect& suspect = *each.suspect;
    if (suspect.kind == Kind::leak)
      leaks.push_back(each);
    else
      others.push_back({suspect.id, std::to_string(each.pairs.size()), screened_gain(suspect),
                        torch_and_gpu(record.environments.at(each.environment)), words_for(suspect.kind)});
  }
  Strings remarks = sentences_on_gaps(record);
  Strings gone;
  for (const Hunt& hunt : record.hunts) {
    for (const std::string& problem : hunt.problems) add_once(remarks, problem);
    for (const std::string& id : hunt.gone) add_once(gone, id);
  }
  if (!gone.empty()) remarks.push_back("Gone, since its pair no longer leaks: " + in_words(gone) + ".");

  Document document;
  const auto news = std::ranges::count(leaks, true, &SharedCause::is_new);
  document.add(Block::Kind::title, "memslope hunt: " + counted(leaks.size(), "leak") +
                                       (news > 0 ? fmt::format(", {} new", news) : "") +
                                       (gone.empty() ? "" : fmt::format(", {} gone", gone.size())));
  add_rehearsal_notice(document, record);
  document.list(remarks);
  add_versions(document, record, leaks);
  document.add(Block::Kind::heading, "What was tried");
  add_what_was_tried(document, record);
  add_mishaps(document, record);
  if (others.size() > 1) document.add(Block::Kind::heading, "Suspects that are not confirmed as leaks");
  document.table(others);
  for (const SharedCause& leak : leaks) {
    document.add(Block::Kind::heading, leak.suspect->id);
    add_cause(document, record, leak, true);
  }
  add_provenance(document, record);
  return document;
}

Document hunt_citation(const Record& record, const std::string& repository) {
  std::vector<SharedCause> cited = causes_in(record);
  if (cited.size() > 1)
    std::erase_if(cited, [](const SharedCause& each) { return each.suspect->kind != Kind::leak; });
  if (cited.empty()) throw std::runtime_error("there is nothing to cite: this hunt found no leak");
  Document document;
  add_rehearsal_notice(document, record);
  for (SharedCause& each : cited) {
    const bool is_leak = each.suspect->kind == Kind::leak;
    document.add(Block::Kind::heading,
                 words_for(*each.suspect) + (is_leak ? " leaks memory" : " gains memory"));
    add_cause(document, record, each, false);
    each.is_new = false;
    if (is_leak) add_versions(document, record, {each});
  }
  document.paragraph(fmt::format(
      "Found by memslope{}, record {}: {}. A script needs only torch. To measure it:",
      repository.empty() ? "" : " (" + repository + ")", record.id, environment_in_brief(record)));
  document.add(Block::Kind::code, "memslope watch --explain -- python repro.py");
  add_provenance(document, record);
  return document;
}

Record only_suspects(Record record, const std::string& ids) {
  Strings all;
  for (const SharedCause& each : causes_in(record)) all.push_back(each.suspect->id);
  Strings chosen;
  for (const auto id : split(ids, ',')) {
    if (!has(all, chosen.emplace_back(id))) throw unknown_name("finding", chosen.back(), all);
  }
  for (Hunt& hunt : record.hunts) {
    std::erase_if(hunt.suspects, [&](const Suspect& suspect) { return !has(chosen, suspect.id); });
  }
  std::erase_if(record.cells,
                [&](const Result& cell) { return !has(chosen, cell.id.substr(cell.id.find('/') + 1)); });
  return record;
}

}  // namespace memslope
