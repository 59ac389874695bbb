#include "hunt/suspects.h"

#include <ranges>
#include <set>

#include "hunt/repro.h"

namespace memslope {
namespace {

// Bytes come before counts.
Layer main_layer_of(const Amounts& gains) {
  const auto rank = [](const auto& entry) {
    return std::pair(traits_of(entry.first).unit == Unit::bytes, entry.second);
  };
  return std::ranges::max_element(gains, {}, rank)->first;
}

// It names a folder too.
std::string id_for(const std::string& pair) {
  std::string id = replace_all(pair, "/", "-");
  std::ranges::replace_if(
      id, [](char letter) { return letter != '-' && letter != '.' && std::isalnum(letter) == 0; }, '_');
  return id;
}

Suspect suspect_for(const Pair& pair, const Screened& screened) {
  const Layer layer = main_layer_of(screened.gains);
  Suspect suspect{.id = id_for(pair.id),
                  .kind = screened.is_own_fault ? Suspect::Kind::own_fault : Suspect::Kind::unsettled,
                  .pairs = {pair.id},
                  .how = pair.how,
                  .raises = !screened.raises.empty(),
                  .sites = screened.sites,
                  .layer = layer,
                  .gain = screened.gains.at(layer),
                  .call_seconds = screened.call_seconds};
  suspect.script = repro_for(suspect, pair, screened);
  return suspect;
}

// The pairs of one way that share a site are one suspect. It keeps the sites that half of them have, so that
// one pair's own cannot tie it to another way's leak.
std::vector<Suspect> joined_in_each_way(const std::vector<Suspect>& singles) {
  std::vector<std::vector<const Suspect*>> groups;
  for (const Suspect& single : singles) {
    const std::string way = way_in(single.pairs.front());
    const auto group = std::ranges::find_if(groups, [&](const auto& members) {
      if (way == plain_way || way != way_in(members.front()->pairs.front())) return false;
      // One without sites would draw in every pair of its way.
      return std::ranges::any_of(members, [&](const Suspect* each) {
        return (each == members.front() || !each->sites.empty()) && each->kind == single.kind &&
               have_one_cause(*each, single);
      });
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&single);
  }
  std::vector<Suspect> suspects;
  for (const auto& members : groups) {
    Suspect& suspect = suspects.emplace_back(*members.front());
    for (const Suspect* each : std::span(members).subspan(1)) {
      suspect.pairs.push_back(each->pairs.front());
      for (const std::string& site : each->sites) add_once(suspect.sites, site);
    }
    const auto sampled = std::ranges::count_if(members, [](auto* each) { return !each->sites.empty(); });
    std::erase_if(suspect.sites, [&](const std::string& site) {
      return 2 * std::ranges::count_if(members, [&](auto* each) { return has(each->sites, site); }) < sampled;
    });
  }
  return suspects;
}

// A pair that has begun to raise may no longer reach the leak.
bool has_gone(const Suspect& old, const Hunt& hunt, const ScreenedPairs& screened) {
  const auto tried = screened.find(old.pairs.front());
  if (old.kind != Suspect::Kind::leak || tried == screened.end()) return false;
  const Screened& now = tried->second;
  if (!now.error.empty() || !now.mishap.empty() || (!now.raises.empty() && !old.raises)) return false;
  return std::ranges::none_of(hunt.suspects, [&](const Suspect& each) {
    return each.may_leak() && (each.id == old.id || has(each.pairs, now.pair));
  });
}

}  // namespace

void mark_known(Catalogue& catalogue, const Record& known) {
  for (const Hunt& hunt : known.hunts) {
    for (const Suspect& suspect : hunt.suspects) {
      const auto pair = std::ranges::find(catalogue.pairs, suspect.pairs.front(), &Pair::id);
      if (pair != catalogue.pairs.end() && suspect.kind == Suspect::Kind::leak) pair->is_known = true;
    }
  }
}

Hunt tally_of(const Catalogue& catalogue, const ScreenedPairs& screened) {
  Hunt hunt{.problems = catalogue.problems};
  std::map<std::string, bool> has_run;
  for (const std::string& subject : catalogue.unwritten) has_run[subject] = false;
  for (const auto& [pair, result] : screened) {
    WayTally& way = hunt.ways[way_in(pair)];
    const bool is_measured = result.error.empty() && result.mishap.empty();
    ++(!is_measured ? way.not_run : result.raises.empty() ? way.ran : way.raised);
    way.gained += result.gains.empty() ? 0 : 1;
    if (!result.mishap.empty()) hunt.mishaps[pair] = result.mishap;
    // A wrong input is meant to raise.
    const bool is_wrong_input = pair.find(":error") != std::string::npos;
    has_run[subject_in(pair)] |= is_measured && (result.raises.empty() || is_wrong_input);
  }
  hunt.subjects = static_cast<int>(has_run.size());
  hunt.subjects_not_run = static_cast<int>(std::ranges::count(has_run | std::views::values, false));
  const auto is_unmeasured = [](const Screened& each) { return !each.error.empty() || !each.mishap.empty(); };
  if (!screened.empty() && std::ranges::all_of(screened | std::views::values, is_unmeasured))
    hunt.problems.emplace_back("No pair could be run. screened.jsonl has the reasons.");
  return hunt;
}

std::vector<Suspect> suspects_in(const Catalogue& catalogue, const ScreenedPairs& screened,
                                 const Record& known) {
  std::vector<const Pair*> gaining;
  for (const Pair& pair : catalogue.pairs) {
    if (screened.contains(pair.id) && !screened.at(pair.id).gains.empty()) gaining.push_back(&pair);
  }
  // The simplest pair stands for its cause.
  std::ranges::stable_sort(gaining, {}, [&](const Pair* pair) {
    const Screened& result = screened.at(pair->id);
    return std::tuple(!result.raises.empty(), pair->is_example, way_in(pair->id) != plain_way,
                      result.sites.empty(), result.script.size());
  });

  std::vector<Suspect> singles;
  singles.reserve(gaining.size());
  for (const Pair* pair : gaining) singles.push_back(suspect_for(*pair, screened.at(pair->id)));

  std::vector<Suspect> suspects;
  std::vector<Suspect> members;  // Each has the pairs of one way, and the id of its suspect.
  for (Suspect& member : joined_in_each_way(singles)) {
    const auto alike = std::ranges::find_if(members, [&](const Suspect& each) {
      return each.kind == member.kind && have_one_cause(each, member);
    });
    if (const Suspect* same = alike != members.end() ? &*alike
                              : member.may_leak()    ? find_cause(known.hunts, member)
                                                     : nullptr)
      member.id = same->id;
    const auto suspect = std::ranges::find(suspects, member.id, &Suspect::id);
    const bool is_first = suspect == suspects.end();
    if (is_first)
      suspects.push_back(member);
    else
      std::ranges::copy(member.pairs, std::back_inserter(suspect->pairs));
    if (is_first || !member.sites.empty()) members.push_back(member);
  }
  return suspects;
}

void compare_with_known(Hunt& hunt, const Facts& environment, const ScreenedPairs& screened,
                        const Record& known) {
  const auto version_of = [&](const auto& run) {
    return lookup(known.environments.at(run.environment), "libtorch");
  };
  std::string latest;
  for (const Hunt& old : known.hunts) {
    if (compare_versions(version_of(old), latest) > 0 &&
        compare_versions(version_of(old), lookup(environment, "libtorch")) <= 0)
      latest = version_of(old);
  }
  std::set<std::string> known_cells;
  for (const Result& cell : known.cells) {
    if (compare_versions(version_of(cell), latest) >= 0 && cell.judged.trend == Trend::growing)
      known_cells.insert(cell.id);
  }
  for (const Hunt& old : known.hunts) {
    const bool is_alike = version_of(old) == latest &&
                          lookup(known.environments.at(old.environment), "gpu") == lookup(environment, "gpu");
    for (const Suspect& suspect : old.suspects) {
      if (compare_versions(version_of(old), latest) >= 0 && suspect.may_leak())
        known_cells.insert(suspect.cell_id());
      if (is_alike && has_gone(suspect, hunt, screened)) add_once(hunt.gone, suspect.id);
    }
  }
  for (Suspect& suspect : hunt.suspects)
    suspect.is_new = suspect.kind == Suspect::Kind::leak && !known_cells.contains(suspect.cell_id());
}

}  // namespace memslope
