#include "diagnose/diagnose.h"

#include <fmt/format.h>

#include <filesystem>

#include "diagnose/cause/explain.h"
#include "diagnose/growth/observe.h"
#include "diagnose/growth/verdict.h"

namespace memslope {
namespace {

// A native frame that was not resolved keeps its library and its address.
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

std::string source_of(const Frame& frame, const Capture& capture) {
  const auto file = capture.source_lines.find(frame.file);
  return file != capture.source_lines.end() && file->second.contains(frame.line) ? file->second.at(frame.line)
                                                                                 : "";
}

}  // namespace

Diagnosis diagnose(const Capture& capture) {
  Diagnosis diagnosis;
  Result& result = diagnosis.result;
  result.repeat = capture.repeat;
  result.observed = observe_job(capture);
  result.findings = explained_findings(result.observed, capture, [&](const RawFrame& raw) {
    diagnosis.frames_used.insert(static_cast<std::size_t>(&raw - capture.frames.data()));
    return frames_of(raw);
  });
  for (Finding& finding : result.findings) {
    for (Site& site : finding.sites) site.source = source_of(site.own, capture);
  }
  WatchedRun run = capture.run;
  if (run.allocator.empty())
    run.allocator = result.observed.loaded ? result.observed.loaded->name : "unknown";
  result.id = "watch/" + run.allocator;
  result.judged = judge(run, result.observed, result.findings);
  result.subject = run;
  return diagnosis;
}

}  // namespace memslope
