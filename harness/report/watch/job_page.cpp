#include "report/watch/job_page.h"

#include <fmt/format.h>

#include "base/names.h"
#include "diagnose/growth/verdict.h"
#include "history/watched_runs.h"
#include "report/evidence.h"
#include "report/sections.h"
#include "report/watch/diagnosis.h"
#include "report/watch/explanation.h"
#include "report/watch/job_findings.h"
#include "report/watch/node_names.h"
#include "report/watch/peak.h"
#include "report/words.h"

namespace memslope {
namespace {

using Runs = std::vector<const Result*>;

// Makes it one line of at most that many bytes, without cutting a character in two.
std::string clipped(const std::string& text, std::size_t most) {
  std::string line = replace_all(text, "\n", " ");
  if (line.size() <= most) return line;
  std::size_t end = most - 3;
  while (end > 0 && (static_cast<unsigned char>(line[end]) & 0xC0U) == 0x80U) --end;
  return line.substr(0, end) + "...";
}

Runs those_of(Runs runs, const std::function<bool(const Result&)>& is_chosen) {
  std::erase_if(runs, [&](const Result* run) { return !is_chosen(*run); });
  return runs;
}

// "ranks 1 and 9, on nodes 0-1"
std::string whereabouts(const SameFinding& group, std::size_t most) {
  Runs runs;
  std::vector<int> ranks;
  bool all_have_ranks = true;
  for (const Occurrence& occurrence : group) {
    runs.push_back(occurrence.run);
    std::ranges::copy(occurrence.ranks, std::back_inserter(ranks));
    all_have_ranks = all_have_ranks && !occurrence.ranks.empty();
  }
  const Node& node = *node_of(*runs.front());
  if (!all_have_ranks || node.kind == Node::Kind::rank) return nodes_named(runs, most);
  return numbered("rank", ranks, most) + (node.index ? ", on " + nodes_named(runs, most) : "");
}

// "tensors +64 KiB/step", or "out of memory at 2 GiB"
std::string figure_for(const Occurrence& occurrence) {
  const Observation& observed = occurrence.run->observed;
  if (const auto& growth = occurrence.growth) {
    return name_of(growth->layer) + " +" +
           format_slope(growth->slope.value, traits_of(growth->layer).unit, observed.axis);
  }
  return fmt::format("{}{} {}", observed.peak->gpu ? "GPU " : "",
                     observed.peak->shortage ? "out of memory at" : "peak of",
                     format_amount(observed.peak->amount));
}

double size_of(const Occurrence& occurrence) {
  return occurrence.growth ? occurrence.growth->slope.value : occurrence.run->observed.peak->amount;
}

bool is_fix(const Strings& row) { return row.front() == "Fix" || row.front() == "And"; }

// A peak that growth has led to has no fix of its own, so the growth follows it.
Block facts_of_peak(const Result& run, const Record& job) {
  Block block = facts_on(*run.observed.peak, run);
  const std::vector<Block> growth = facts_on_growth(run, job.leads);
  if (growth.empty() || run.observed.peak->ascent != Ascent::gradual ||
      std::ranges::any_of(block.rows, is_fix))
    return block;
  constexpr std::size_t rows_on_peak = 2;
  block.rows.resize(std::min(block.rows.size(), rows_on_peak));
  block.rows.push_back({"Growth", growth.front().text});
  std::ranges::copy(growth.front().rows, std::back_inserter(block.rows));
  return block;
}

// The node's own answer, with the others that have the same.
Block facts_of_group(const SameFinding& group, const Record& job) {
  const Occurrence& worst = group.front();
  const Result& run = *worst.run;
  Block block = worst.growth ? facts_on_growth(run, job.leads).at(worst.place) : facts_of_peak(run, job);
  std::vector<Strings> rows = {{"Seen in", whereabouts(group, few_names)}};
  if (group.size() > 1) {
    const auto [least, most] = std::ranges::minmax_element(group, {}, size_of);
    Strings figures = {figure_for(*least)};
    add_once(figures, figure_for(*most));
    rows.push_back(
        {"Per " + name_of(node_of(run)->kind),
         fmt::format("{}. Below is the worst, {}.", join(figures, " to "), nodes_named({&run}, 1))});
  }
  if (worst.growth && worst.place == 0 && run.judged.forecast)
    rows.push_back({"Outlook", sentence_on(*run.judged.forecast, run.observed.axis)});
  block.rows.insert(block.rows.begin(), rows.begin(), rows.end());
  return block;
}

std::vector<Strings> table_of_groups(std::span<const SameFinding> groups, bool is_brief) {
  constexpr std::size_t widest = 30;
  std::vector<Strings> rows = {{"seen in", "at worst", "held by", "made at"}};
  for (const SameFinding& group : groups) {
    const Occurrence& worst = group.front();
    const bool has_holder = !worst.holders().empty() && worst.holders().front().share > 0;
    rows.push_back(
        {whereabouts(group, is_brief ? 2 : all_names), figure_for(worst),
         has_holder ? clipped(name_of_holder(worst.holders().front()), is_brief ? widest : all_names) : "",
         worst.sites().empty() ? "" : place_of(worst.sites().front().own)});
  }
  return rows;
}

bool has_no_growth(const Result& run) {
  return !leads_with_peak(run) && !grows(run) && run.judged.trend != Trend::inconclusive;
}

bool gives_no_answer(const Result& run) {
  return !leads_with_peak(run) && !run.observed.ran_out() && run.judged.trend == Trend::inconclusive;
}

bool has_blind_spots(const Result& run) {
  const auto hides_memory = [](Caveat caveat) {
    return has(std::array{Caveat::no_probe, Caveat::some_without_probe, Caveat::heap_not_counted,
                          Caveat::device_not_reported, Caveat::heap_distrusted, Caveat::allocated_unseen,
                          Caveat::unreadable_process, Caveat::left_running, Caveat::device_memory_lost,
                          Caveat::earlier_memory_replaced},
               caveat);
  };
  return !run.observed.lost_layers.empty() || std::ranges::any_of(run.observed.caveats, hides_memory);
}

// "Of 512 nodes: 1 ran out of memory, 300 with growth, 208 without and 3 missing."
std::string count_of_outcomes(const Record& job, const Runs& runs) {
  const Attendance attendance = attendance_of(job);
  const std::size_t ran_out = those_of(runs, [](const Result& run) { return run.observed.ran_out(); }).size();
  const std::size_t growing =
      those_of(runs, [](const Result& run) { return grows(run) && !run.observed.ran_out(); }).size();
  const std::size_t steady = those_of(runs, has_no_growth).size();
  const std::size_t unknown = those_of(runs, gives_no_answer).size();
  Strings parts;
  const auto add = [&](std::size_t count, const char* what) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, what));
  };
  add(ran_out, "out of memory");
  add(growing, "growing");
  add(those_of(
          runs,
          [](const Result& run) { return leads_with_peak(run) && !run.observed.ran_out() && !grows(run); })
          .size(),
      "with a finding on the peak");
  add(steady, "without growth that matters");
  add(unknown, "inconclusive");
  add(static_cast<std::size_t>(attendance.expected - attendance.present), "missing");
  return fmt::format(
      "Of {}: {}.",
      counted(static_cast<std::size_t>(attendance.expected), name_of(node_of(*runs.front())->kind)),
      in_words(parts));
}

Strings notes_on_job(const Record& job, const Runs& runs, std::size_t most) {
  Strings notes = sentences_on_absent_nodes(job, most);
  notes.insert(notes.begin(), count_of_outcomes(job, runs));
  Runs every_run;
  for (const Result& run : job.cells) every_run.push_back(&run);
  const auto add = [&](const char* words, const std::function<bool(const Result&)>& applies) {
    if (const Runs some = those_of(every_run, applies); !some.empty())
      notes.push_back(fmt::format(fmt::runtime(words), nodes_named(some, most)));
  };
  add("Unfinished, so still running or killed with memslope: {}.",
      [](const Result& run) { return run.observed.ending.kind == Ending::Kind::running; });
  add("The program failed on {}.", [](const Result& run) { return has_failed(run.observed.ending); });
  add("--max-slope or --max-peak was passed on {}.", [](const Result& run) {
    return std::ranges::count(run.judged.checks, Status::fail, &Check::status) > 0;
  });
  add("Too short or too uneven to judge: {}.", gives_no_answer);
  add("Some memory could not be seen on {}.", has_blind_spots);
  const Node& first = *node_of(*runs.front());
  if (!first.has_unique_job &&
      !those_of(runs, [&](const Result& run) { return node_of(run)->master != first.master; }).empty())
    notes.emplace_back("The nodes name different master addresses or scripts, so they may not be one job.");
  if (job.cells.size() > runs.size()) notes.emplace_back("Of each node's several runs, the worst counts.");
  return notes;
}

std::string headline_without_findings(const Record& job, const Runs& runs) {
  const Attendance attendance = attendance_of(job);
  const std::string all =
      counted(static_cast<std::size_t>(attendance.expected), name_of(node_of(*runs.front())->kind));
  const std::size_t steady = those_of(runs, has_no_growth).size();
  if (steady == 0) return "The records do not show whether memory grows on any of " + all + ".";
  if (steady == runs.size() && attendance.is_complete) return "No growth that matters on any of " + all + ".";
  return fmt::format("No growth that matters was seen on {} of {}, but the answer is not complete.", steady,
                     all);
}

// Shortens the table of the other findings first, and then the facts of the worst, whose fix stays longest.
void add_findings_that_fit(Document& document, Block facts, std::span<const SameFinding> others) {
  constexpr std::size_t most_rows = 8;
  constexpr std::size_t fewest_rows = 3;
  for (std::size_t rows = std::min(most_rows, others.size());;) {
    Document whole = document;
    whole.blocks.insert(whole.blocks.begin() + 1, facts);
    if (!others.empty()) {
      whole.add(Block::Kind::heading,
                rows < others.size()
                    ? fmt::format("The worst of {} other findings; --details lists all", others.size())
                    : "Other findings");
    }
    whole.table(table_of_groups(others.first(rows), true));
    if (std::ranges::count(to_text(whole), '\n') < job_report_lines ||
        (facts.rows.size() == 1 && rows == 0)) {
      document = std::move(whole);
      return;
    }
    if (rows > fewest_rows || facts.rows.size() == 1) {
      --rows;
    } else {
      const auto fact = std::find_if_not(facts.rows.rbegin(), facts.rows.rend() - 1, is_fix);
      facts.rows.erase(fact != facts.rows.rend() - 1 ? fact.base() - 1 : facts.rows.end() - 1);
    }
  }
}

void add_job_details(Document& document, const Record& job, const Runs& runs,
                     std::span<const SameFinding> groups) {
  constexpr std::size_t most_explained = 10;
  if (!groups.empty()) {
    document.add(Block::Kind::fold, "Every finding");
    for (const SameFinding& group :
         groups.first(groups.size() > 1 ? std::min(groups.size(), most_explained) : 0))
      document.blocks.push_back(facts_of_group(group, job));
    document.table(table_of_groups(groups, false));
    document.add(Block::Kind::end_of_fold);
  }
  document.add(Block::Kind::fold, "Every node");
  document.list(notes_on_job(job, runs, all_names));
  std::vector<Strings> rows = {{"folder", "ranks", "memory", "the program"}};
  for (const Result* run : runs) {
    const Node& node = *node_of(*run);
    rows.push_back({node.name, node.ranks.empty() ? "" : numbered("rank", node.ranks, all_names),
                    growth_of(*run),
                    words_for(run->observed.ending) + " after " + format_duration(run->observed.seconds)});
  }
  document.table(rows);
  document.add(Block::Kind::end_of_fold);
  document.add(Block::Kind::fold, "Environment");
  add_environment(document, job);
  document.add(Block::Kind::end_of_fold);
}

}  // namespace

Document job_report(const Record& job) {
  constexpr std::size_t longest_sentence = 170;
  constexpr std::size_t longest_command = 200;
  const Runs runs = worst_run_of_each_node(job);
  const std::vector<SameFinding> groups = findings_of_job(runs);
  const Result& worst = groups.empty() ? *runs.front() : *groups.front().front().run;
  Block facts = groups.empty() ? Block() : facts_of_group(groups.front(), job);
  const std::string headline = groups.empty()
                                   ? headline_without_findings(job, runs)
                                   : "On " + nodes_named({&worst}, 1) + ": " + std::exchange(facts.text, "");
  Document document;
  document.add(Block::Kind::title, "memslope: " + clipped(headline, longest_sentence));
  add_rehearsal_notice(document, job);
  document.add(Block::Kind::code, clipped(std::get<WatchedRun>(worst.subject).command, longest_command));
  Strings notes = notes_on_job(job, runs, few_names);
  if (!groups.empty() && !worst.observed.censuses) notes.push_back(sentence_on_variables(worst));
  std::erase(notes, "");
  for (std::string& note : notes) note = clipped(note, longest_sentence);
  document.list(notes);
  if (!groups.empty()) add_findings_that_fit(document, facts, std::span(groups).subspan(1));
  add_job_details(document, job, runs, groups);
  return document;
}

}  // namespace memslope
