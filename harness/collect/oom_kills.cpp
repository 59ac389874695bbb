#include "collect/oom_kills.h"

#include "base/clock.h"
#include "os/procfs.h"

namespace memslope {

std::optional<Shortage> OomKills::look(const std::vector<pid_t>& before, const std::vector<pid_t>& living) {
  constexpr double choice_seconds = 0.1;
  // A killed process loses its memory at once. A kill that no such loss follows was of another job, or of a
  // census's copy.
  constexpr double dying_seconds = 0.5;
  const bool has_lost = !std::ranges::all_of(before, [&](pid_t process) { return has(living, process); });
  const bool is_due = now() >= next_choice_ && !living.empty();
  if (!has_lost && !is_due) return std::nullopt;
  if (const auto kills = counter_.kills(); kills && kills_ && *kills > *std::exchange(kills_, kills))
    last_kill_ = now();
  if (has_lost && now() < last_kill_ + dying_seconds) {
    last_kill_ = -unlimited;
    return counter_.limit < unlimited ? Shortage{Shortage::Kind::cgroup, counter_.limit}
                                      : Shortage{Shortage::Kind::machine};
  }
  if (!is_due) return std::nullopt;
  // A launcher may have moved the job to a cgroup of its own.
  const auto cgroups = try_read(proc_folder(living.front()) / "cgroup");
  if (cgroups && std::exchange(cgroups_, *cgroups) != *cgroups) {
    counter_ = oom_counter_of(std::to_string(living.front()));
    kills_ = counter_.kills();
  }
  next_choice_ = now() + choice_seconds;
  return std::nullopt;
}

}  // namespace memslope
