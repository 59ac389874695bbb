#include "report/watch/job_findings.h"

#include <set>

#include "diagnose/growth/significance.h"
#include "record/nodes.h"
#include "report/watch/explanation.h"
#include "report/watch/peak.h"

namespace memslope {
namespace {

// Returns the ranks in the labels of the processes that a finding is in.
std::vector<int> ranks_with(const Finding& finding, const Result& run) {
  std::set<int> ranks;
  const auto add_rank_of = [&](std::string_view label) {
    if (const auto rank = rank_in(label)) ranks.insert(*rank);
  };
  // A finding only counts its processes if there are many, so they are found again by their series.
  const bool is_counted = finding.layer == Layer::tensors || finding.layer == Layer::heap;
  for (const Process& process : run.observed.processes) {
    const Series* series = find_series(process.series, is_counted ? finding.layer : Layer::footprint);
    if (!finding.process.empty() && grows(series) &&
        slope_of(series) * static_cast<double>(run.observed.processes.size()) >=
            limits::main_share * finding.slope.value)
      add_rank_of(process.label);
  }
  // No process has a series of a GPU's memory, but its variables tell where that is held.
  if (finding.process.empty() && !finding.holders.empty()) {
    const std::string labels = replace_all(finding.holders.front().process, " and ", ",");
    for (const auto label : split(labels, ',')) add_rank_of(label);
  }
  const std::vector<int>& on_node = node_of(run)->ranks;
  if (run.observed.processes.size() == 1 && on_node.size() == 1) return on_node;
  return {ranks.begin(), ranks.end()};
}

std::vector<Occurrence> occurrences_in(const Result& run) {
  std::vector<Occurrence> all;
  if (leads_with_peak(run)) all.push_back({&run});
  for (std::size_t place = 0; const Finding& finding : findings_to_explain(run))
    all.push_back({&run, finding, place++, ranks_with(finding, run)});
  return all;
}

// The greater is the worse.
std::tuple<bool, bool, double, bool, double> severity_of(const Occurrence& occurrence) {
  const Result& run = *occurrence.run;
  if (!occurrence.growth) {
    // The node that ran out first may have brought down the others.
    const double seconds = static_cast<double>(node_of(run)->started_ms) / 1000 + run.observed.peak->seconds;
    return {run.observed.ran_out(), true, -seconds, true, 0};
  }
  const auto& forecast = run.judged.forecast;
  const bool has_forecast = occurrence.place == 0 && forecast && !forecast->untouched;
  const double seconds_left = has_forecast ? forecast->seconds : unlimited;
  return {false, false, run.observed.ran_out() && occurrence.place == 0 ? 0 : -seconds_left,
          traits_of(occurrence.growth->layer).unit == Unit::bytes,
          occurrence.growth->slope.value / seconds_per_unit(run.observed)};
}

// Lines and variables of about the same size come in any order, so each kind is a set.
auto identity_of(const Occurrence& occurrence) {
  std::set<std::string> lines;
  for (const Site& site : occurrence.sites()) {
    if (site.share >= occurrence.sites().front().share / 2) lines.insert(place_of(site.own));
  }
  std::set<std::string> variables;
  for (const Holder& holder : occurrence.holders()) {
    if (holder.share >= occurrence.holders().front().share / 2) variables.insert(holder.path);
  }
  if (const auto& growth = occurrence.growth)
    return std::tuple(true, growth->layer, growth->cause, false, lines, variables);
  const Observation& observed = occurrence.run->observed;
  return std::tuple(false, observed.peak->gpu ? Layer::device : Layer::footprint, Cause::unknown,
                    observed.ran_out(), lines, variables);
}

bool is_worse_run(const Result& run, const Result& other) {
  const auto badness = [](const Result& each) {
    const std::vector<Occurrence> all = occurrences_in(each);
    return std::tuple(all.empty() ? std::nullopt : std::optional(severity_of(all.front())),
                      each.observed.ending.kind == Ending::Kind::running, each.judged.status != Status::pass);
  };
  return badness(run) > badness(other);
}

}  // namespace

std::vector<const Result*> worst_run_of_each_node(const Record& job) {
  std::vector<const Result*> runs;
  for (const Result& run : job.cells) {
    if (runs.empty() || node_of(*runs.back())->name != node_of(run)->name) {
      runs.push_back(&run);
    } else if (is_worse_run(run, *runs.back())) {
      runs.back() = &run;
    }
  }
  return runs;
}

std::vector<SameFinding> findings_of_job(const std::vector<const Result*>& runs) {
  std::vector<Occurrence> all;
  for (const Result* run : runs) std::ranges::move(occurrences_in(*run), std::back_inserter(all));
  std::ranges::stable_sort(all, std::greater(), severity_of);
  std::vector<SameFinding> groups;
  std::map<decltype(identity_of(all.front())), std::size_t> places;
  for (Occurrence& occurrence : all) {
    const auto [place, is_new] = places.try_emplace(identity_of(occurrence), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(std::move(occurrence));
  }
  return groups;
}

}  // namespace memslope
