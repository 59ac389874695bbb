#include "record/hunt.h"

namespace memslope {

std::string subject_in(const std::string& pair) { return pair.substr(0, pair.rfind('/')); }
std::string way_in(const std::string& pair) { return pair.substr(pair.rfind('/') + 1); }

bool have_one_cause(const Suspect& earlier, const Suspect& later) {
  const std::string& first = earlier.pairs.front();
  const std::string& second = later.pairs.front();
  if (has(earlier.pairs, second)) return true;
  // A way may be the cause, and so may a subject, unless that has its own in another way.
  const bool share_way = way_in(first) == way_in(second) && way_in(first) != plain_way;
  const bool share_subject = subject_in(first) == subject_in(second) && way_in(first) == plain_way;
  // A leak of tensors alone has no sites, and neither has one that few samples hit.
  const bool gain_alike =
      earlier.layer == later.layer && later.gain < 2 * earlier.gain && earlier.gain < 2 * later.gain;
  if (later.sites.empty() && (share_subject || (share_way && earlier.sites.empty()))) return true;
  if (earlier.sites.empty() || later.sites.empty()) return share_way && gain_alike;
  const auto shared =
      std::ranges::count_if(later.sites, [&](const auto& site) { return has(earlier.sites, site); });
  if (share_way) return shared > 0;
  // Across ways, one site among several proves nothing: any leak may hold a class or a hook.
  if (shared == 1) return later.sites.size() == 1;
  return has(earlier.sites, later.sites.front()) || 2 * shared >= std::ssize(later.sites);
}

const Suspect* find_cause(const std::vector<Hunt>& hunts, const Suspect& suspect) {
  const Suspect* alike = nullptr;
  for (const Hunt& hunt : hunts) {
    for (const Suspect& each : hunt.suspects) {
      if (!each.may_leak()) continue;
      if (has(each.pairs, suspect.pairs.front())) return &each;
      if (alike == nullptr && have_one_cause(each, suspect)) alike = &each;
    }
  }
  return alike;
}

bool has_suspect(const std::vector<Hunt>& hunts, const std::string& id) {
  return std::ranges::any_of(
      hunts, [&](const Hunt& hunt) { return std::ranges::count(hunt.suspects, id, &Suspect::id) > 0; });
}

}  // namespace memslope
