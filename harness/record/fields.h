// The JSON names of the record's fields.
#pragma once

#include "record/codec.h"
#include "record/record.h"

namespace memslope {

// Each type lists its fields once, for reading and writing alike. A `required` field must be there, an
// `always` field is written even when empty, and any other is left out while it is empty. Two fields of one
// name share its objects.
void fields(Interval& value, auto& field) {
  field.required("value", value.value);
  field.required("low", value.low);
  field.required("high", value.high);
}

void fields(Stretch& value, auto& field) {
  field.required("from", value.from);
  field.required("to", value.to);
}

void fields(Rise& value, auto& field) {
  fields(value.stretch, field);
  field.required("height", value.height);
  field.required("slope", value.slope);
}

void fields(Series& value, auto& field) {
  field.required("unit", value.unit);
  field.required("trend", value.trend);
  field.required("slope", value.slope);
  field("judged", value.judged);
  field("released", value.released);
  field("passing", value.transient_rise);
  field("more_needed", value.more_needed);
  field.always("detectable_slope", value.detectable_slope);
  field("early_slope", value.early_slope);
  field.always("warmup", value.warmup);
  field.required("peak", value.peak);
  field.required("samples", value.samples);
}

void fields(Process& value, auto& field) {
  field("pid", value.pid);
  field("name", value.name);
  field("label", value.label);
  field.always("root", value.root);
  field("series", value.series);
  field("footprint", value.footprint);
  field("last_to_step", value.last_to_step);
}

void fields(Gpu& value, auto& field) {
  field.required("index", value.index);
  field("capacity", value.capacity);
  field("series", value.series);
}

void fields(Phase& value, auto& field) {
  field.required("kind", value.kind);
  fields(value.seconds, field);
  field("steps", value.steps);
  field.always("change", value.change);
  field.always("trend", value.trend);
}

void fields(NamedPhase& value, auto& field) {
  field.required("name", value.name);
  field.required("times", value.times);
  field.required("seconds", value.seconds);
  field.required("change", value.change);
}

void fields(Timeline& value, auto& field) {
  field("phases", value.phases);
  field("footprint", value.footprint);
  field("steps", value.steps);
  field("named_phases", value.named_phases);
  field("device", value.device);
}

// A check that any layer could have failed has no series.
inline constexpr std::string_view any_layer = "any layer";
inline Json own_json(const std::optional<SeriesKey>& key) { return Json(key ? name_of(*key) : any_layer); }
inline void read_own_json(const Json& json, std::optional<SeriesKey>& key) {
  if (const std::string name = text_in(json); name != any_layer) key = series_named(name);
}

void fields(Check& value, auto& field) {
  field.always("series", value.series);
  field("figure", value.figure);
  field("min", value.bound.min);
  field("max", value.bound.max);
  field("trends", value.trends);
  field("symptom", value.symptom);
  field("gap", value.gap);
  field("needs_gpu", value.needs_gpu);
  field("value", value.value);
  field.required("status", value.status);
}

void fields(CheckProse& value, auto& field) {
  field("expected", value.expected);
  field("measured", value.measured);
}

void fields(Ending& value, auto& field) {
  field.required("kind", value.kind);
  field("code", value.code);
  field("limit", value.limit);
  field("program", value.program);
}

void fields(Obstacle& value, auto& field) {
  field.required("kind", value.kind);
  field("detail", value.detail);
}

void fields(Forecast& value, auto& field) {
  field("left", value.left);
  field("seconds", value.seconds);
  field("untouched", value.untouched);
  field("limit", value.limit);
  field("gpu", value.gpu);
}

void fields(Frame& value, auto& field) {
  field.always("file", value.file);
  field("line", value.line);
  field("function", value.function);
  field("library", value.library);
}

void fields(Site& value, auto& field) {
  fields(value.own, field);
  field("source", value.source);
  field.required("share", value.share);
  field("slope", value.slope);
  field("layer", value.layer);
  field.always("stack", value.stack);
  field("callers", value.callers);
  field("amount", value.amount);
  field("processes", value.processes);
  field("refused", value.refused);
}

void fields(HeldTensors& value, auto& field) {
  field.required("count", value.count);
  field.always("shape", value.shape);
  field("dtype", value.dtype);
  field("device", value.device);
}

void fields(Holder& value, auto& field) {
  field.required("path", value.path);
  field.required("share", value.share);
  field("file", value.file);
  field("process", value.process);
  field("type", value.type);
  field("amount", value.amount);
  field("items", value.items);
  field("items_slope", value.items_slope);
  field("nodes_slope", value.nodes_slope);
  field("tensors", value.tensors);
  if (is_reader<decltype(field)> || value.cause != Cause::unknown) field.always("cause", value.cause);
  field("counted_at", value.counted_at);
  field("most_items", value.most_items);
  field("owner", value.owner);
  field("owner_types", value.owner_types);
  field("item_types", value.item_types);
  field("multiplies", value.multiplies);
}

void fields(Shortage& value, auto& field) {
  field.required("kind", value.kind);
  field("limit", value.limit);
  field("requested", value.requested);
  field("refusals", value.refusals);
  field("survived", value.survived);
  field("fragmented", value.fragmented);
  field("graph_pools", value.graph_pools);
  field("other_streams", value.other_streams);
  field("outside", value.outside);
  field("free", value.free);
}

void fields(Peak& value, auto& field) {
  field.required("seconds", value.seconds);
  field("held", value.held);
  field("rose", value.rose);
  field("gpu", value.gpu);
  field("amount", value.amount);
  field("cache", value.cache);
  field("shortage", value.shortage);
  field("ascent", value.ascent);
  field.always("sites", value.sites);
  field.always("holders", value.holders);
  field("uses", value.uses);
  field("counted_at", value.counted_at);
}

void fields(CensusTally& value, auto& field) {
  field.always("found_python", value.found_python);
  field.always("taken", value.taken);
  field("failed", value.failed);
  field("timed_out", value.timed_out);
  field("lacked_memory", value.lacked_memory);
  field("missing_bytes", value.missing_bytes);
  field("unsafe_fork", value.unsafe_fork);
  field("unconfined", value.unconfined);
  field("not_started", value.not_started);
  field("unanswered", value.unanswered);
}

void fields(Finding& value, auto& field) {
  field.required("layer", value.layer);
  field("process", value.process);
  field.required("slope", value.slope);
  field.always("negligible", value.negligible);
  field.required("cause", value.cause);
  field.always("sites", value.sites);
  field.always("holders", value.holders);
}

void fields(LoadedAllocator& value, auto& field) {
  field("name", value.name);
  field("version", value.version);
  field("library", value.library);
}

void fields(Timing& value, auto& field) {
  field.required("step_seconds", value.step_seconds);
  field.required("p99_step_seconds", value.p99_step_seconds);
  field.always("alone", value.alone);
}

void fields(CorpusCell& value, auto& field) {
  field("case", value.case_id);
  field("variant", value.variant);
  field.always("device", value.device);
  field("allocator", value.allocator);
  field.always("profile", value.profile);
}

void fields(Node& value, auto& field) {
  field.required("name", value.name);
  field.required("kind", value.kind);
  field("index", value.index);
  field("count", value.count);
  field("ranks", value.ranks);
  field.required("job", value.job);
  field("unique_job", value.has_unique_job);
  field("master", value.master);
  field.required("started_ms", value.started_ms);
  for (const int number : {value.index.value_or(0), value.count}) {
    if (number < 0 || number > Node::most) throw InputError(fmt::format("{} is no number of a node", number));
  }
}

void fields(WatchedRun& value, auto& field) {
  field("node", value.node);
  field("allocator", value.allocator);
  field("command", value.command);
  field("attached", value.attached);
  field("from_inside", value.from_inside);
  field("steps_by_output", value.steps_by_output);
  field("step_pattern", value.step_pattern);
  field("max_slope", value.max_slope);
  field("max_peak", value.max_peak);
}

void fields(FittedLog& value, auto& field) {
  field("column", value.column);
  field("values", value.values);
}

void fields(Observation& value, auto& field) {
  field("obstacle", value.obstacle);
  field("ending", value.ending);
  field("exit_status", value.exit_status);
  field.always("seconds", value.seconds);
  field.always("axis", value.axis);
  field("length", value.length);
  field("steps_marked", value.steps_marked);
  field("redraws", value.redraws);
  field.always("series", value.series);
  field("lost_layers", value.lost_layers);
  field("constants", value.constants);
  field.always("processes", value.processes);
  field("gpus", value.gpus);
  field("timeline", value.timeline);
  field("peak", value.peak);
  field("other_peaks", value.other_peaks);
  field("loaded", value.loaded);
  field("censuses", value.censuses);
  field("caveats", value.caveats);
  field("not_attached", value.not_attached);
  field("timing", value.timing);
  field("page_faults", value.page_faults);
  field("variables", value.variables);
  field("build", value.build);
  field("output", value.output);
}

void fields(Judgement& value, auto& field) {
  field.required("status", value.status);
  field("outcome", value.verdict);
  field("shows_symptom", value.shows_symptom);
  field.always("trend", value.trend);
  field.always("growing_layers", value.growing_layers);
  field.always("checks", value.checks);
  field("unmet_demand", value.unmet_demand);
  field("forecast", value.forecast);
  field("later_forecasts", value.later_forecasts);
}

void fields(Prose& value, auto& field) {
  field.always("reason", value.reason);
  field("verdict", value.verdict);
  field("checks", value.checks);
  field("notes", value.notes);
  field("details", value.details);
}

inline Subject subject_of(const JsonObject& result) {
  if (result.contains("case")) return CorpusCell();
  const Json* series = result.if_contains("series");
  if (series != nullptr && series->is_object() && series->get_object().contains(name_of(Layer::log)))
    return FittedLog();
  return WatchedRun();
}

// A result is one flat object, whose fields show what its subject is.
void fields(Result& value, auto& field) {
  if constexpr (is_reader<decltype(field)>) value.subject = subject_of(*field.object);
  field.required("id", value.id);
  std::visit([&](auto& subject) { fields(subject, field); }, value.subject);
  field.required("environment", value.environment);
  field.always("repeat", value.repeat);
  fields(value.judged, field);
  fields(value.prose, field);
  field("findings", value.findings);
  fields(value.observed, field);
}

void fields(VariantNote& value, auto& field) {
  field.required("name", value.name);
  field.required("role", value.role);
  field("summary", value.summary);
  field("changed", value.changed);
  field("planted", value.planted);
  field("remark", value.remark);
  field("headline", value.headline);
  field("python", value.python);
}

void fields(ComparisonRule& value, auto& field) {
  field.required("series", value.layer);
  field.required("figure", value.figure);
  field.required("of", value.of);
  field.required("over", value.over);
  field.required("min", value.min);
  field("glibc", value.glibc);
  field("profile", value.profile);
}

void fields(CaseNote& value, auto& field) {
  field.required("id", value.id);
  field("rank", value.rank);
  field("title", value.title);
  field("source", value.source);
  field("question", value.question);
  field("saw", value.saw);
  field("answer", value.answer);
  field("cause", value.cause);
  field("why", value.why);
  field.always("fidelity", value.fidelity);
  field("port", value.port);
  field("reproducer_changed", value.reproducer_changed);
  field("scales", value.scales);
  field("python_scales", value.python_scales);
  field("python_step", value.python_step);
  field("fixed_by", value.fixed_by);
  field("variants", value.variants);
  field("comparisons", value.comparisons);
}

void fields(Comparison& value, auto& field) {
  field.required("case", value.case_id);
  field.required("environment", value.environment);
  field.required("check", value.check);
  field("check", value.prose);
  field("of", value.of);
  field("over", value.over);
  field("of_value", value.of_value);
  field("over_value", value.over_value);
}

void fields(Part& value, auto& field) {
  field.required("matrix", value.matrix);
  field.required("shard", value.shard);
  field.required("shards", value.shards);
  field.required("finished", value.finished);
  field.required("cells", value.cells);
}

void fields(Lead& value, auto& field) {
  field.required("case", value.case_id);
  field("title", value.title);
  field.always("layer", value.layer);
  field("remedies", value.remedies);
  field("cause", value.cause);
}

void fields(Suspect& value, auto& field) {
  field.required("id", value.id);
  field.required("kind", value.kind);
  field("new", value.is_new);
  field("how", value.how);
  field("raises", value.raises);
  field.required("layer", value.layer);
  field.required("gain", value.gain);
  field("call_seconds", value.call_seconds);
  field("calls", value.calls);
  field("sites", value.sites);
  field.required("pairs", value.pairs);
  field("script", value.script);
  if (value.pairs.empty()) throw InputError("a suspect has no pairs");
  // It names a folder, and the record may be anyone's.
  if (value.id.empty() || value.id.starts_with('.') || has(value.id, '/'))
    throw InputError("'" + value.id + "' is not a suspect's id");
}

void fields(WayTally& value, auto& field) {
  field("ran", value.ran);
  field("raised", value.raised);
  field("not_run", value.not_run);
  field("gained", value.gained);
}

void fields(Hunt& value, auto& field) {
  field.required("environment", value.environment);
  field("words", value.words);
  field("seconds", value.seconds);
  field("jobs", value.jobs);
  field("shard", value.shard);
  field("subjects", value.subjects);
  field("subjects_not_run", value.subjects_not_run);
  field("ways", value.ways);
  field("mishaps", value.mishaps);
  field("problems", value.problems);
  field("gone", value.gone);
  field.always("suspects", value.suspects);
}

void fields(Record& value, auto& field) {
  field("started", value.started);
  field.required("environments", value.environments);
  field("parts", value.parts);
  field("cases", value.cases);
  field("comparisons", value.comparisons);
  field("leads", value.leads);
  field("advice", value.advice);
  field("hunts", value.hunts);
  field("unreadable", value.unreadable);
  field("other_runs", value.other_runs);
  field.required("cells", value.cells);
}

}  // namespace memslope
