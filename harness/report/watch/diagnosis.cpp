#include "report/watch/diagnosis.h"

#include <fmt/format.h>

#include <cmath>

#include "base/names.h"
#include "diagnose/growth/findings.h"
#include "diagnose/growth/significance.h"
#include "report/evidence.h"
#include "report/words.h"

namespace memslope {
namespace {

std::string words_for(Stretch stretch, Axis axis) {
  if (axis == Axis::step) return fmt::format("from step {:.0f} to {:.0f}", stretch.from, stretch.to);
  return fmt::format("from {} to {} into the run", format_duration(stretch.from),
                     format_duration(stretch.to));
}

bool ends_idle(const Observation& observed) {
  if (!observed.timeline) return false;
  const auto& phases = observed.timeline->phases;
  const auto last = std::ranges::find_if(phases.rbegin(), phases.rend(), [](const Phase& phase) {
    return phase.kind == Phase::Kind::work || phase.kind == Phase::Kind::idle;
  });
  return last != phases.rend() && last->kind == Phase::Kind::idle;
}

std::string what_would_show(const Observation& observed) {
  const auto words = [&](double slope) { return format_slope(slope, Unit::bytes, observed.axis); };
  const double in_footprint = observed.main_series()->detectable_slope;
  double counted = 0;
  for (const Layer layer : {Layer::tensors, Layer::heap}) {
    if (const Series* series = observed.find(layer)) counted = std::max(counted, series->detectable_slope);
  }
  const std::string finer =
      counted > 0 ? fmt::format(", and so would {} in tensors or heap", words(counted)) : "";
  return fmt::format("Growth of {} in the footprint would have shown{}.", words(in_footprint), finer);
}

std::string summary_of_growth(const Result& result, const std::string& peak) {
  const Observation& observed = result.observed;
  if (!result.findings.empty() && result.findings.front().negligible) {
    std::vector<Finding> counted = result.findings;
    std::erase_if(counted, std::not_fn(&Finding::negligible));
    const Series* footprint = observed.main_series();
    return fmt::format(
        "Memory grows, but too slowly to matter: by at most {} a day. The peak footprint was {}.{}",
        format_amount(most_growth_a_day(counted, observed)), peak,
        footprint != nullptr && footprint->slope && !grows(footprint) ? " " + what_would_show(observed) : "");
  }
  if (!result.findings.empty() && traits_of(result.findings.front().layer).unit == Unit::count)
    return fmt::format("The number of {} keeps rising; the peak footprint was {}.",
                       name_of(result.findings.front().layer), peak);
  const Series* largest = result.findings.empty() ? nullptr : observed.find(result.findings.front().layer);
  std::string what = "Memory is still growing at the end of the run";
  if (observed.ending.kind == Ending::Kind::running) what = "Memory is growing";
  if (largest != nullptr && largest->judged && !largest->samples.empty() &&
      largest->samples.back().x - largest->judged->to > limits::finale_share * observed.length)
    what =
        "Memory grew until late in the run, and has not been level for long enough to show that it has "
        "stopped";
  if (ends_idle(observed))
    what = "Memory grew for as long as the program worked, and idle time is no sign that it has stopped";
  if (largest != nullptr && largest->released)
    what = fmt::format("Memory grew {}, and then fell without having levelled off",
                       words_for(*largest->judged, observed.axis));
  const bool is_last_act = largest != nullptr && largest->judged && !largest->released &&
                           observed.axis == Axis::second && observed.ending.is_clean() &&
                           !ends_idle(observed) &&
                           largest->judged->length() < limits::main_share * observed.length;
  std::string doubt;
  if (is_last_act) doubt = " The rise came last, as a final evaluation's or checkpoint's would too.";
  if (ends_idle(observed) && observed.axis == Axis::second &&
      std::ranges::count(observed.timeline->phases, Phase::Kind::work, &Phase::kind) == 1)
    doubt = " It worked only once, and loading a model or data would look the same.";
  return fmt::format("{}; the peak footprint was {}.{}", what, peak, doubt);
}

std::string summary_of(const Result& result) {
  const Observation& observed = result.observed;
  const Trend trend = result.judged.trend;
  const Series* footprint = observed.main_series();
  const std::string peak = footprint != nullptr ? format_amount(footprint->peak) : "unknown";
  if (trend == Trend::growing) return summary_of_growth(result, peak);
  if (footprint == nullptr || !footprint->slope) return "";
  if (trend == Trend::inconclusive) {
    return fmt::format("The run does not show whether memory is bounded; the peak footprint was {}.{}", peak,
                       how_much_longer(observed));
  }
  return fmt::format("Memory {}, with a peak footprint of {}. {}",
                     trend == Trend::flat ? "is flat" : "rose and then levelled off", peak,
                     what_would_show(observed));
}

// Of a job that a sudden rise ended.
std::string what_came_before(const Result& result) {
  const Series* footprint = result.observed.main_series();
  if (result.observed.peak->ascent == Ascent::brief && result.findings.empty())
    return "The last rise may all be one step, so it is not called growth. A very fast leak would look the "
           "same.";
  if (footprint == nullptr || !footprint->slope) return "The program had hardly worked before the last rise.";
  const bool grew = !result.findings.empty() && !result.findings.front().negligible;
  return grew ? "Memory also grew before the last rise." : "No growth was found before the last rise.";
}

std::string remark_on(const Finding& finding, const Result& result) {
  const Observation& observed = result.observed;
  if (finding.cause == Cause::copy_on_write)
    return "That ends when each worker has its own copy of what it reads.";
  if (finding.layer == Layer::allocator && finding.cause == Cause::unknown &&
      !grows(observed.find(Layer::heap)) && !grows(observed.find(Layer::tensors))) {
    return "No live blocks pile up beside the freed memory, so it may instead be a leak that memslope cannot "
           "see, as "
           "through "
           "ctypes.CDLL(\"libc.so.6\") or RTLD_DEEPBIND. If it stays under `--allocator jemalloc`, it is.";
  }
  if (finding.layer == Layer::allocator && finding.cause == Cause::unknown &&
      &finding != result.findings.data() && finding.slope.value > result.findings.front().slope.value / 2) {
    return fmt::format(
        "The holes between the kept blocks add {}. They are part of the same growth, and end with it.",
        format_slope(finding.slope.value, Unit::bytes, observed.axis));
  }
  if (finding.layer == Layer::mapped && finding.cause == Cause::unknown && finding.sites.empty() &&
      has(observed.caveats, Caveat::earlier_memory_unseen))
    return "It may be a large array or a library's pool from before memslope attached, which is being "
           "filled. That ends when it is full.";
  if (is_untouched(finding, observed))
    return "Hardly any of it has been written to, so it takes addresses and little memory.";
  if (finding.cause == Cause::fragmentation && finding.layer == Layer::device_cache)
    return "Tensors do not account for that: it is fragmentation of PyTorch's cache, and no leak.";
  return "";
}

std::string sentence_on(const Finding& finding, const Observation& observed) {
  const Layer layer = finding.layer;
  const Series* series = observed.find(layer);
  std::string text =
      fmt::format("{} grows by {}", layer == Layer::footprint ? "The footprint" : name_of(layer),
                  describe_slope(finding.slope, traits_of(layer).unit, observed.axis));
  if (!finding.process.empty()) text += " in " + finding.process;
  if (grows(series) && series->judged) text += ", " + words_for(*series->judged, observed.axis);
  if (layer != Layer::footprint && meaning_of(layer) != name_of(layer)) text += ": " + meaning_of(layer);
  return text + ".";
}

std::string growing_processes(const Observation& observed, const Finding& largest) {
  if (observed.processes.size() < 2) return "";
  // Counted bytes show a slow leak that the footprint hides, and are not shared out among forked workers.
  const bool is_counted = largest.layer == Layer::tensors || largest.layer == Layer::heap;
  for (const Layer layer :
       {is_counted ? Layer::malloc : Layer::footprint, is_counted ? Layer::footprint : Layer::malloc}) {
    Strings growers;
    for (const Process& process : observed.processes) {
      const Series* series = find_series(process.series, layer);
      if (!grows(series) || slope_of(series) < largest.slope.value / 100) continue;
      const std::string pid = fmt::format("pid {}", process.pid);
      growers.push_back(fmt::format("{}{} by {}", process.label,
                                    process.label.find(pid) == std::string::npos ? " (" + pid + ")" : "",
                                    format_slope(slope_of(series), Unit::bytes, observed.axis)));
    }
    if (!growers.empty()) return "By process: " + in_words(growers) + ".";
  }
  return "";
}

std::string growing_gpus(const Observation& observed) {
  if (observed.gpus.size() < 2) return "";
  Strings growers;
  for (const Gpu& gpu : observed.gpus) {
    for (const Layer layer : {Layer::device_tensors, Layer::device_cache, Layer::device_other}) {
      if (const Series* series = find_series(gpu.series, layer); grows(series)) {
        growers.push_back(fmt::format("{} on GPU {} by {}", name_of(layer), gpu.index,
                                      format_slope(slope_of(series), Unit::bytes, observed.axis)));
      }
    }
  }
  return growers.empty() ? "" : "By GPU: " + in_words(growers) + ".";
}

std::string rise_in_a_brief_process(const Observation& observed) {
  for (const Process& process : observed.processes) {
    for (const auto& [layer, series] : process.series) {
      if (process.is_judged_alone() || !series.transient_rise) continue;
      return fmt::format(
          "{} rose by {} in {}, {}. That is no trend of the whole run: a process that leaks and is replaced "
          "does that, and so does a worker's cache.",
          name_of(layer), format_amount(series.transient_rise->height), process.label,
          words_for(series.transient_rise->stretch, observed.axis));
    }
  }
  return "";
}

// Of the layer in which it was highest; a total only where no layer has one.
std::string highest_transient_rise(const Observation& observed) {
  const auto importance = [](const auto& entry) {
    const auto& [layer, series] = entry;
    const bool is_told =
        series.transient_rise && !grows(&series) && series.unit == Unit::bytes &&
        (traits_of(layer).kind == LayerKind::live || traits_of(layer).kind == LayerKind::total);
    const double height = is_told ? series.transient_rise->height : 0;
    return std::pair(is_told && series.more_needed > 0,
                     height * (traits_of(layer).kind == LayerKind::live ? 2 : 1));
  };
  const auto highest = std::ranges::max_element(observed.series, {}, importance);
  if (highest == observed.series.end() || importance(*highest).second == 0)
    return rise_in_a_brief_process(observed);
  return sentence_on_transient_rise(name_of(highest->first), highest->second, observed.axis);
}

std::string uneven_rise_of_heap(const Observation& observed) {
  const Series* heap = observed.find(Layer::heap);
  const double gain = slope_of(heap) * observed.length;
  if (gain < resident_rise || gain > limits::large_rise || heap->trend != Trend::levels_off) return "";
  return fmt::format(
      "Late in the run the heap still rose now and then, by {} on average. Libraries' caches do that. A "
      "small leak may "
      "too, and a longer run tells them apart.",
      format_slope(slope_of(heap), Unit::bytes, observed.axis));
}

std::string why_rss_rises(const Observation& observed) {
  constexpr double least = 16 * mebibyte;
  const auto gain_of = [](const Series* series) {
    return series == nullptr || series->samples.empty() || series->trend == Trend::flat
               ? 0
               : series->samples.back().y - series->samples.front().y;
  };
  const Series* footprint = observed.find(Layer::footprint);
  if (footprint == nullptr) return "";
  for (const Process& process : observed.processes) {
    const auto rose_by = [&](const Series* part) {
      return fmt::format("RSS rose by {}{} that the footprint did not gain: ", format_amount(gain_of(part)),
                         observed.processes.size() > 1 ? " in " + process.label : "");
    };
    const Series* files = find_series(process.series, Layer::rss_files);
    if (gain_of(files) >= least && (grows(files) || gain_of(files) > gain_of(footprint))) {
      return rose_by(files) +
             "those are pages of mapped files that the program read. The kernel drops them when it needs the "
             "room.";
    }
    const Series* shared = find_series(process.series, Layer::rss_shared);
    if (gain_of(shared) >= std::max(least, 2 * gain_of(footprint)))
      return rose_by(shared) +
             "those are shared pages, which count in the RSS of each process that touches them.";
  }
  return "";
}

std::string sentence_on_steps(const WatchedRun& run, const Observation& observed) {
  const std::uint64_t steps = observed.steps_marked;
  if (observed.series.empty() || (steps == 0 && !run.steps_by_output)) return "";
  const std::string redraws =
      observed.redraws > 0 ? fmt::format(" {} redraws of a progress bar were not counted.", observed.redraws)
                           : "";
  if (steps < fewest_samples) {
    return fmt::format("Only {} steps were {}, too few to go by, so the run was sampled by time.{}", steps,
                       run.steps_by_output ? "matched by --step" : "marked", redraws);
  }
  const auto stepping = std::ranges::find_if(observed.processes, &Process::last_to_step);
  const std::string whose = stepping != observed.processes.end() && !stepping->root
                                ? " One process counts at a time; the last was " + stepping->label + "."
                                : "";
  return fmt::format("A step is {}; there were {} steps.{}{}",
                     run.steps_by_output ? "a line of output that matches '" + run.step_pattern + "'"
                                         : "a call of memslope.step() or memslope_step()",
                     steps, redraws, whose);
}

}  // namespace

std::string how_much_longer(const Observation& observed) {
  double more = 0;
  for (const auto& [layer, series] : observed.series) {
    if (traits_of(layer).kind != LayerKind::held &&
        (traits_of(layer).kind != LayerKind::aside || layer == Layer::log))
      more = std::max(more, series.more_needed);
  }
  if (more == 0) return "";
  return observed.axis == Axis::step
             ? fmt::format(" Run it for at least {:.0f} more steps.", std::ceil(more))
             : fmt::format(" Run it for at least {} more.", format_duration(std::ceil(more)));
}

std::string sentence_on(const Forecast& forecast, Axis axis) {
  if (forecast.untouched) {
    return fmt::format(
        "The program is filling memory that it allocated earlier; {} of that is still untouched.",
        format_amount(*forecast.untouched));
  }
  const std::string steps = axis == Axis::step ? fmt::format("{:.0f} more steps, about ", forecast.left) : "";
  return fmt::format(
      "At this rate the memory limit of {}{} would be reached in {}{}.", format_amount(forecast.limit),
      forecast.gpu ? fmt::format(" of GPU {}", *forecast.gpu) : "", steps, format_duration(forecast.seconds));
}

std::string sentence_on_transient_rise(const std::string& name, const Series& series, Axis axis) {
  if (!series.transient_rise) return "";
  return fmt::format("{} rose by {} {}. {}", name, format_amount(series.transient_rise->height, series.unit),
                     words_for(series.transient_rise->stretch, axis),
                     series.trend == Trend::inconclusive
                         ? "The run is too short to show whether that would go on."
                         : "That was brief or was given back, so it is no trend. An evaluation or a "
                           "checkpoint does that, and so does a test or a process that leaks and ends.");
}

void add_diagnosis(Prose& prose, const Result& result) {
  const Observation& observed = result.observed;
  const bool is_sudden = observed.peak && observed.peak->ascent != Ascent::gradual;
  const bool matters = !result.findings.empty() && !result.findings.front().negligible;
  Strings notes = {is_sudden ? what_came_before(result) : summary_of(result)};
  Strings details;
  for (const Finding& finding : result.findings) {
    if (finding.cause == Cause::garbage && !grows(observed.find(finding.layer))) continue;
    details.push_back(sentence_on(finding, observed));
    if (!finding.negligible) notes.push_back(remark_on(finding, result));
  }
  if (matters) notes.insert(notes.end(), {"By layer: " + growth_of(result) + ".", growing_gpus(observed)});
  if (matters) details.push_back(growing_processes(observed, result.findings.front()));
  if (result.judged.forecast && !(matters && result.findings.front().cause == Cause::filling))
    notes.push_back(sentence_on(*result.judged.forecast, observed.axis));
  for (const Forecast& forecast : result.judged.later_forecasts)
    notes.push_back(sentence_on(forecast, observed.axis));
  if (result.findings.empty() && !is_sudden) notes.push_back(uneven_rise_of_heap(observed));
  for (const std::string& note : {highest_transient_rise(observed), why_rss_rises(observed)})
    (matters || is_sudden ? details : notes).push_back(note);
  notes.push_back(sentence_on_steps(std::get<WatchedRun>(result.subject), observed));
  for (const Caveat caveat : observed.caveats)
    (caveat == Caveat::no_tensors ? details : notes).push_back(words_for(caveat, result));
  if (!observed.lost_layers.empty())
    notes.push_back("Not measured to the end, and so left out: " + in_words(names_of(observed.lost_layers)) +
                    ".");
  std::erase(notes, "");
  std::erase(details, "");
  prose.notes = notes;
  prose.notes.insert(prose.notes.end(), details.begin(), details.end());
  prose.details = details.size();
}

}  // namespace memslope
