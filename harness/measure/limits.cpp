#include "measure/limits.h"

#include "measure/signals.h"

namespace memslope {

std::optional<Ending> Limits::passed(double seconds, const Glance& glance) const {
  constexpr double flood_bytes = 64 * mebibyte;
  using enum Ending::Kind;
  if (StopSignals::received() && (!plan.foreground || plan.running_process != 0)) return Ending{interrupted};
  if (seconds > plan.timeout) return Ending{.kind = timed_out, .limit = plan.timeout};
  if (captured != nullptr && static_cast<double>(captured->bytes()) > flood_bytes) return Ending{flooded};
  if (glance.most_footprint <= plan.max_memory) return std::nullopt;
  // A census's copy lowers the exact sum, but not this.
  if (plan.takes_censuses && glance.least_footprint > plan.max_memory)
    return Ending{.kind = out_of_memory, .limit = plan.max_memory};
  // A glance counts shared pages in every process.
  const Amounts exact = layers_of(read_tree(glance.living, board));
  // Where the kernel does not share those out, as in gVisor, the tree holds no more than the machine has
  // gained.
  const double held = exact.contains(Layer::footprint)
                          ? exact.at(Layer::footprint)
                          : std::max(glance.least_footprint, anonymous_memory() - anonymous_at_start);
  if (held <= plan.max_memory) return std::nullopt;
  return Ending{.kind = out_of_memory, .limit = plan.max_memory};
}

}  // namespace memslope
