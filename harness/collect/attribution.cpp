#include "collect/attribution.h"

#include <algorithm>

namespace memslope {
namespace {

// Whatever is computed from an unknown amount is unknown.
Amount operator+(Amount left, Amount right) { return left && right ? Amount(*left + *right) : std::nullopt; }
Amount operator-(Amount left, Amount right) { return left && right ? Amount(*left - *right) : std::nullopt; }

template <typename Figures, typename Field>
Amount sum(const std::vector<const Figures*>& processes, Field Figures::* field) {
  Amount total = processes.empty() ? Amount() : 0;
  for (const Figures* figures : processes) total = total + Amount(figures->*field);
  return total;
}

Amount sum_where_reported(std::vector<const ProbeFigures*> processes, Amount ProbeFigures::* field) {
  std::erase_if(processes, [&](const ProbeFigures* figures) { return !(figures->*field); });
  return sum(processes, field);
}

// Returns the anonymous memory that a process holds beyond what it inherited at a fork. The result is never
// negative: a child whose allocator releases inherited pages holds less, but has not copied them.
Amount brought_in_by(const ProcessReading& process) {
  const Amount change = process.kernel.anonymous - Amount(process.probe->anonymous_at_fork);
  return change ? Amount(std::max(*change, 0.0)) : std::nullopt;
}

Amounts known(const std::map<Layer, Amount>& amounts) {
  Amounts figures;
  for (const auto& [layer, amount] : amounts) {
    if (amount) figures[layer] = *amount;
  }
  return figures;
}

// Sums a counter over the processes, and treats a negative value as zero. A forked child counts from zero, so
// it goes negative if it frees more inherited memory than it adds, but the others still hold that memory.
// What a process frees of its memory from before the attachment is really gone.
Amount sum_of_holdings(const std::vector<const ProbeFigures*>& processes, Amount ProbeFigures::* field) {
  Amount total = processes.empty() ? Amount() : 0;
  for (const ProbeFigures* figures : processes)
    total = total + (figures->*field && figures->earlier == 0 ? std::max(figures->*field, Amount(0))
                                                              : figures->*field);
  return total;
}

std::map<Layer, Amount> counted_in(std::span<const ProcessReading> tree) {
  std::vector<const ProbeFigures*> probes;
  for (const ProcessReading& process : tree) {
    if (process.probe) probes.push_back(&*process.probe);
  }
  using enum Layer;
  std::map<Layer, Amount> layer;
  layer[tensors] = sum_of_holdings(probes, &ProbeFigures::tensors);
  layer[heap] = sum_of_holdings(probes, &ProbeFigures::heap);
  layer[native_heap] = sum_of_holdings(probes, &ProbeFigures::native_heap);
  layer[device_tensors] = sum_where_reported(probes, &ProbeFigures::device_allocated);
  const Amount reserved = sum_where_reported(probes, &ProbeFigures::device_reserved);
  layer[device_cache] = reserved - layer[device_tensors];
  layer[device_other] = sum_where_reported(probes, &ProbeFigures::device_other);
  if (reserved || layer[device_other]) layer[device] = reserved.value_or(0) + layer[device_other].value_or(0);
  layer[pinned] = sum_where_reported(probes, &ProbeFigures::pinned);
  return layer;
}

}  // namespace

Amounts counted_layers_of(std::span<const ProcessReading> tree) { return known(counted_in(tree)); }

Amounts layers_of(std::span<const ProcessReading> tree) {
  using Kernel = KernelFigures;
  using Probe = ProbeFigures;
  std::vector<const Kernel*> kernel;
  std::vector<const Probe*> probes;
  std::vector<const Kernel*> kernel_of_probed;
  std::vector<const Kernel*> kernel_of_others;
  Amount brought_in = 0;
  for (const ProcessReading& process : tree) {
    kernel.push_back(&process.kernel);
    (process.probe ? kernel_of_probed : kernel_of_others).push_back(&process.kernel);
    if (!process.probe) continue;
    probes.push_back(&*process.probe);
    brought_in = brought_in + brought_in_by(process);
  }

  using enum Layer;
  std::map<Layer, Amount> layer = counted_in(tree);
  layer.erase(native_heap);
  const double probe_bytes = sum(probes, &Probe::own_bytes).value_or(0);
  layer[shared_memory] = sum(kernel, &Kernel::pss_shmem);
  layer[footprint] = sum(kernel, &Kernel::pss_anon) + layer[shared_memory] - Amount(probe_bytes);
  layer[files] = sum(kernel, &Kernel::pss_file);
  layer[descriptors] = sum(kernel, &Kernel::descriptors);
  layer[threads] = sum(kernel, &Kernel::threads);
  if (!layer[footprint]) layer[rss] = sum(kernel, &Kernel::rss);

  layer[mapped] = sum(probes, &Probe::mapped) + sum(kernel_of_probed, &Kernel::stack);
  layer[untouched] = sum(probes, &Probe::untouched);
  layer[live] = layer[tensors] + layer[heap] + layer[mapped] + layer[shared_memory];
  if (!probes.empty()) layer[unprobed] = sum(kernel_of_others, &Kernel::pss_anon);
  if (const Amount bytes = sum(probes, &Probe::earlier); bytes > 0) layer[earlier] = bytes;

  // Any pages beyond those that the processes added themselves are copies of inherited pages.
  layer[copy_on_write] = sum(kernel_of_probed, &Kernel::pss_anon) - brought_in;
  layer[allocator] = layer[footprint] - (layer[live] - layer[untouched]) - layer[copy_on_write] -
                     Amount(layer[unprobed].value_or(0) + layer[earlier].value_or(0));

  // Pinned memory is taken out of shared memory, because the kernel counts a driver's pinned pages as shared,
  // and one leak would show in two layers. If there are too few shared pages, the program pinned private
  // ones.
  if (const Amount rest = layer[shared_memory] - layer[pinned]; rest && *rest >= 0)
    layer[shared_memory] = rest;
  return known(layer);
}

Amounts series_of(const ProcessReading& process) {
  const KernelFigures& kernel = process.kernel;
  const ProbeFigures counted = process.probe.value_or(ProbeFigures());
  return known({
      {Layer::rss, kernel.rss},
      {Layer::rss_private, kernel.rss_anon},
      {Layer::rss_shared, kernel.rss_shmem},
      {Layer::rss_files, kernel.rss_file},
      {Layer::footprint, kernel.pss_anon + kernel.pss_shmem},
      {Layer::malloc, counted.tensors + counted.heap},
  });
}

Amounts counted_series_of(const ProcessReading& process) {
  const ProbeFigures counted = process.probe.value_or(ProbeFigures());
  return known({{Layer::tensors, counted.tensors},
                {Layer::heap, counted.heap},
                {Layer::native_heap, counted.native_heap},
                {Layer::malloc, counted.tensors + counted.heap}});
}

}  // namespace memslope
