#include "report/watch/before_after.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/render/plot.h"
#include "report/sections.h"
#include "report/watch/explanation.h"
#include "report/words.h"

namespace memslope {
namespace {

std::string verdict_on(const RunChange& pair) {
  const bool is_better = pair.change == Change::improved;
  const std::string judgement = is_better ? "Better: " : "Worse: ";
  const Result& after = *pair.after.front();
  const std::string remainder = is_better && grows(after) ? ", but memory still grows." : ".";
  switch (pair.reason) {
    using enum RunChange::Reason;
    case rate:
      if (is_better) return grows(after) ? "Better, but memory still grows." : "Better: the growth has gone.";
      return grows(*pair.before.front()) ? "Worse: memory grows faster." : "Worse: memory now grows.";
    case count:
      return judgement + "threads, processes or open files " + (is_better ? "no longer" : "now") +
             " pile up" + remainder;
    case peak:
      return judgement + "the peak is " + (is_better ? "lower." : "higher.");
    case shortage:
      if (pair.change == Change::unchanged) return "No better: memory still runs out.";
      return judgement + "memory " + (is_better ? "no longer" : "now") + " runs out.";
    case failure:
      return "No answer: one of the runs failed.";
    case doubt:
      return "No answer: these runs do not show whether anything has changed.";
    case none:
      break;
  }
  return grows(after) ? "No change beyond the noise: memory still grows." : "No change beyond the noise.";
}

std::string rate_in_words(const Result& run, Interval rate, Axis axis) {
  if (run.judged.trend == Trend::inconclusive) return "not settled";
  const auto words = [&](double slope) { return format_amount(slope) + " a " + name_of(axis); };
  Strings parts;
  if (rate.value > 0) parts.push_back(words(rate.value) + (grows(run) ? "" : ", which is negligible"));
  for (const Finding& finding : run.findings) {
    if (traits_of(finding.layer).unit == Unit::count)
      parts.push_back(fmt::format("{} {} a {}", format_number(finding.slope.value), name_of(finding.layer),
                                  name_of(run.observed.axis)));
  }
  if (!parts.empty()) return in_words(parts);
  return rate.high > 0 ? "none; under " + words(rate.high) : "none";
}

std::string peak_in_words(const Observation& observed) {
  Strings parts;
  if (observed.main_series() != nullptr) parts.push_back(format_amount(observed.main_series()->peak));
  std::vector<Peak> peaks = observed.other_peaks;
  if (observed.peak) peaks.insert(peaks.begin(), *observed.peak);
  for (const Peak& peak : peaks) {
    if (peak.gpu) parts.push_back(fmt::format("{} on GPU {}", format_amount(peak.amount), *peak.gpu));
  }
  return join(parts, ", ");
}

// What holds the growth, or else the peak. Lines stand in where no variable is known.
Facts holdings_of(const Result& run, bool of_peak, bool by_variable) {
  Facts holdings;
  const auto add = [&](const auto& explained, const auto& figure) {
    for (const Holder& holder : by_variable ? explained.holders : std::vector<Holder>()) {
      if (holder.share > 0) holdings.try_emplace(name_of_holder(holder), figure(holder));
    }
    // A fix moves lines, so they go by their text.
    for (const Site& site : by_variable ? std::vector<Site>() : explained.sites)
      holdings.try_emplace(site.source.empty() ? line_of(site) : site.source, figure(site));
  };
  if (of_peak && run.observed.peak)
    add(*run.observed.peak, [](const auto& each) { return format_amount(each.amount); });
  for (const Finding& finding : of_peak ? std::vector<Finding>() : run.findings) {
    add(finding, [&](const auto& each) {
      return format_amount(each.share * finding.slope.value, traits_of(finding.layer).unit) + " a " +
             name_of(run.observed.axis);
    });
  }
  return holdings;
}

void add_holdings(std::vector<Strings>& rows, const RunChange& pair) {
  const Result& before = *pair.before.front();
  const Result& after = *pair.after.front();
  const bool of_peak = !grows(before) && !grows(after);
  const bool by_variable =
      !holdings_of(before, of_peak, true).empty() || !holdings_of(after, of_peak, true).empty();
  const Facts old = holdings_of(before, of_peak, by_variable);
  const Facts current = holdings_of(after, of_peak, by_variable);
  // It has gone only if the other run would have shown it.
  const auto absent_from = [&](const Result& run, const Facts& named, const char* word) -> std::string {
    if (pair.change == Change::not_measured) return "not known";
    if (!of_peak && !grows(run)) return word;
    return named.empty() || of_peak ? "not named" : word;
  };
  for (const auto& [name, figure] : old)
    rows.push_back(
        {name, figure,
         current.contains(name) ? "left: " + current.at(name) : absent_from(after, current, "gone")});
  for (const auto& [name, figure] : current) {
    if (!old.contains(name)) rows.push_back({name, absent_from(before, old, "none"), figure});
  }
}

Plot plot_of(const RunChange& pair) {
  const auto is_on_gpu = [](const Result* run) {
    return grows(*run) && !run->findings.empty() ? has(device_layers, run->findings.front().layer)
                                                 : run->observed.peak && run->observed.peak->gpu;
  };
  const bool on_gpu = is_on_gpu(pair.before.front()) || is_on_gpu(pair.after.front());
  Plot plot{.title = on_gpu ? "GPU memory in use" : "memory",
            .x_label = "time (s)",
            .y_label = on_gpu ? "device" : "footprint"};
  for (const auto& [name, run] : {std::pair("before", pair.before.front()), {"after", pair.after.front()}}) {
    const Timeline timeline = run->observed.timeline.value_or(Timeline());
    if (const Points& points = on_gpu ? timeline.device : timeline.footprint; points.size() > 1)
      plot.curves.push_back({name, points, plot.curves.size()});
  }
  return plot;
}

Strings remarks_on(const RunChange& pair) {
  const Result& before = *pair.before.front();
  const Result& after = *pair.after.front();
  const auto& old = std::get<WatchedRun>(before.subject);
  const auto& current = std::get<WatchedRun>(after.subject);
  Strings remarks;
  if (old.command != current.command)
    remarks.emplace_back(
        "The commands differ. If these are not two versions of one program, the figures say nothing of a "
        "fix.");
  if (before.observed.axis != after.observed.axis) {
    remarks.push_back(
        fmt::format("The first run was judged by {} and the second by {}, so the rates are compared by time.",
                    name_of(before.observed.axis), name_of(after.observed.axis)));
  } else if (pair.axis == Axis::step && old.step_pattern != current.step_pattern) {
    remarks.emplace_back("The two runs count their steps in different ways.");
  }
  if (pair.change == Change::unchanged) {
    remarks.push_back(fmt::format("A rate must change by a factor of {}, and beyond its interval.",
                                  pair.axis == Axis::step ? least_slope_ratio : least_ratio_by_time));
  }
  return remarks;
}

void add_pair(Document& document, const RunChange& pair, Medium medium, bool rehearsed) {
  const Result& before = *pair.before.front();
  const Result& after = *pair.after.front();
  const auto row = [&](const char* name, const auto& words) {
    return Strings{name, words(before), words(after)};
  };
  std::vector<Strings> rows = {
      {"", "before", "after"},
      {"growth", rate_in_words(before, pair.rate_before, pair.axis),
       rate_in_words(after, pair.rate_after, pair.axis)},
      row("peak", [](const Result& run) { return peak_in_words(run.observed); }),
      row("length", [](const Result& run) {
        const Observation& observed = run.observed;
        return format_duration(observed.seconds) +
               (observed.steps_marked > 0 ? ", " + counted(observed.steps_marked, "step") : "");
      })};
  if (!before.observed.ending.is_clean() || !after.observed.ending.is_clean())
    rows.push_back(row("ending", [](const Result& run) { return words_for(run.observed.ending); }));
  if (before.allocator() != after.allocator())
    rows.push_back(row("allocator", std::mem_fn(&Result::allocator)));
  add_holdings(rows, pair);
  document.table(rows);
  if (Plot plot = plot_of(pair); !plot.curves.empty()) {
    if (rehearsed) plot.title += " (stand-in, no GPU)";
    document.blocks.push_back({.kind = medium == Medium::terminal ? Block::Kind::code : Block::Kind::figure,
                               .text = to_text(plot),
                               .markup = medium == Medium::terminal ? "" : to_svg(plot)});
  }
  document.add(Block::Kind::code,
               fmt::format("before: {}\nafter:  {}", std::get<WatchedRun>(before.subject).command,
                           std::get<WatchedRun>(after.subject).command));
  document.list(remarks_on(pair));
}

}  // namespace

Document before_and_after(const std::vector<RunChange>& changes, const Record& before, const Record& after,
                          Medium medium) {
  Document document;
  const bool rehearsed = has_rehearsal(before) || has_rehearsal(after);
  for (const RunChange& pair : changes) {
    const std::string setting = changes.size() > 1 ? "Under " + pair.before.front()->allocator() + ". " : "";
    document.add(medium == Medium::terminal ? Block::Kind::title : Block::Kind::heading,
                 "memslope: " + setting + verdict_on(pair));
    if (rehearsed) document.paragraph(rehearsal_notice);
    add_pair(document, pair, medium, rehearsed);
  }
  std::vector<Strings> facts = {{"environment", "before", "after"}};
  for (const auto& [name, old, current] : compare_environments(before, after))
    facts.push_back({name, old, current});
  document.table(facts);
  document.add(Block::Kind::fold, fmt::format("Environment, records {} and {}", before.id, after.id));
  add_environment(document, after);
  document.add(Block::Kind::end_of_fold);
  return document;
}

}  // namespace memslope
