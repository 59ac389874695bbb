#include "report/evidence.h"

#include <fmt/format.h>

#include "base/names.h"
#include "report/words.h"

namespace memslope {
namespace {

// The host layer that rose most before it stopped, if it accounts for much of the footprint's rise.
std::optional<Layer> layer_that_rose(const Observation& observed) {
  const auto rise = [](const Series& series) {
    return series.samples.empty() ? 0 : series.samples.back().y - series.samples.front().y;
  };
  std::optional<Layer> most;
  double highest = rise(*observed.main_series()) / 3;
  for (const auto& [layer, series] : observed.series) {
    if ((!has(host_layers, layer) && layer != Layer::pinned) || rise(series) <= highest) continue;
    if (observed.timeline && series.trend == Trend::flat) continue;  // it was a temporary
    highest = rise(series);
    most = layer;
  }
  return most;
}

// The steepest layer, and the steepest live one: that is the cause where there is one.
std::string steepest_growth(const Result& result) {
  const auto& growing = result.judged.growing_layers;
  std::vector<Layer> layers;
  const auto live =
      std::ranges::find(growing, LayerKind::live, [](Layer layer) { return traits_of(layer).kind; });
  if (live != growing.end()) layers.push_back(*live);
  add_once(layers, growing.empty() ? result.observed.main_layer().value() : growing.front());
  if (has(growing, Layer::descriptors)) add_once(layers, Layer::descriptors);
  Strings parts;
  for (const Layer layer : layers) {
    const Series* series = result.observed.find(layer);
    if (series != nullptr && series->slope)
      parts.push_back(name_of(layer) + " +" +
                      format_slope(series->slope->value, series->unit, result.observed.axis));
  }
  return parts.empty() ? name_of(Trend::growing) : join(parts, ", ");
}

// The largest, and beside it the largest in live memory and any count.
std::string largest_findings(const Result& result) {
  const std::vector<Finding>& findings = result.findings;
  const auto live = std::ranges::find(findings, LayerKind::live,
                                      [](const Finding& each) { return traits_of(each.layer).kind; });
  Strings parts;
  for (auto finding = findings.begin(); finding != findings.end(); ++finding) {
    const Unit unit = traits_of(finding->layer).unit;
    const bool is_told = finding->cause == Cause::processes || finding->layer == Layer::descriptors ||
                         (finding == live && findings.front().cause != Cause::processes);
    if (finding == findings.begin() ||
        (is_told && !finding->negligible && (finding == live || unit == Unit::count)))
      parts.push_back(name_of(finding->layer) + " +" +
                      format_slope(finding->slope.value, unit, result.observed.axis));
  }
  const std::string growth = join(parts, ", ");
  if (findings.front().negligible) return "negligible growth (" + growth + ")";
  return growth + (findings.front().process.empty() ? "" : " in " + findings.front().process);
}

bool lacks_figures(const Result& result) {
  return result.observed.main_series() == nullptr ||
         (result.cell() != nullptr && result.judged.status == Status::error);
}

std::string phrase(Figure figure, double value, Unit unit, Axis axis) {
  const std::string amount = format_figure(value, figure, unit, axis);
  std::string change = (value > 0 ? "+" : "") + amount;
  switch (figure) {
    case Figure::early_slope:
      return change + " at first";
    case Figure::warmup:
      return change + " at the start";
    case Figure::rise:
      return change + " in all";
    case Figure::peak:
      return "peak " + amount;
    case Figure::trend:
    case Figure::slope:
      break;
  }
  return change;
}

}  // namespace

std::string growth_of(const Result& result) {
  if (lacks_figures(result))
    return result.judged.status == Status::skip ? words_for(Verdict::skipped) : "no result";
  const Series& main = *result.observed.main_series();
  const Trend trend = result.judged.trend;
  if (trend == Trend::growing)
    return result.findings.empty() ? steepest_growth(result) : largest_findings(result);
  const std::string peak = "peak " + format_amount(main.peak, main.unit);
  if (!main.slope) return peak + ", too short for a trend";
  if (trend != Trend::levels_off) return name_of(trend) + ", " + peak;
  const auto layer = layer_that_rose(result.observed);
  return (layer ? name_of(*layer) + " " : "") + "levels off, " + peak;
}

std::vector<Check> deciding_checks(const Result& result) {
  const auto& checks = result.judged.checks;
  std::vector<Check> deciding;
  for (const Check& check : checks) {
    if (result.cell() == nullptr || !check.figure || !check.series ||
        result.observed.find(*check.series) == nullptr || check.series != checks.front().series ||
        check.symptom != checks.front().symptom)
      break;
    deciding.push_back(check);
  }
  return deciding;
}

std::string asserted_figure(const Result& result) {
  const std::vector<Check> checks = deciding_checks(result);
  if (checks.empty() || lacks_figures(result)) return growth_of(result);
  const Series& series = *result.observed.find(*checks.front().series);
  // The slope of a flat series is noise, unless it is steep enough for the symptom.
  const auto is_noise = [&](const Check& check) {
    return check.figure == Figure::slope && series.trend == Trend::flat && check.value < check.bound.min;
  };
  Strings parts;
  for (const Check& check : checks) {
    // Where the symptom is absent, the figures that fall short are the ones that decide.
    if (result.judged.shows_symptom == false && check.bound.min && check.value >= check.bound.min) continue;
    if (!check.value) {
      add_once(parts, std::string("too short to tell"));
    } else if ((check.figure == Figure::trend && series.trend != Trend::growing) || is_noise(check)) {
      add_once(parts, replace_all(name_of(series.trend), "_", " "));
    } else {
      add_once(parts, phrase(*check.figure, *check.value, series.unit, result.observed.axis));
    }
  }
  return name_of(*checks.front().series) + " " + join(parts, ", ");
}

std::string evidence_of(const Result& result) {
  std::string figure = asserted_figure(result);
  if (lacks_figures(result)) return figure;
  if (result.judged.verdict == Verdict::not_judged) return figure + " (not asserted)";
  const std::vector<Check> checks = deciding_checks(result);
  const bool rose = !checks.empty() && std::ranges::any_of(checks, [&](const Check& check) {
    const bool is_late = check.figure == Figure::trend || check.figure == Figure::slope;
    return check.value > 0 && !(is_late && result.observed.find(*check.series)->trend == Trend::flat);
  });
  return result.judged.shows_symptom == false && rose ? "short of the symptom: " + figure : figure;
}

std::string disagreement_of(const Tally& tally) {
  const auto showing = std::ranges::count_if(
      tally.repeats, [](const Result* run) { return run->judged.shows_symptom == true; });
  const bool agree = showing == 0 || showing == std::ssize(tally.repeats);
  return agree ? "" : fmt::format("; it shows in {} of {} runs", showing, tally.repeats.size());
}

std::string evidence_of(const Tally& tally) {
  return replace_all(evidence_of(*tally.typical), "/step", "/" + tally.step) + disagreement_of(tally);
}

std::string symptom_bound(const Result& result) {
  const std::vector<Check> checks = deciding_checks(result);
  Strings parts;
  for (const Check& check : checks) {
    if (check.symptom && check.bound.min)
      parts.push_back(
          phrase(*check.figure, *check.bound.min, traits_of(check.series->layer).unit, result.observed.axis));
  }
  return parts.empty() ? "" : name_of(*checks.front().series) + " " + join(parts, ", ");
}

std::string verdict_of(const Result& result) {
  // Otherwise the record has the words, which in an old one may be a manifest's own.
  return result.judged.verdict == Verdict::leak ? words_for(Verdict::leak) : result.prose.verdict;
}

std::string verdict_of(const Tally& tally) {
  if (tally.fixed_by.empty() || tally.verdict() != Verdict::does_not_reproduce)
    return verdict_of(*tally.typical);
  const std::string& version = tally.fixed_by;
  return "fixed by " + (version.ends_with(".0") ? version.substr(0, version.size() - 2) : version);
}

}  // namespace memslope
