#include "record/merge.h"

#include <fmt/format.h>

#include "record/json.h"

namespace memslope {
namespace {

// A suspect takes the id that its cause has in an earlier hunt. Of two cells for it on one PyTorch, the
// earlier stays.
void join_hunts(Record& merged, Record& record) {
  const std::vector<Hunt> earlier = merged.hunts;
  for (Hunt& hunt : record.hunts) {
    const bool is_shard = std::ranges::any_of(earlier, [&](const Hunt& each) {
      return lookup(merged.environments.at(each.environment), "libtorch") ==
             lookup(record.environments.at(hunt.environment), "libtorch");
    });
    for (Suspect& suspect : hunt.suspects) {
      const Suspect* same = find_cause(earlier, suspect);
      if (same == nullptr || has_suspect(record.hunts, same->id)) continue;
      // Another version has tried the same pairs, so the same cause would have shown in this one.
      if (!is_shard && !has(same->pairs, suspect.pairs.front())) continue;
      for (Result& cell : record.cells) {
        if (cell.id == suspect.cell_id()) cell.id = same->cell_id();
      }
      suspect.id = same->id;
    }
    const auto key_of = [](const Hunt& each) {
      return std::tie(each.environment, each.words, each.shard, each.seconds, each.subjects);
    };
    if (std::ranges::count(earlier, key_of(hunt), key_of) == 0) merged.hunts.push_back(hunt);
  }
  std::erase_if(record.cells, [&](const Result& cell) {
    const auto same = std::ranges::find_if(merged.cells, [&](const Result& each) {
      return each.id == cell.id &&
             std::ranges::all_of(std::array{"libtorch", "libtorch_source", "gpu"}, [&](const char* fact) {
               return lookup(merged.environment_of(each), fact) == lookup(record.environment_of(cell), fact);
             });
    });
    if (same != merged.cells.end() && cell.judged.status == Status::fail) same->judged.status = Status::fail;
    return same != merged.cells.end();
  });
}

// Later hunts are compared with this one, so nothing in it is new or gone any more.
void make_hunts_brief(Record& record) {
  for (Hunt& hunt : record.hunts) {
    hunt.gone.clear();
    for (Suspect& suspect : hunt.suspects) {
      suspect.is_new = false;
      if (!suspect.may_leak()) suspect.script.clear();
    }
  }
  for (Result& cell : record.cells) {
    cell.judged.status = Status::pass;
    cell.observed.timeline.reset();
    cell.observed.processes.clear();
    std::erase_if(cell.observed.series,
                  [](const auto& entry) { return entry.first != Layer::footprint && !grows(&entry.second); });
  }
}

}  // namespace

Record merge(const std::vector<Record>& records) {
  Record merged;
  std::map<std::tuple<std::string, Profile, std::string, int>, std::string> seen;
  for (Record record : records) {
    if (record.hunts.empty() != records.front().hunts.empty())
      throw InputError("the record of a hunt can be merged only with those of other hunts");
    if (!record.hunts.empty()) join_hunts(merged, record);
    std::erase_if(record.cells, [&](const Result& cell) {
      const Profile profile = cell.cell() != nullptr ? cell.cell()->profile : Profile::quick;
      const std::string text = to_json_text(cell);
      const auto [entry, added] = seen.try_emplace({cell.id, profile, cell.environment, cell.repeat}, text);
      if (entry->second != text) {
        throw InputError(
            fmt::format("there are two different results for {} (repeat {}) in environment {}; "
                        "use `compare` for two runs of the same cells",
                        cell.id, cell.repeat, cell.environment));
      }
      return !added;
    });
    merged.absorb(record);
    for (const Part& part : record.parts) {
      const auto same = std::ranges::find_if(merged.parts, [&](const Part& other) {
        return std::tie(other.matrix, other.shard, other.shards) ==
               std::tie(part.matrix, part.shard, part.shards);
      });
      if (same == merged.parts.end())
        merged.parts.push_back(part);
      else
        same->finished = std::max(same->finished, part.finished);
    }
    merged.leads.insert(merged.leads.end(), record.leads.begin(), record.leads.end());
    if (records.size() == 1) merged.advice = record.advice;
  }
  std::ranges::sort(merged.parts, {},
                    [](const Part& part) { return std::tuple(part.matrix, part.shards, part.shard); });
  return merged;
}

Gaps gaps_in(const Record& record) {
  Gaps gaps;
  std::map<std::pair<std::string, int>, std::vector<int>> shards_present;
  for (const Part& part : record.parts) {
    shards_present[{part.matrix, part.shards}].push_back(part.shard);
    if (part.finished < part.cells) gaps.unfinished.push_back(part);
  }
  for (const auto& [matrix, present] : shards_present) {
    MissingShards missing{.of = matrix.second};
    for (int shard = 1; shard <= missing.of && missing.shards.size() < most_missing_named; ++shard) {
      if (!has(present, shard)) missing.shards.push_back(shard);
    }
    if (!missing.shards.empty()) gaps.missing.push_back(missing);
  }
  return gaps;
}

void shrink(Record& record, std::size_t samples) {
  const auto thin_all = [](SeriesByLayer& all, std::size_t most) {
    for (auto& [layer, series] : all) series.samples = thin(series.samples, most);
  };
  for (Result& cell : record.cells) {
    thin_all(cell.observed.series, cell.repeat == 0 ? samples : 2);
    for (Process& process : cell.observed.processes) thin_all(process.series, 2);
  }
}

void make_brief(Record& record) {
  if (!record.hunts.empty()) make_hunts_brief(record);
  for (Result& cell : record.cells) {
    if (cell.cell() == nullptr) continue;  // a watched run's report shows them all
    Observation& observed = cell.observed;
    std::vector<SeriesKey> needed = {
        {Layer::tensors}, {Layer::heap}, {observed.main_layer().value_or(Layer::heap)}};
    for (const Check& check : cell.judged.checks) needed.push_back(check.series.value_or(SeriesKey()));

    std::erase_if(observed.series, [&](const auto& entry) {
      const auto& [layer, series] = entry;
      if (has(needed, SeriesKey{layer})) return false;
      if (traits_of(layer).kind == LayerKind::aside) return true;
      const bool is_constant = series.trend == Trend::flat && series.slope && series.slope->low == 0 &&
                               series.slope->high == 0 && !series.samples.empty() &&
                               series.peak == lowest_of(series.samples);
      if (is_constant) observed.constants[layer] = series.peak;
      return is_constant;
    });
    if (std::ranges::all_of(needed, [](SeriesKey key) { return key.scope == Scope::tree; })) {
      for (Process& process : observed.processes) process.series.clear();
    }
  }
}

}  // namespace memslope
