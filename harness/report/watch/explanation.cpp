#include "report/watch/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "base/names.h"
#include "report/words.h"

namespace memslope {
namespace {

constexpr std::size_t most_named = 3;

std::string what_grows(const Finding& finding) {
  switch (finding.cause) {
    case Cause::graph:
      return finding.layer == Layer::heap ? "autograd graph nodes" : "tensors that autograd graphs save";
    case Cause::view:
      return "storage of which only a view is used";
    case Cause::garbage:
      return "garbage that waits for Python's collector";
    case Cause::processes:
      return "processes that pile up";
    case Cause::native:
      return "native memory that no Python variable holds";
    default:
      break;
  }
  if (finding.cause == Cause::container && finding.layer == Layer::heap)
    return "Python objects and their buffers";
  return finding.layer == Layer::heap ? "memory from malloc" : meaning_of(finding.layer);
}

std::string headline_of(const Finding& finding, const Result& result) {
  const Unit unit = traits_of(finding.layer).unit;
  const std::string rate =
      fmt::format("{} a {}", format_amount(finding.slope.value, unit), name_of(result.observed.axis));
  const std::string where = finding.process.empty() ? "" : ", in " + finding.process;
  if (unit == Unit::count)
    return fmt::format("The number of {} grows by {}{}.", meaning_of(finding.layer), rate, where);
  const bool comes_and_goes = finding.cause == Cause::garbage && !grows(result.observed.find(finding.layer));
  return fmt::format("{} grows by {}, in {}{}.", comes_and_goes ? "For a while, memory" : "Memory", rate,
                     what_grows(finding), where);
}

std::string words_for(const HeldTensors& tensors) {
  return fmt::format("{} × {}[{}] on {}", format_number(tensors.count), tensors.dtype,
                     fmt::join(tensors.shape, ", "), tensors.device);
}

std::string words_for(const Holder& holder, const Finding& finding, Axis axis) {
  const auto rate = [&](double slope, const char* what) {
    return fmt::format("{} {}{} a {}", format_number(slope), what, format_number(slope) == "1" ? "" : "s",
                       name_of(axis));
  };
  std::string text =
      holder.path.starts_with("__main__.") ? holder.path.substr(holder.path.find('.') + 1) : holder.path;
  if (!holder.file.empty()) text += " (" + place_of({holder.file}) + ")";
  if (holder.path.starts_with("(unnamed")) text += ", which C++ code or a running expression holds";
  if (holder.path == "(garbage)")
    text = fmt::format("reference cycles, {} at the most", format_amount(holder.amount));
  if (!holder.process.empty() && holder.process != finding.process) text += " in " + holder.process;
  const bool lengthens = holder.items_slope > 0 && finding.cause != Cause::garbage;
  if (lengthens)
    text += fmt::format(", which has {} items and gains {}", format_number(holder.items),
                        rate(holder.items_slope, "item"));
  if (holder.nodes_slope > 0 && finding.cause == Cause::graph)
    text +=
        (lengthens ? ", and whose graphs gain " : ", whose graph gains ") + rate(holder.nodes_slope, "node");
  if (finding.holders.size() > 1 && holder.share > 0) text += fmt::format(" ({:.0f}%)", 100 * holder.share);
  return text;
}

// "train.py:31, :32 and model.py:8"
std::string places_of(const std::vector<Site>& sites) {
  Strings places;
  std::string file;
  for (const Site& site : sites | std::views::take(most_named)) {
    const bool is_same_file = std::exchange(file, site.own.file) == site.own.file && site.own.line > 0;
    places.push_back(is_same_file        ? fmt::format(":{}", site.own.line)
                     : site.own.line > 0 ? place_of(site.own)
                                         : fmt::format("{} ({})", site.own.function, place_of(site.own)));
  }
  return join(places, ", ");
}

void add_facts(Document& document, const Finding& finding, const Result& result,
               const std::vector<Lead>& leads) {
  std::vector<Strings> rows;
  for (const Holder& holder : finding.holders | std::views::take(most_named)) {
    const char* const label = holder.share == 0                 ? "Suspect"
                              : finding.cause == Cause::unknown ? "Partly in"
                                                                : "Held by";
    rows.push_back({label, words_for(holder, finding, result.observed.axis)});
  }
  if (!finding.holders.empty() && finding.cause != Cause::graph && finding.cause != Cause::processes) {
    Strings kinds;
    for (const HeldTensors& tensors : finding.holders.front().tensors) kinds.push_back(words_for(tensors));
    if (!kinds.empty()) rows.push_back({"It holds", in_words(kinds)});
  }
  if (!finding.sites.empty()) rows.push_back({"Made at", places_of(finding.sites)});
  Strings cases;
  for (const Lead& lead : leads) {
    if (lead.cause == finding.cause) cases.push_back(lead.case_id);
  }
  if (const std::string fix = fix_for(finding); !fix.empty())
    rows.push_back({"Fix", fix + (cases.empty() ? "" : " Measured in the corpus: " + in_words(cases) + ".")});
  document.blocks.push_back({.kind = Block::Kind::facts, .text = headline_of(finding, result), .rows = rows});
}

// Those that add something to the larger ones.
std::vector<Finding> worth_explaining(const std::vector<Finding>& findings) {
  std::vector<Finding> chosen;
  for (const Finding& finding : findings) {
    const bool has_evidence =
        finding.cause != Cause::unknown || !finding.sites.empty() || !finding.holders.empty();
    const bool is_minor = traits_of(finding.layer).unit == Unit::bytes &&
                          finding.slope.value < findings.front().slope.value / 10 &&
                          findings.front().cause != Cause::fragmentation;
    const bool repeats = std::ranges::any_of(chosen, [&](const Finding& larger) {
      if (finding.holders.empty() || larger.holders.empty())
        return larger.cause == finding.cause && finding.cause != Cause::unknown;
      return larger.holders.front().path == finding.holders.front().path;
    });
    if (has_evidence && !finding.negligible && !is_minor && !repeats && chosen.size() < most_named)
      chosen.push_back(finding);
  }
  return chosen;
}

// For each kind of census that was not taken, why, and what would help.
Strings reasons_for_missing(const CensusTally& tally, bool lacks_cause) {
  Strings reasons;
  const auto add = [&](int count, const std::string& reason) {
    if (count > 0) reasons.push_back(fmt::format("{} {}", count, reason));
  };
  const std::string more = tally.missing_bytes > 0 ? format_amount(tally.missing_bytes) + " more" : "more";
  add(tally.lacked_memory,
      "had too little memory: a census needs room for a second copy of its process. Allow " + more +
          " (the container's limit, the machine's memory or --max-memory), or run with a smaller model or "
          "batch.");
  add(tally.unsafe_fork,
      "could not be taken safely: the program registers memory with a device (cudaHostRegister, RDMA), and "
      "on this "
      "kernel a copy could corrupt its transfers. Run it on Linux 5.12 or later, outside gVisor, or without "
      "that "
      "memory (for NCCL, NCCL_IB_DISABLE=1).");
  add(tally.unconfined,
      "could not be confined, and looked at nothing: this kernel or emulator offers no seccomp filter. Run "
      "the program "
      "on a kernel that does.");
  add(tally.timed_out,
      "ran out of time: run with fewer Python objects, with a core to spare, or to the program's own end.");
  add(tally.not_started,
      "could not be started: the kernel refused one more process. Raise the limit (pids.max, ulimit -u).");
  add(tally.failed,
      "failed. One does now and then, when it needs a lock that another thread held. If all do, check that "
      "the program's user "
      "may read memslope's files, and otherwise report it.");
  // An idle process holds nothing new, so this matters only where nothing else was seen.
  add(lacks_cause && tally.taken < 2 ? tally.unanswered : 0,
      "got no answer: the process ran no Python code for 2 s. Run it for more steps.");
  return reasons;
}

std::string sentence_on_censuses(const Result& result) {
  const auto& tally = result.observed.censuses;
  const auto* run = std::get_if<WatchedRun>(&result.subject);
  const bool lacks_cause = !result.findings.empty() && !result.findings.front().negligible &&
                           result.findings.front().cause == Cause::unknown;
  if (!tally) {
    const bool suggests = run != nullptr && !result.findings.empty() && !result.findings.front().negligible;
    return suggests ? "To find the Python variable that holds it, run `memslope watch --explain -- COMMAND`."
                    : "";
  }
  if (!tally->found_python)
    return "No census was taken: that needs a program that works for a moment in CPython 3.10 to 3.14, with "
           "the GIL, and under no low `ulimit -f`.";
  Strings sentences = reasons_for_missing(*tally, lacks_cause);
  if (!sentences.empty())
    sentences.insert(sentences.begin(), fmt::format("Of the censuses, {} finished.", tally->taken));
  if (lacks_cause)
    sentences.emplace_back("The censuses do not settle what holds the growth, so no cause is named.");
  if (lacks_cause && sentences.size() == 1) sentences.emplace_back("A longer run may settle it.");
  return join(sentences, " ");
}

}  // namespace

void add_explanation(Document& document, const Result& result, const std::vector<Lead>& leads) {
  const std::vector<Finding> findings = worth_explaining(result.findings);
  if (std::ranges::any_of(findings, [](const Finding& finding) { return !finding.sites.empty(); }))
    document.paragraph("Where the growing memory is allocated, with what each line calls:");
  for (const Finding& finding : findings) add_stacks(document, finding, result.observed.axis);
  for (const Finding& finding : findings) add_facts(document, finding, result, leads);
  document.paragraph(sentence_on_censuses(result));
}

}  // namespace memslope
