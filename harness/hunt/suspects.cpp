#include "hunt/suspects.h"

#include <ranges>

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
                  .sites = screened.sites,
                  .layer = layer,
                  .gain = screened.gains.at(layer),
                  .call_seconds = screened.call_seconds};
  suspect.script = repro_for(suspect, pair, screened);
  return suspect;
}

}  // namespace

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

  std::vector<Suspect> suspects;
  std::vector<Suspect> members;  // Each has one pair, and the id of its suspect.
  for (const Pair* pair : gaining) {
    Suspect member = suspect_for(*pair, screened.at(pair->id));
    const auto alike = std::ranges::find_if(members, [&](const Suspect& each) {
      return each.kind == member.kind && have_one_cause(each, member);
    });
    const bool may_leak = member.kind != Suspect::Kind::own_fault;
    if (const Suspect* same = alike != members.end() ? &*alike
                              : may_leak             ? find_cause(known.hunts, member)
                                                     : nullptr)
      member.id = same->id;
    const auto suspect = std::ranges::find(suspects, member.id, &Suspect::id);
    const bool is_first = suspect == suspects.end();
    is_first ? suspects.push_back(member) : suspect->pairs.push_back(pair->id);
    // One without sites would draw in every pair of its way.
    if (is_first || !member.sites.empty()) members.push_back(member);
  }
  return suspects;
}

void compare_with_known(Hunt& hunt, const Facts& environment, const ScreenedPairs& screened,
                        const Record& known) {
  for (Suspect& suspect : hunt.suspects)
    suspect.is_new = suspect.kind == Suspect::Kind::leak && find_cause(known.hunts, suspect) == nullptr;

  std::string latest;
  for (const Hunt& old : known.hunts) {
    const Facts& facts = known.environments.at(old.environment);
    const std::string version = lookup(facts, "libtorch");
    if (lookup(facts, "gpu") != lookup(environment, "gpu") || compare_versions(version, latest) < 0 ||
        compare_versions(version, lookup(environment, "libtorch")) > 0)
      continue;
    if (std::exchange(latest, version) != version) hunt.gone.clear();
    for (const Suspect& leak : old.suspects) {
      const auto now = std::ranges::find(hunt.suspects, leak.id, &Suspect::id);
      const bool may_leak = now != hunt.suspects.end() && now->kind != Suspect::Kind::bounded;
      const auto tried = screened.find(leak.pairs.front());
      const bool is_settled = tried != screened.end() && tried->second.error.empty() &&
                              tried->second.mishap.empty() &&
                              (tried->second.gains.empty() || now != hunt.suspects.end());
      if (leak.kind == Suspect::Kind::leak && is_settled && !may_leak) add_once(hunt.gone, leak.id);
    }
  }
}

}  // namespace memslope
