#include "diagnose/cause/explain.h"

#include "diagnose/cause/causes.h"
#include "diagnose/cause/filling.h"
#include "diagnose/cause/holders.h"

namespace memslope {
namespace {

Growth growth_in(Layer layer, double slope, const Observation& observed, Rules rules = {}) {
  const Series* series = observed.find(layer);
  Growth growth{layer, slope, {}, observed.axis, rules};
  if (series != nullptr) growth.stretch = series->judged.value_or(last_half_of(series->samples));
  // After the last step comes the teardown.
  if (observed.axis == Axis::step) growth.stretch.to = std::min(growth.stretch.to, observed.length);
  return growth;
}

// The judged stretch may be too brief to have enough samples, as is one burst of a service's work.
std::vector<Site> sites_of(const Growth& growth, const Observation& observed, const Capture& capture,
                           const FrameNamer& name) {
  std::vector<Site> sites = growing_sites(growth, capture, name);
  const Series* series = observed.find(growth.layer);
  if (!sites.empty() || series == nullptr || !observed.timeline || !growth.rules.has(Rule::whole_run_lines))
    return sites;
  Growth whole = growth;
  if (growth.axis == Axis::step)
    whole.stretch.from = std::min(whole.stretch.from, warmup_window.to * observed.length);
  for (const Phase& phase : observed.timeline->phases) {
    if (growth.axis == Axis::step || phase.kind != Phase::Kind::work) continue;
    whole.stretch = {std::min(whole.stretch.from, phase.seconds.from),
                     std::max(whole.stretch.to, phase.seconds.to)};
  }
  whole.slope = pace_over(series->samples, whole.stretch);
  return whole.slope > 0 ? growing_sites(whole, capture, name) : sites;
}

double sampled_share(const std::vector<Site>& sites) {
  double share = 0;
  for (const Site& site : sites) share += site.share;
  return share;
}

// For growth that has no stacks of its own, the lines are those of the blocks that pile up along with it.
void add_sites_beside(Finding& finding, const Growth& growth, const Observation& observed,
                      const Capture& capture, const FrameNamer& name, bool with_newcomers = false) {
  for (const Layer layer : {Layer::tensors, Layer::heap}) {
    const Series* series = observed.find(layer);
    const double pace = series != nullptr ? pace_over(series->samples, growth.stretch) : 0;
    if (pace <= 0) continue;
    for (Site& site :
         growing_sites({layer, pace, growth.stretch, growth.axis}, capture, name, with_newcomers)) {
      site.layer = layer;
      if (site.share > limits::explained_share / 2 &&
          std::ranges::count(finding.sites, site.own, &Site::own) == 0)
        finding.sites.push_back(std::move(site));
    }
  }
}

// A process's memory is mostly inherited. Its sites are of what its parent keeps with it, then of its own.
void explain_processes(Finding& finding, const Observation& observed, const Capture& capture,
                       const FrameNamer& name) {
  const Growth count = growth_in(Layer::processes, slope_of(observed.find(Layer::processes)), observed);
  finding.holders = evidence_on(count, false, observed, capture).holders;
  for (const bool with_newcomers : {false, true})
    add_sites_beside(finding, count, observed, capture, name, with_newcomers);
}

// The compiler's many caches all grow for one reason. A variable of the user's may keep compiled code too.
bool is_recompiling(const Finding& finding) {
  double compiled = 0;
  for (const Site& site : finding.sites) {
    // The rest of that file also runs where nothing is compiled.
    const auto compiles = [](const Frame& frame) {
      return frame.function == "_compile" && frame.file.ends_with("torch/_dynamo/convert_frame.py");
    };
    compiled += std::ranges::any_of(site.stack, compiles) ? site.share : 0;
  }
  double by_user = 0;
  for (const Holder& holder : finding.holders)
    by_user += holder.owner.empty() && !holder.path.starts_with('(') ? holder.share : 0;
  return compiled > limits::dominant_share * sampled_share(finding.sites) &&
         compiled > limits::explained_share && by_user < limits::explained_share;
}

bool is_in_graph_pools(const Capture& capture) {
  const PointSpan cache = points_of(capture.by_time.tree, Layer::device_cache);
  return !cache.empty() && capture.graph_pools.highest() > highest_of(cache) / 2;
}

void explain_one(Finding& finding, const Observation& observed, const Capture& capture,
                 const FrameNamer& name, Rules rules) {
  if (finding.cause == Cause::processes) return explain_processes(finding, observed, capture, name);
  const Growth growth = growth_in(finding.layer, finding.slope.value, observed, rules);
  finding.sites = sites_of(growth, observed, capture, name);
  Evidence evidence =
      evidence_on(growth, sampled_share(finding.sites) > limits::explained_share, observed, capture);
  // Of mappings, a census weighs only Arrow's.
  if (finding.layer != Layer::mapped || evidence.cause != Cause::unknown)
    finding.holders = std::move(evidence.holders);
  if (finding.cause == Cause::unknown) finding.cause = evidence.cause;

  if (finding.layer == Layer::device_cache && is_in_graph_pools(capture)) finding.cause = Cause::cuda_graphs;
  if (finding.layer == Layer::mapped && evidence.cause != Cause::unknown) {
    finding.cause = Cause::library_pool;
    finding.sites.clear();
  } else if (finding.cause == Cause::unknown &&
             (finding.layer == Layer::mapped || finding.layer == Layer::footprint)) {
    explain_filling(finding, growth, capture, name);
  }
  if (finding.layer == Layer::threads || finding.cause == Cause::library_pool)
    add_sites_beside(finding, growth, observed, capture, name);
  if (is_recompiling(finding)) {
    finding.cause = Cause::recompilation;
    finding.holders.clear();
  }
}

// Threads' stacks are mappings that have no Python line.
void credit_stacks_to_threads(std::vector<Finding>& findings) {
  const auto threads = std::ranges::find(findings, Layer::threads, &Finding::layer);
  const auto is_pythons = [](const Site& site) { return site.own.library.empty(); };
  const auto stacks = std::ranges::find(findings, Layer::mapped, &Finding::layer);
  if (threads == findings.end() || stacks == findings.end() || stacks->cause != Cause::unknown ||
      std::ranges::any_of(stacks->sites, is_pythons))
    return;
  *stacks = {stacks->layer,   stacks->slope,  threads->cause,  false,
             stacks->process, threads->sites, threads->holders};
}

// A graph that only C++ code holds has no Python objects for its tensors, though its nodes can be counted.
void credit_tensors_to_their_graph(std::vector<Finding>& findings) {
  const auto graph = std::ranges::find(findings, Cause::graph, &Finding::cause);
  if (graph == findings.end()) return;
  for (Finding& finding : findings) {
    const bool is_tensors = finding.layer == Layer::tensors || finding.layer == Layer::device_tensors;
    if (!is_tensors || finding.cause != Cause::native || finding.sites.empty() ||
        std::ranges::count(graph->sites, finding.sites.front().own, &Site::own) == 0)
      continue;
    finding.cause = Cause::graph;
    finding.holders = graph->holders;
    std::erase_if(finding.holders, [](const Holder& holder) { return holder.cause != Cause::graph; });
  }
}

// Kept shared tensors run out of descriptors long before their headers matter.
void put_shared_files_first(std::vector<Finding>& findings) {
  const auto files = std::ranges::find(findings, Cause::shared_files, &Finding::cause);
  if (files == findings.end() || files->holders.empty()) return;
  const Finding& first = findings.front();
  if (first.layer == Layer::heap && first.slope.value < limits::shared_tensor_header * files->slope.value &&
      !first.holders.empty() && first.holders.front().path == files->holders.front().path)
    std::rotate(findings.begin(), files, std::next(files));
}

// A leak's blocks pin the holes between them, and no allocator cures the leak. Heap without a holder may be a
// cache that is filling.
void put_leak_before_its_holes(std::vector<Finding>& findings) {
  if (findings.empty() || findings.front().cause != Cause::fragmentation) return;
  const Finding& holes = findings.front();
  const auto leak = std::ranges::find_if(findings, [&](const Finding& each) {
    const bool is_held = each.cause != Cause::unknown && !each.holders.empty();
    const bool is_kept = holes.layer == Layer::device_cache
                             ? each.layer == Layer::device_tensors
                             : each.layer == Layer::tensors || (each.layer == Layer::heap && is_held);
    return is_kept && each.slope.value > limits::least_named_share * holes.slope.value;
  });
  if (leak == findings.end()) return;
  findings.front().cause = Cause::unknown;
  std::rotate(findings.begin(), leak, std::next(leak));
}

// The user's variables hold all that Python could.
bool has_holders(const std::vector<Finding>& findings, const Observation& observed, const Capture& capture) {
  const auto needs_no_more = [&](const Finding& finding) {
    return finding.negligible || measures_of(finding.layer).empty() || finding.layer == Layer::mapped ||
           is_held_by_user(growth_in(finding.layer, finding.slope.value, observed), observed, capture);
  };
  return std::ranges::all_of(findings, needs_no_more);
}

bool is_level(const Observation& observed) {
  const auto is_work = [](const Phase& phase) {
    return phase.kind == Phase::Kind::work && phase.seconds.length() > limits::shortest_phase;
  };
  const auto is_in_doubt = [&](Layer layer) {
    const Series* series = observed.find(layer);
    return series != nullptr && series->trend != Trend::flat && series->trend != Trend::levels_off;
  };
  // After a wait or an import, other work may come.
  return observed.timeline && !observed.timeline->phases.empty() &&
         is_work(observed.timeline->phases.back()) &&
         std::ranges::none_of(
             std::array{Layer::footprint, Layer::tensors, Layer::heap, Layer::device_tensors}, is_in_doubt) &&
         !may_still_make_garbage(observed) && !has(observed.caveats, Caveat::warming_up);
}

}  // namespace

void explain(std::vector<Finding>& findings, const Observation& observed, const Capture& capture,
             const FrameNamer& name, Rules rules) {
  for (Finding& finding : findings) {
    if (!finding.negligible) explain_one(finding, observed, capture, name, rules);
  }
  credit_stacks_to_threads(findings);
  credit_tensors_to_their_graph(findings);
  if (rules.has(Rule::shared_files_first)) put_shared_files_first(findings);
  if (rules.has(Rule::leak_first)) put_leak_before_its_holes(findings);
}

bool may_blame_replacements(const std::vector<Finding>& findings, const Observation& observed,
                            const Capture& capture) {
  if (!capture.run.attached || findings.empty() || findings.front().sites.empty()) return false;
  const Growth growth = growth_in(findings.front().layer, findings.front().slope.value, observed);
  return sampled_gain(growth, capture) > limits::peak_margin * growth.slope * growth.stretch.length();
}

void add_garbage(std::vector<Finding>& findings, const Observation& observed, const Capture& capture,
                 const FrameNamer& name) {
  const auto garbage = waiting_garbage(observed, capture);
  if (!garbage) return;
  const Growth& growth = garbage->growth;
  auto finding = std::ranges::find(findings, growth.layer, &Finding::layer);
  if (finding == findings.end() || finding->negligible) {
    const auto place = std::ranges::find_if(findings, [&](const Finding& each) {
      const bool follows_it = each.layer == Layer::allocator || each.layer == Layer::footprint;
      return !each.negligible && (follows_it || each.slope.value < growth.slope);
    });
    finding = findings.insert(place, {growth.layer, {growth.slope, growth.slope, growth.slope}});
  } else if (finding->cause != Cause::unknown || growth.slope < finding->slope.value / 2) {
    return;
  }
  finding->cause = Cause::garbage;
  finding->holders = {garbage->holder};
  if (finding->sites.empty()) finding->sites = growing_sites(growth, capture, name);
}

DiagnosisState diagnosis_state_of(const std::vector<Finding>& findings, const Observation& observed,
                                  const Capture& capture) {
  if (findings.empty()) return is_level(observed) ? DiagnosisState::level : DiagnosisState::open;
  if (sampled_share(findings.front().sites) <= limits::explained_share) return DiagnosisState::open;
  return has_holders(findings, observed, capture) ? DiagnosisState::explained : DiagnosisState::placed;
}

DiagnosisState MainLines::reconsider(DiagnosisState diagnosis_state, const std::vector<Finding>& findings) {
  if (findings.empty() || findings.front().sites.empty()) return diagnosis_state;
  const Frame& line = findings.front().sites.front().own;
  if (has(lines_, line)) return diagnosis_state;
  lines_.push_back(line);
  return diagnosis_state == DiagnosisState::explained && lines_.size() > 1 ? DiagnosisState::placed
                                                                           : diagnosis_state;
}

}  // namespace memslope
