#include "report/watch/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "base/names.h"
#include "diagnose/growth/significance.h"
#include "report/watch/fixes.h"
#include "report/watch/peak.h"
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
    case Cause::threads:
      return "threads that never end";
    case Cause::tasks:
      return "asyncio tasks that pile up";
    case Cause::recompilation:
      return "code that torch.compile compiles again and again";
    case Cause::bounded_cache:
      return "a cache that is filling up to its bound";
    case Cause::filling:
      return "an array that is being filled";
    case Cause::cuda_graphs:
      return "the pools of CUDA graphs that are kept";
    case Cause::library_pool:
      return "Arrow's buffers";
    default:
      break;
  }
  if (finding.cause == Cause::container && finding.layer == Layer::heap)
    return "Python objects and their buffers";
  if (finding.layer == Layer::footprint) return "the processes' own pages";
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
  const auto counted = [](double count, const char* what) {
    return fmt::format("{} {}{}", format_number(count), what, format_number(count) == "1" ? "" : "s");
  };
  const auto rate = [&](double slope, const char* what) {
    return counted(slope, what) + " a " + name_of(axis);
  };
  std::string text = name_of_holder(holder);
  if (!holder.file.empty()) text += " (" + place_of({holder.file}) + ")";
  if (holder.path == "(garbage)") text += ", " + format_amount(holder.amount) + " at the most";
  if (!holder.process.empty() && holder.process != finding.process) text += " in " + holder.process;
  if (finding.holders.size() > 1 && holder.share > 0) text += fmt::format(", {:.0f}%", 100 * holder.share);
  const bool lengthens = holder.items_slope > 0 && finding.cause != Cause::garbage;
  if (lengthens) {
    const char* const item = holder.cause == Cause::threads ? "thread"
                             : holder.cause == Cause::tasks ? "task"
                                                            : "item";
    const std::string when = holder.counted_at == 0 ? "when last counted"
                             : axis == Axis::step   ? fmt::format("at step {:.0f}", holder.counted_at)
                                                    : "after " + format_duration(holder.counted_at);
    text += fmt::format(". It gains {}, and had {} {}", rate(holder.items_slope, item),
                        format_number(holder.items), when);
  }
  if (holder.nodes_slope > 0 && holder.cause != Cause::container && finding.cause == Cause::graph)
    text += (lengthens ? ". Its graphs gain " : ". Its graph gains ") + rate(holder.nodes_slope, "node");
  return text;
}

void add_holders(std::vector<Strings>& rows, const Finding& finding, Axis axis) {
  for (const Holder& holder : finding.holders | std::views::take(most_named)) {
    const char* const label = holder.share == 0                 ? "Suspect"
                              : finding.cause == Cause::unknown ? "Partly in"
                                                                : "Held by";
    rows.push_back({label, words_for(holder, finding, axis)});
  }
  if (finding.holders.empty() || finding.cause == Cause::graph || finding.cause == Cause::processes) return;
  Strings kinds;
  for (const HeldTensors& tensors : finding.holders.front().tensors) {
    // An object of a library may have thousands of tiny arrays, which say nothing.
    double bytes = sizeof(double) * tensors.count;
    for (const std::int64_t size : tensors.shape) bytes *= static_cast<double>(size);
    if (kinds.empty() && finding.layer != Layer::heap) bytes = unlimited;
    if (bytes > limits::minor_share * finding.holders.front().amount) kinds.push_back(words_for(tensors));
  }
  if (!kinds.empty()) rows.push_back({"It held", in_words(kinds)});
}

Block facts_of(const Finding& finding, const Result& result, const std::vector<Lead>& leads) {
  std::vector<Strings> rows;
  add_holders(rows, finding, result.observed.axis);
  Strings lines;
  for (const Site& site : finding.sites | std::views::take(most_named))
    lines.push_back(line_of(site) +
                    (finding.sites.size() > 1 ? fmt::format("  ({:.0f}%)", 100 * site.share) : ""));
  if (!lines.empty()) rows.push_back({"Made at", join(lines, "\n")});
  if (const std::string call = lines.empty() ? "" : innermost_call_of(finding.sites.front());
      !call.empty() && (finding.cause == Cause::native || finding.cause == Cause::unknown))
    rows.push_back({"Inside", call});
  const Fix fix = fix_for(finding);
  Strings cases;
  for (const Lead& lead : leads) {
    if (has(fix.cases, lead.case_id)) cases.push_back(lead.case_id);
  }
  if (!cases.empty())
    rows.push_back(
        {"Like", "memslope's " + std::string(cases.size() > 1 ? "cases " : "case ") + in_words(cases)});
  for (const std::string& step : fix.steps) rows.push_back({&step == fix.steps.data() ? "Fix" : "And", step});
  return {.kind = Block::Kind::facts, .text = headline_of(finding, result), .rows = rows};
}

bool has_same_holder(const Finding& one, const Finding& other) {
  return std::ranges::any_of(other.holders,
                             [&](const Holder& holder) { return holder.path == one.holders.front().path; });
}

// For each kind of census that was not taken, why, and what would help.
Strings reasons_for_missing(const CensusTally& tally, bool lacks_cause) {
  Strings reasons;
  const auto add = [&](int count, const std::string& reason) {
    if (count > 0) reasons.push_back(fmt::format("{} {}", count, reason));
  };
  const std::string more = tally.missing_bytes > 0 ? format_amount(tally.missing_bytes) + " more" : "more";
  add(tally.lacked_memory,
      "had too little memory: counting needs room for a second copy of its process. Allow " + more +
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

}  // namespace

std::string sentence_on_variables(const Result& result) {
  const auto& tally = result.observed.censuses;
  const bool grows = !result.findings.empty() && !result.findings.front().negligible;
  const bool lacks_cause = grows && result.findings.front().cause == Cause::unknown;
  const auto& run = std::get<WatchedRun>(result.subject);
  if (run.attached && has(result.observed.caveats, Caveat::no_probe)) return "";
  if (!tally) {
    const std::string how = run.from_inside ? "pass `explain=True`"
                            : run.attached  ? "run `memslope watch --explain --pid PID`"
                                            : "run `memslope watch --explain -- COMMAND`";
    return grows || leads_with_peak(result) ? "To find the Python variable that holds it, " + how + "." : "";
  }
  if (!tally->found_python)
    return "No variables were counted: that needs a program that works for a moment in CPython 3.10 to 3.14, "
           "with "
           "the GIL, and under no low `ulimit -f`.";
  const auto& peak = result.observed.peak;
  if (!lacks_cause && result.observed.ran_out() && peak && peak->counted_at >= peak->seconds) return "";
  Strings sentences = reasons_for_missing(*tally, lacks_cause);
  if (!sentences.empty())
    sentences.insert(sentences.begin(),
                     fmt::format("Of the counts of your variables, {} finished.", tally->taken));
  if (lacks_cause)
    sentences.emplace_back(
        "The counts of your variables do not settle what holds the growth, so no cause is named.");
  if (lacks_cause && sentences.size() == 1) sentences.emplace_back("A longer run may settle it.");
  return join(sentences, " ");
}

std::string name_of_holder(const Holder& holder) {
  if (holder.path == "(garbage)") return "reference cycles";
  if (holder.is_unnamed()) return holder.path + ", which C++ code or a running expression holds";
  return holder.path.starts_with("__main__.") ? name_in_code(holder.path) : holder.path;
}

// The first, and those that add something to the larger ones.
std::vector<Finding> findings_to_explain(const Result& result) {
  const std::vector<Finding>& findings = result.findings;
  std::vector<Finding> chosen;
  for (const Finding& finding : findings) {
    const bool has_evidence =
        finding.cause != Cause::unknown || !finding.sites.empty() || !finding.holders.empty();
    // A variable of its own is a second fault, if it would matter by itself.
    const bool has_holder =
        finding.cause != Cause::unknown && !finding.holders.empty() &&
        finding.holders.front().owner.empty() &&
        finding.slope.value / seconds_per_unit(result.observed) * seconds_per_day > limits::negligible_a_day;
    const bool is_minor = traits_of(finding.layer).unit == Unit::bytes && !has_holder &&
                          finding.slope.value < findings.front().slope.value / 10 &&
                          findings.front().cause != Cause::fragmentation;
    const bool repeats = std::ranges::any_of(chosen, [&](const Finding& larger) {
      if (finding.cause == Cause::unknown && !fix_for(finding).steps.empty())
        return fix_for(finding).steps == fix_for(larger).steps;
      if (finding.holders.empty() || larger.holders.empty())
        return larger.cause == finding.cause && finding.cause != Cause::unknown;
      return has_same_holder(finding, larger);
    });
    if (!finding.negligible && (chosen.empty() || (has_evidence && !is_minor && !repeats)) &&
        chosen.size() < most_named)
      chosen.push_back(finding);
  }
  return chosen;
}

std::vector<Block> facts_on_growth(const Result& result, const std::vector<Lead>& leads) {
  std::vector<Block> blocks;
  for (const Finding& finding : findings_to_explain(result))
    blocks.push_back(facts_of(finding, result, leads));
  return blocks;
}

}  // namespace memslope
