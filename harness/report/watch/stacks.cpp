#include <fmt/format.h>

#include "base/names.h"
#include "report/report.h"
#include "report/watch/explanation.h"
#include "report/words.h"

namespace memslope {
namespace {

// A library's file from its package on.
std::string short_file(const std::string& file) {
  constexpr std::string_view packages = "-packages/";
  const auto at = file.rfind(packages);
  return at != std::string::npos ? file.substr(at + packages.size()) : Path(file).filename().string();
}

std::string words_for(const Frame& frame) {
  const std::string function = replace_all(frame.function, "(anonymous namespace)::", "");
  return replace_all(fmt::format("{} ({})", function, place_of(frame)), "\n", " ");
}

// They pass a call on, or only allocate.
bool is_plumbing(const Frame& frame) {
  return std::ranges::any_of(std::array{"c10::", "std::", "__gnu_cxx::", "at::_ops::", "at::detail::",
                                        "Module._", "0x", "Py", "_Py", "cfunction_", "method_"},
                             [&](const char* start) { return frame.function.starts_with(start); });
}

std::string words_for(const Site& site, const Finding& finding, Axis axis, bool whole) {
  constexpr std::size_t few = 3;
  Strings lines = {fmt::format("{}: {:.0f}% of {}, {}", words_for(site.own), 100 * site.share,
                               name_of(site.layer.value_or(finding.layer)),
                               format_slope(site.slope, Unit::bytes, axis))};
  if (!site.source.empty()) lines.push_back("  " + site.source);
  for (const bool native : {false, true}) {
    Strings called;
    for (const Frame& frame : site.stack) {
      if (frame.library.empty() != native && (whole || !is_plumbing(frame)))
        called.push_back("    " + words_for(frame));
    }
    if (!whole) called.erase(std::ranges::unique(called).begin(), called.end());  // overloads
    lines.insert(lines.end(), whole || called.size() <= few ? called.begin() : called.end() - few,
                 called.end());
  }
  return join(lines, "\n");
}

std::string as_frame(const std::string& text) {
  return replace_all(replace_all(printable(text), ";", ","), "\n", " ");
}

}  // namespace

std::string place_of(const Frame& frame) {
  return short_file(frame.file) + (frame.line > 0 ? fmt::format(":{}", frame.line) : "");
}

std::string line_of(const Site& site) {
  constexpr std::size_t longest_source = 200;
  const Frame& own = site.own;
  if (own.line == 0 && own.function.empty())
    return "native code in " + place_of(own) + ", with no Python line";
  if (site.source.empty() || site.source.size() > longest_source)
    return fmt::format("{} ({})", place_of(own), own.function);
  return place_of(own) + "  " + site.source;
}

std::string innermost_call_of(const Site& site) {
  const auto found = std::find_if_not(site.stack.rbegin(), site.stack.rend(), [](const Frame& frame) {
    return is_plumbing(frame) || frame.function.find("empty") != std::string::npos;
  });
  return found != site.stack.rend() ? words_for(*found) : "";
}

void add_folded_stacks(Document& document, const Result& result) {
  Strings stacks;
  for (const Finding& finding : result.findings) {
    for (const Site& site : finding.sites)
      stacks.push_back(words_for(site, finding, result.observed.axis, true));
  }
  if (stacks.empty()) return;
  document.add(Block::Kind::fold, "Each growing line, with what it calls");
  document.add(Block::Kind::code, join(stacks, "\n"));
  document.add(Block::Kind::end_of_fold);
}

void add_stacks(Document& document, const Finding& finding, Axis axis) {
  constexpr std::size_t most_shown = 3;
  if (finding.sites.empty()) return;
  Strings brief;
  Strings whole;
  for (const Site& site : finding.sites) {
    if (brief.size() < most_shown) brief.push_back(words_for(site, finding, axis, false));
    whole.push_back(words_for(site, finding, axis, true));
  }
  document.add(Block::Kind::code, join(brief, "\n"));
  document.add(Block::Kind::fold, "Every site, with all its frames");
  document.add(Block::Kind::code, join(whole, "\n"));
  document.add(Block::Kind::end_of_fold);
}

std::string to_folded_stacks(const Record& record) {
  std::string text;
  for (const Result& result : record.cells) {
    const bool is_rehearsed = is_rehearsal(record.environment_of(result));
    const std::string root = as_frame(result.id) + (is_rehearsed ? " (stand-in, no GPU)" : "");
    if (std::ranges::all_of(result.findings, [](const Finding& finding) { return finding.sites.empty(); }))
      text += root + ";no line was found to grow 0\n";
    for (const Finding& finding : result.findings) {
      for (const Site& site : finding.sites) {
        Strings frames = {root, name_of(site.layer.value_or(finding.layer))};
        for (const auto& part : {site.callers, {site.own}, site.stack}) {
          for (const Frame& frame : part) frames.push_back(as_frame(words_for(frame)));
        }
        const std::string line = fmt::format("{} {:.0f}\n", join(frames, ";"), std::ceil(site.slope));
        if (text.find(line) == std::string::npos) text += line;
      }
    }
  }
  return text;
}

}  // namespace memslope
