#include "diagnose/diagnose.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/names.h"
#include "diagnose/cause/explain.h"
#include "diagnose/cause/peaks.h"
#include "diagnose/growth/observe.h"
#include "diagnose/growth/significance.h"
#include "diagnose/growth/verdict.h"

namespace memslope {

std::vector<Frame> frames_of(const RawFrame& raw) {
  if (!raw.is_native()) return {{raw.file, static_cast<int>(raw.position), raw.function}};
  std::vector<Frame> frames = raw.resolved.empty() ? std::vector<Frame>(1) : raw.resolved;
  for (Frame& frame : frames) {
    frame.library = std::filesystem::path(raw.file).filename();
    if (frame.line == 0) frame.file = frame.library;
    if (frame.function.empty()) frame.function = fmt::format("{:#x}", raw.position);
  }
  return frames;
}

namespace {

std::string source_of(const Frame& frame, const Capture& capture) {
  const auto file = capture.source_lines.find(frame.file);
  return file != capture.source_lines.end() && file->second.contains(frame.line) ? file->second.at(frame.line)
                                                                                 : "";
}

// A verdict is the status and the trend, with the first finding's layer, cause, line and holder.
auto verdict_in(const Result& result) {
  const Finding first = result.findings.empty() ? Finding() : result.findings.front();
  return std::tuple(result.judged.status, result.judged.trend, first.layer, first.cause,
                    first.sites.empty() ? Frame() : first.sites.front().own,
                    first.holders.empty() ? "" : first.holders.front().path);
}

}  // namespace

std::vector<Site*> sites_in(Result& result) {
  std::vector<Site*> sites;
  const auto add = [&](auto& explained) {
    for (Site& site : explained.sites) sites.push_back(&site);
  };
  std::ranges::for_each(result.findings, add);
  std::ranges::for_each(result.observed.other_peaks, add);
  if (result.observed.peak) add(*result.observed.peak);
  return sites;
}

std::vector<std::pair<Rule, Result>> deciding_rules(const Capture& capture) {
  const auto verdict = verdict_in(diagnose(capture).result);
  std::vector<std::pair<Rule, Result>> deciding;
  for (const Rule rule : every<Rule>()) {
    Result without = diagnose(capture, {rule}).result;
    if (verdict_in(without) != verdict) deciding.emplace_back(rule, std::move(without));
  }
  return deciding;
}

Diagnosis diagnose(const Capture& capture, Rules rules) {
  Diagnosis diagnosis;
  const FrameNamer name = [&](const RawFrame& raw) {
    diagnosis.frames_used.insert(static_cast<std::size_t>(&raw - capture.frames.data()));
    return frames_of(raw);
  };
  Result& result = diagnosis.result;
  WatchedRun run = capture.run;
  result.observed = observe_job(capture, rules);
  explain_peaks(result.observed, capture, name);
  result.findings = findings_in(result.observed, rules);
  if (rules.has(Rule::unfinished_step)) discount_unfinished_step(result.findings, result.observed);
  mark_negligible(result.findings, result.observed, run.memory_limit, rules);
  discount_warm_up(result.findings, result.observed, capture, rules);
  explain(result.findings, result.observed, capture, name, rules);
  if (may_blame_replacements(result.findings, result.observed, capture))
    result.observed.caveats.push_back(Caveat::lines_replace_earlier);
  result.judged = judge(run, result.observed, result.findings, rules);
  if (rules.has(Rule::garbage)) add_garbage(result.findings, result.observed, capture, name);

  for (Site* site : sites_in(result)) site->source = source_of(site->own, capture);
  if (run.allocator.empty())
    run.allocator = result.observed.loaded ? result.observed.loaded->name : "unknown";
  result.id = "watch/" + run.allocator;
  result.repeat = capture.repeat;
  result.subject = run;
  return diagnosis;
}

}  // namespace memslope
