#include "collect/phase_reader.h"

#include <ranges>

#include "base/clock.h"

namespace memslope {
namespace {

// Returns a phase's totals, or nothing while the probe is changing them. A phase that is still open counts up
// to now, even if the process died in it.
std::optional<NamedPhase> read_phase(const probe::PhaseTotals& totals,
                                     const probe::ProcessState& process_state) {
  const std::uint64_t changes = totals.changes_done;
  auto sums = totals.inside > 0 ? process_state.phase_figures(now()) : probe::PhaseFigures();
  std::ranges::transform(sums, totals.sums, sums.begin(), std::plus<std::int64_t>());
  const auto sum = [&](probe::PhaseFigure figure) { return static_cast<double>(sums.at(figure)); };
  const NamedPhase phase{.name = {totals.name.begin(), std::ranges::find(totals.name, '\0')},
                         .times = static_cast<double>(totals.times),
                         .seconds = sum(probe::nanoseconds) * 1e-9,
                         .change = {{Layer::tensors, sum(probe::tensor_bytes)},
                                    {Layer::heap, sum(probe::heap_bytes)},
                                    {Layer::device_tensors, sum(probe::device_bytes)}}};
  return changes > 0 && totals.changes_begun == changes ? std::optional(phase) : std::nullopt;
}

void add_up(std::vector<NamedPhase>& sums, const std::map<std::size_t, NamedPhase>& phases) {
  for (const NamedPhase& phase : phases | std::views::values) {
    auto sum = std::ranges::find(sums, phase.name, &NamedPhase::name);
    if (sum == sums.end()) sum = sums.insert(sum, {phase.name});
    sum->times += phase.times;
    sum->seconds += phase.seconds;
    for (const auto& [layer, change] : phase.change) sum->change[layer] += change;
  }
}

}  // namespace

void PhaseReader::read(const SharedStateFile& shared, const std::vector<pid_t>& living) {
  for (const pid_t process : living) of_living_.try_emplace(process);
  for (auto& [process, phases] : of_living_) {
    const probe::ProcessState* const process_state = shared.state_of(process);
    if (process_state == nullptr) continue;
    const auto& table = process_state->named_phases.phases;
    for (std::size_t place = 0; place < table.size() && table.at(place).key != 0; ++place) {
      if (const auto phase = read_phase(table.at(place), *process_state)) phases[place] = *phase;
    }
  }
  std::erase_if(of_living_, [&](const auto& entry) {
    if (!has(living, entry.first)) add_up(of_ended_, entry.second);
    return !has(living, entry.first);
  });
}

std::vector<NamedPhase> PhaseReader::phases() const {
  std::vector<NamedPhase> sums = of_ended_;
  for (const auto& phases : of_living_ | std::views::values) add_up(sums, phases);
  return sums;
}

}  // namespace memslope
