// The JSON names of a capture's fields, and the compact forms of its series.
#pragma once

#include "capture/capture.h"
#include "record/fields.h"

namespace memslope {

// A series of numbers is written as the differences between neighbours, which compress far better. They are
// counted in a Track's smallest unit, unless all numbers are whole.
inline Json column_json(const std::vector<double>& values) {
  const bool are_whole = std::ranges::all_of(values, [](double value) { return value == std::round(value); });
  const double scale = are_whole ? 1 : Track::parts_per_unit;
  JsonArray changes;
  changes.reserve(values.size());
  std::int64_t last = 0;
  for (const double value : values) {
    const std::int64_t units = std::llround(value * scale);
    changes.push_back(units - std::exchange(last, units));
  }
  return JsonObject{{"scale", std::llround(scale)}, {"changes", std::move(changes)}};
}

inline std::vector<double> column_in(const FieldReader& owner, const char* name,
                                     std::size_t size = SIZE_MAX) {
  const FieldReader column{&expected(expected(owner.object->if_contains(name), name).if_object(), name)};
  double scale = 0;
  std::vector<double> values;
  column.required("scale", scale);
  column.required("changes", values);
  if (scale < 1 || (size != SIZE_MAX && values.size() != size))
    throw InputError(fmt::format("'{}' does not fit the others", name));
  double total = 0;
  for (double& value : values) value = (total += value) / scale;
  return values;
}

Json column_json(const auto& items, auto projection) {
  std::vector<double> values;
  std::ranges::transform(items, std::back_inserter(values), projection);
  return column_json(values);
}

inline Json own_json(const Track& track) {
  return JsonObject{{"x", column_json(track.points(), &Point::x)},
                    {"y", column_json(track.points(), &Point::y)},
                    {"highest", json_of_number(track.highest(), Digits::all)}};
}

inline void read_own_json(const Json& json, Track& track) {
  const FieldReader field{&expected(json.if_object(), "an object")};
  const std::vector<double> x = column_in(field, "x");
  const std::vector<double> y = column_in(field, "y", x.size());
  if (std::ranges::adjacent_find(x, std::greater_equal()) != x.end()) throw InputError("'x' does not rise");
  Points points;
  for (std::size_t index = 0; index < x.size(); ++index) points.push_back({x[index], y[index]});
  double highest = 0;
  field.required("highest", highest);
  track = Track(std::move(points), highest);
}

// Each floor lists only the stacks whose bytes have changed: the distance to the next such stack, and by how
// much.
inline Json own_json(const std::vector<SiteFloor>& floors) {
  JsonArray changes;
  std::vector<std::int64_t> before;
  for (const SiteFloor& floor : floors) {
    std::vector<std::int64_t> now(before.size());
    if (!floor.held.empty()) now.resize(std::max<std::size_t>(now.size(), floor.held.back().stack + 1));
    before.resize(now.size());
    for (const auto [stack, bytes] : floor.held) now[stack] = std::llround(bytes);
    JsonArray& pairs = changes.emplace_back(JsonArray()).as_array();
    for (std::size_t stack = 0, last = 0; stack < now.size(); ++stack) {
      if (now[stack] == before[stack]) continue;
      pairs.push_back(static_cast<std::int64_t>(stack - std::exchange(last, stack)));
      pairs.push_back(now[stack] - before[stack]);
    }
    before = std::move(now);
  }
  return JsonObject{{"from_seconds", column_json(floors, [](const auto& each) { return each.from.seconds; })},
                    {"to_seconds", column_json(floors, [](const auto& each) { return each.to.seconds; })},
                    {"from_steps", column_json(floors, [](const auto& each) { return each.from.steps; })},
                    {"to_steps", column_json(floors, [](const auto& each) { return each.to.steps; })},
                    {"changes", std::move(changes)}};
}

inline void read_own_json(const Json& json, std::vector<SiteFloor>& floors) {
  const FieldReader field{&expected(json.if_object(), "an object")};
  std::vector<std::vector<double>> changes;
  field.required("changes", changes);
  const auto column = [&](const char* name) { return column_in(field, name, changes.size()); };
  const std::array times = {column("from_seconds"), column("from_steps"), column("to_seconds"),
                            column("to_steps")};
  std::vector<double> held;
  for (const std::vector<double>& pairs : changes) {
    double stack = 0;
    for (std::size_t index = 0; index + 1 < pairs.size(); index += 2) {
      stack += pairs[index];
      if (stack < 0 || stack >= probe::SiteLog::most_sites)
        throw InputError("a stack's number is out of range");
      held.resize(std::max(held.size(), static_cast<std::size_t>(stack) + 1));
      held[static_cast<std::size_t>(stack)] += pairs[index + 1];
    }
    const std::size_t at = floors.size();
    SiteFloor& floor =
        floors.emplace_back(Moment{times[0][at], times[1][at]}, Moment{times[2][at], times[3][at]});
    for (std::uint32_t number = 0; number < held.size(); ++number) {
      if (held[number] > 0) floor.held.push_back({number, static_cast<float>(held[number])});
    }
  }
}

void fields(Tracks& value, auto& field) {
  field.always("tree", value.tree);
  field.always("processes", value.processes);
  field.always("gpus", value.gpus);
  field.always("address_space", value.address_space);
}

void fields(ActivityCounters& value, auto& field) {
  field.always("cpu_seconds", value.cpu_seconds);
  field.always("wakings", value.wakings);
  field.always("bytes_allocated", value.bytes_allocated);
  field.always("code_loaded", value.code_loaded);
  field.always("steps", value.steps);
}

void fields(RawFrame& value, auto& field) {
  field.required("file", value.file);
  field.required("position", value.position);
  field("function", value.function);
  field("resolved", value.resolved);
}

void fields(SampledStack& value, auto& field) {
  field.required("memory", value.memory);
  field.required("frames", value.frames);
}

void fields(SiteHistory& value, auto& field) {
  field.required("stacks", value.stacks);
  field.required("floors", value.floors);
  field("untouched", value.untouched);
}

void fields(HeldStack& value, auto& field) {
  field.required("process", value.process);
  field.required("number", value.number);
  fields(value.stack, field);
  field.required("bytes", value.bytes);
  field.required("block_bytes", value.block_bytes);
  field("refused", value.refused);
}

void fields(PeakSample& value, auto& field) {
  field("gpu", value.gpu);
  field.required("seconds", value.moment.seconds);
  field.required("steps", value.moment.steps);
  field.required("in_use", value.in_use);
  field("shortage", value.shortage);
  field("stacks", value.stacks);
}

void fields(RetentionNode& value, auto& field) {
  field.required("name", value.name);
  field("role", value.role);
  field("type", value.type);
  field("file", value.file);
  field("count", value.count);
  field("length", value.length);
  field("weights", value.weights);
  field("tensors", value.tensors);
  field("children", value.children);
  field("most_length", value.most_length);
  field("is_users", value.is_users);
  field("library_types", value.library_types);
  field("host_uses", value.host_uses);
  field("device_uses", value.device_uses);
  if constexpr (is_reader<decltype(field)>)
    std::ranges::stable_sort(value.children, {}, &RetentionNode::name);
}

inline Json own_json(const std::shared_ptr<const RetentionNode>& top) { return encode(*top, Digits::all); }

inline void read_own_json(const Json& json, std::shared_ptr<const RetentionNode>& top) {
  const auto place = std::make_shared<RetentionNode>();
  decode(json, *place);
  top = place;
}

void fields(TakenCensus& value, auto& field) {
  field.required("seconds", value.moment.seconds);
  field.required("steps", value.moment.steps);
  field("deep", value.deep);
  field.required("top", value.top);
}

void fields(ProcessName& value, auto& field) {
  field("name", value.name);
  field("label", value.label);
}

void fields(Identity& value, auto& field) {
  field("allocator", value.allocator);
  field("malloc_library", value.malloc_library);
  field("aligned_malloc_library", value.aligned_malloc_library);
  field("c10_library", value.c10_library);
  field("glibc", value.glibc);
  field("counts_heap", value.counts_heap);
  field("backed_by_glibc", value.backed_by_glibc);
  field("tensor_from_malloc", value.tensor_from_malloc);
  field("tensor_from_elsewhere", value.tensor_from_elsewhere);
}

void fields(Capture& value, auto& field) {
  fields(value.run, field);
  field.required("memory_limit", value.run.memory_limit);
  field("repeat", value.repeat);
  field("environment", value.environment);
  field("variables", value.variables);
  field("obstacle", value.obstacle);
  field.required("ending", value.ending);
  field("exit_status", value.exit_status);
  field.required("seconds", value.seconds);
  field("root", value.root);
  field("last_to_step", value.last_to_step);
  field("names", value.names);
  field("held_at_exit", value.held_at_exit);
  field("held_earlier", value.held_earlier);
  field("not_attached", value.not_attached);
  field("identity", value.identity);
  field("cuda", value.cuda);
  field("gpu_capacities", value.gpu_capacities);
  field("caveats", value.caveats);
  field("steps_marked", value.steps_marked);
  field("redraws", value.redraws);
  field("timing", value.timing);
  field("page_faults", value.page_faults);
  field("peak", value.peak);
  field("peaks", value.peaks);
  field("refused_on_host", value.refused_on_host);
  field("graph_pools", value.graph_pools);
  field("peak_footprint", value.peak_footprint);
  field("named_phases", value.named_phases);
  field.required("by_step", value.by_step);
  field.required("by_time", value.by_time);
  field.required("activity", value.activity);
  field.always("frames", value.frames);
  field("source_lines", value.source_lines);
  field.always("sites", value.sites);
  field("census_tally", value.census_tally);
  field.always("censuses", value.censuses);
}

void fields(Captures& value, auto& field) {
  field("started", value.started);
  field.required("runs", value.runs);
}

}  // namespace memslope
