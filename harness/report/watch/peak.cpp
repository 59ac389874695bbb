#include "report/watch/peak.h"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <ranges>

#include "base/names.h"
#include "diagnose/growth/significance.h"
#include "report/watch/explanation.h"
#include "report/watch/fixes.h"
#include "report/words.h"

namespace memslope {
namespace {

constexpr std::size_t most_rows = 3;

bool was_killed(const Observation& observed) {
  return observed.ending.kind == Ending::Kind::signalled && observed.ending.code == SIGKILL;
}

double held_in(Layer layer, const Peak& peak) {
  return !peak.gpu && peak.held.contains(layer) ? peak.held.at(layer) : 0;
}

enum class Obstruction { tensors, request, fragmentation, graph_pools, other_streams, outside, fraction };

double tensors_on_gpu(const Peak& peak) {
  const Shortage& shortage = *peak.shortage;
  return shortage.limit > 0 ? shortage.limit - shortage.free - shortage.outside - peak.cache : peak.amount;
}

// A GPU always has a context and some holes, so those are blamed only if they are a real part of it.
Obstruction obstruction_of(const Peak& peak, const Result& result) {
  using enum Obstruction;
  // The holes between tensors that pile up are part of that growth.
  const bool tensors_grow =
      !result.findings.empty() && result.findings.front().layer == Layer::device_tensors;
  const Shortage& shortage = *peak.shortage;
  const double size = shortage.limit > 0 ? shortage.limit : peak.amount + peak.cache;
  if (shortage.limit > 0 && shortage.requested > size) return request;
  if (shortage.free > shortage.requested + limits::large_rise * 2) return fraction;
  const auto [bytes, kind] = std::max({std::pair(shortage.fragmented, fragmentation),
                                       {shortage.graph_pools, graph_pools},
                                       {shortage.other_streams, other_streams},
                                       {shortage.outside, outside}});
  const bool would_fit = tensors_on_gpu(peak) + shortage.requested <= size;
  if (tensors_grow && kind == fragmentation) return tensors;
  return would_fit && bytes > limits::minor_share * size ? kind : tensors;
}

// Returns how much the growth that was found added to that memory.
double grown_in(const Peak& peak, const Result& result) {
  double bytes = 0;
  for (const Finding& finding : result.findings) {
    // Steady growth is judged by the last half of the work.
    const Series* series = result.observed.find(finding.layer);
    const double length = series != nullptr && series->judged ? 2 * series->judged->length() : unlimited;
    if (!finding.negligible && has(device_layers, finding.layer) == peak.gpu.has_value() &&
        traits_of(finding.layer).unit == Unit::bytes)
      bytes += finding.slope.value * std::min(length, result.observed.length);
  }
  return bytes;
}

// After much growth, any step's temporaries are the last rise.
bool is_of_growth(const Peak& peak, const Result& result) {
  const double least = peak.ascent == Ascent::gradual ? 0 : limits::explained_share * peak.amount;
  return peak.shortage && !peak.shortage->survived && grown_in(peak, result) > least;
}

std::string how_it_rose(const Peak& peak, const Result& result) {
  if (is_of_growth(peak, result)) return " after steady growth";
  const bool is_for_tensors = !peak.gpu || obstruction_of(peak, result) == Obstruction::tensors ||
                              obstruction_of(peak, result) == Obstruction::request;
  if (peak.ascent == Ascent::gradual || !is_for_tensors) return "";
  const std::string rise = peak.ascent == Ascent::jump ? " by one jump" : " in one short rise";
  if (grown_in(peak, result) > limits::minor_share * peak.amount) return rise + ", on top of growth";
  const Series* before =
      peak.gpu ? result.observed.find(Layer::device_tensors) : result.observed.main_series();
  const bool is_in_doubt = before != nullptr && before->transient_rise &&
                           before->trend == Trend::inconclusive &&
                           before->transient_rise->height > limits::minor_share * peak.amount;
  return peak.ascent == Ascent::jump && !is_in_doubt ? rise + ", and not by a leak" : rise;
}

std::string headline_of(const Peak& peak, const Result& result) {
  const std::string amount = format_amount(peak.amount);
  const std::string memory = peak.gpu ? fmt::format("GPU {}", *peak.gpu) : "The host";
  if (!peak.shortage && was_killed(result.observed) && &peak == &*result.observed.peak)
    return fmt::format("Killed by SIGKILL after a peak of {}. Nothing shows that it was for lack of memory.",
                       amount);
  if (!peak.shortage) {
    return fmt::format("{} was {}, after {}.", peak.gpu ? "The peak on " + memory : "The peak", amount,
                       format_duration(peak.seconds));
  }
  const Shortage& shortage = *peak.shortage;
  if (shortage.kind != Shortage::Kind::refusal) {
    return fmt::format("{} at {}{}.", shortage.survived ? "A process was killed" : "Killed", amount,
                       how_it_rose(peak, result));
  }
  return fmt::format("{} ran out of memory{}: {} more was asked for, with {} in use.", memory,
                     how_it_rose(peak, result), format_amount(shortage.requested), amount);
}

std::string words_for(Obstruction obstruction, const Peak& peak) {
  const Shortage& shortage = *peak.shortage;
  switch (obstruction) {
    using enum Obstruction;
    case tensors:
      break;
    case request:
      return "The request alone is larger than the GPU";
    case fragmentation:
      return "A fragmented cache: " + format_amount(shortage.fragmented) +
             " is free, but only in smaller pieces";
    case graph_pools:
      return "The pools of CUDA graphs, which keep " + format_amount(shortage.graph_pools) +
             " free for their replay";
    case other_streams:
      return "Other streams, for which PyTorch's cache keeps " + format_amount(shortage.other_streams) +
             " free";
    case outside:
      return "Memory outside PyTorch: other libraries or processes take " + format_amount(shortage.outside);
    case fraction:
      return "A limit on this process, since the GPU has " + format_amount(shortage.free) + " free";
  }
  return "Live tensors";
}

std::string parts_of_gpu(const Peak& peak) {
  const Shortage& shortage = *peak.shortage;
  Strings parts = {format_amount(tensors_on_gpu(peak)) + " in tensors"};
  for (const auto& [bytes, what] : {std::pair(shortage.fragmented, "in holes of the cache"),
                                    {shortage.graph_pools, "in graphs' pools"},
                                    {shortage.other_streams, "cached for other streams"},
                                    {shortage.outside, "outside PyTorch"},
                                    {shortage.free, "free"}}) {
    if (bytes > shortage.limit / 100) parts.push_back(format_amount(bytes) + " " + what);
  }
  return (shortage.limit > 0 ? "Of " + format_amount(shortage.limit) + ": " : "") + in_words(parts);
}

void add_shortage(std::vector<Strings>& rows, const Peak& peak, const Result& result) {
  const Shortage& shortage = *peak.shortage;
  switch (shortage.kind) {
    using enum Shortage::Kind;
    case max_memory:
      return rows.push_back({"Limit", format_amount(shortage.limit) + ", from --max-memory"});
    case cgroup:
      return rows.push_back(
          {"Limit", format_amount(shortage.limit) +
                        ", the cgroup's (a container's or a scheduler's). The kernel did the killing"});
    case machine:
      return rows.push_back({"Limit", "The machine's memory. The kernel did the killing"});
    case refusal:
      break;
  }
  if (shortage.survived || shortage.refusals > 1) {
    rows.push_back(
        {"When",
         fmt::format("After {}{}{}", format_duration(peak.seconds),
                     shortage.refusals > 1 ? fmt::format(", the last of {} times", shortage.refusals) : "",
                     shortage.survived ? ". The error was caught, by the program or by a library" : "")});
  }
  if (peak.gpu)
    rows.push_back({"Cause", words_for(obstruction_of(peak, result), peak) + ". " + parts_of_gpu(peak)});
}

Strings row_of(const Site& site) {
  Strings lines = {line_of(site)};
  if (site.refused) lines.emplace_back("This is the request that found no room");
  if (site.processes.size() > 1) {
    lines.push_back(fmt::format("In {}, {} each", group_of(site.processes),
                                format_amount(site.amount / static_cast<double>(site.processes.size()))));
  } else if (!site.processes.empty() && site.processes.front() != "main process") {
    lines.push_back("In " + site.processes.front());
  }
  if (!site.stack.empty() && site.stack.back().library == arrow_library)
    lines.emplace_back(
        "That line began Arrow's pool, which holds the arrays and pandas strings of later lines too");
  return {format_amount(site.amount), join(lines, "\n")};
}

std::string name_with_cause(const Holder& holder) {
  return name_of_holder(holder) + (holder.cause == Cause::graph  ? " with its autograd graph"
                                   : holder.cause == Cause::view ? ", a view that keeps its whole storage"
                                                                 : "");
}

std::string words_on_process(const Holder& holder) {
  return holder.process.empty() || holder.process == "main process" ? "" : " in " + holder.process;
}

std::string words_on_holders(const Peak& peak, const Observation& observed) {
  Strings parts;
  for (const Holder& holder : peak.holders | std::views::take(most_rows)) {
    parts.push_back(fmt::format("{} ({}{})", name_with_cause(holder), format_amount(holder.amount),
                                words_on_process(holder)));
  }
  const double age = peak.seconds - *peak.counted_at;
  const std::string event = !peak.shortage                                   ? "the peak"
                            : peak.shortage->kind == Shortage::Kind::refusal ? "the error"
                                                                             : "the kill";
  const bool is_its_own = peak.shortage && age <= 0 && (observed.ran_out() || -age < limits::shortest_phase);
  const std::string when = is_its_own ? "at " + event
                                      : fmt::format("{} {} {}", format_duration(std::abs(age)),
                                                    age > 0 ? "before" : "after", event);
  return parts.empty() ? "No variable was large when they were counted, " + when
                       : in_words(parts) + ", counted " + when;
}

std::string words_on_uses(const Peak& peak) {
  Strings parts;
  for (const auto& [use, bytes] : peak.uses) {
    if (bytes > peak.amount / 100)
      parts.push_back(replace_all(name_of(use), "_", " ") + " " + format_amount(bytes));
  }
  if (!parts.empty() && peak.cache > peak.amount / 100)
    parts.push_back("the allocator's cache " + format_amount(peak.cache));
  return join(parts, ", ");
}

std::string fix_for_gpu(Obstruction obstruction) {
  switch (obstruction) {
    using enum Obstruction;
    case fragmentation:
      return "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or pad inputs to a few sizes.";
    case graph_pools:
      return fix_for(Finding{.layer = Layer::device_cache, .cause = Cause::cuda_graphs}).steps.front();
    case other_streams:
      return "Do that work on fewer streams: what one has freed serves no other.";
    case outside:
      return "Free that memory, or give this job a GPU of its own. nvidia-smi lists the other processes.";
    case fraction:
      return "Raise the limit that torch.cuda.set_per_process_memory_fraction() sets, or use a smaller "
             "batch.";
    case tensors:
    case request:
      break;
  }
  return "";
}

std::string fix_for_peak(const Peak& peak, const Result& result) {
  if (peak.gpu && peak.shortage) {
    if (std::string fix = fix_for_gpu(obstruction_of(peak, result)); !fix.empty()) return fix;
  }
  const Site first = peak.sites.empty() ? Site() : peak.sites.front();
  for (const auto& [layer, cause] :
       {std::pair(Layer::copy_on_write, Cause::copy_on_write), {Layer::allocator, Cause::fragmentation}}) {
    if (held_in(layer, peak) > std::max(first.amount, limits::explained_share * peak.amount))
      return fix_for(Finding{.layer = layer, .cause = cause}).steps.front();
  }
  if (peak.sites.empty()) return "";
  if (first.layer == Layer::shared_memory && first.processes.size() > 1)
    return "These are batches on their way. Lower the loader's prefetch_factor, num_workers or batch_size.";
  if (first.processes.size() > 1 && !peak.gpu) {
    return "Each process makes its own. If it is the same data, load it once before the workers start, or "
           "map it from a "
           "file. Otherwise use fewer processes, or smaller pieces.";
  }
  const auto used_for = [&](std::initializer_list<Use> uses) {
    double bytes = 0;
    for (const Use use : uses) bytes += peak.uses.contains(use) ? peak.uses.at(use) : 0;
    return bytes > limits::explained_share * (peak.amount + (peak.shortage ? peak.shortage->requested : 0));
  };
  if (used_for({Use::activations})) {
    return "If this needs no gradients, run it under `with torch.no_grad():`. Otherwise use a smaller batch "
           "and "
           "accumulate gradients, or use torch.utils.checkpoint.";
  }
  if (used_for({Use::attention_cache})) return "Generate fewer sequences at once, or shorter ones.";
  if (used_for({Use::parameters, Use::gradients, Use::optimizer_state}))
    return "The model itself is too large. Keep one copy of it, use bfloat16, freeze layers, or take an "
           "optimizer with less state.";
  return "Do that line's work in smaller pieces: a smaller batch, a chunk at a time, or a smaller dtype. "
         "Delete what is "
         "no longer needed before it.";
}

// Most of a running job's memory has no line, so its variables stand in their place.
Block facts_on_variables(const Peak& peak) {
  std::vector<Strings> rows;
  for (const Holder& holder : peak.holders) {
    rows.push_back(
        {format_amount(holder.amount),
         name_with_cause(holder) + words_on_process(holder) +
             (holder.file.empty() ? ""
                                  : " (" + std::filesystem::path(holder.file).filename().string() + ")")});
  }
  if (const std::string uses = words_on_uses(peak); !uses.empty()) rows.push_back({"Used for", uses});
  return {.kind = Block::Kind::facts,
          .text = fmt::format("The largest variables {}, counted after {}:",
                              peak.gpu ? fmt::format("on GPU {}", *peak.gpu) : "on the host",
                              format_duration(peak.counted_at.value_or(0))),
          .rows = rows};
}

}  // namespace

bool lists_variables(const Peak& peak, const Result& result) {
  const auto* run = std::get_if<WatchedRun>(&result.subject);
  return run != nullptr && run->attached && !leads_with_peak(result) && !peak.holders.empty();
}

bool leads_with_peak(const Result& result) {
  const Observation& observed = result.observed;
  const auto passes_bound = [](const Check& check) {
    return check.figure == Figure::peak && check.status == Status::fail;
  };
  return observed.peak &&
         (observed.peak->shortage ||
          (observed.peak->amount > 0 &&
           (was_killed(observed) || std::ranges::any_of(result.judged.checks, passes_bound))));
}

Block facts_on(const Peak& peak, const Result& result) {
  if (lists_variables(peak, result)) return facts_on_variables(peak);
  std::vector<Strings> rows;
  if (peak.shortage) add_shortage(rows, peak, result);
  for (std::size_t count = 0; const Site& site : peak.sites) {
    if (++count <= most_rows || site.refused) rows.push_back(row_of(site));
  }
  for (const Layer layer : {Layer::copy_on_write, Layer::allocator, Layer::unprobed, Layer::earlier}) {
    if (held_in(layer, peak) > std::max(limits::minor_share * peak.amount, limits::large_rise))
      rows.push_back({format_amount(held_in(layer, peak)), meaning_of(layer)});
  }
  const bool leads = &peak == &*result.observed.peak && leads_with_peak(result);
  if (peak.counted_at && (leads || !peak.holders.empty()))
    rows.push_back({"Held by", words_on_holders(peak, result.observed)});
  if (const std::string uses = words_on_uses(peak); !uses.empty()) rows.push_back({"Used for", uses});
  const bool was_for_memory = peak.shortage || result.observed.ending.kind != Ending::Kind::signalled;
  if (const std::string fix = fix_for_peak(peak, result);
      leads && was_for_memory && !is_of_growth(peak, result) && !fix.empty())
    rows.push_back({"Fix", fix});
  return {.kind = Block::Kind::facts, .text = headline_of(peak, result), .rows = rows};
}

void add_layers_at_peak(Document& document, const Observation& observed) {
  if (!observed.peak) return;
  std::vector<Strings> rows = {{"layer", "held at the peak", "rose since work began"}};
  for (const auto& [layer, held] : observed.peak->held) {
    const Unit unit = traits_of(layer).unit;
    const auto rose = observed.peak->rose.find(layer);
    if (held != 0) {
      rows.push_back({name_of(layer), format_amount(held, unit),
                      rose != observed.peak->rose.end() ? signed_amount(rose->second, unit) : ""});
    }
  }
  document.table(rows);
}

}  // namespace memslope
