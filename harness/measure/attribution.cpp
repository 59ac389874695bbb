#include "measure/attribution.h"

#include <algorithm>

namespace memslope {
namespace {

// A number of bytes that may be unknown, and then makes unknown whatever is computed from it.
using Amount = std::optional<double>;

Amount operator+(Amount left, Amount right) { return left && right ? Amount(*left + *right) : std::nullopt; }
Amount operator-(Amount left, Amount right) { return left && right ? Amount(*left - *right) : std::nullopt; }

Amount sum(const std::vector<const Figures*>& processes, const std::string& name) {
  Amount total = processes.empty() ? Amount() : 0;
  for (const Figures* figures : processes) total = total + figure(*figures, name);
  return total;
}

Amount sum_where_reported(std::vector<const Figures*> processes, const std::string& name) {
  std::erase_if(processes, [&](const Figures* figures) { return !figures->contains(name); });
  return sum(processes, name);
}

// What a process holds beyond its inheritance. A child whose allocator gives inherited pages back holds less,
// and has not thereby copied them.
Amount brought_in_by(const ProcessReading& process) {
  const Amount change =
      figure(process.kernel.figures, "Anonymous") - figure(*process.probe, "anonymous_at_fork");
  return change ? Amount(std::max(*change, 0.0)) : std::nullopt;
}

Figures known(const std::map<std::string, Amount>& amounts) {
  Figures figures;
  for (const auto& [name, amount] : amounts) {
    if (amount) figures[name] = *amount;
  }
  return figures;
}

}  // namespace

Figures layers_of(std::span<const ProcessReading> tree) {
  std::vector<const Figures*> kernel;
  std::vector<const Figures*> probes;
  std::vector<const Figures*> kernel_of_probed;
  std::vector<const Figures*> kernel_of_others;
  Amount brought_in = 0;
  for (const ProcessReading& process : tree) {
    kernel.push_back(&process.kernel.figures);
    (process.probe ? kernel_of_probed : kernel_of_others).push_back(&process.kernel.figures);
    if (!process.probe) continue;
    probes.push_back(&*process.probe);
    brought_in = brought_in + brought_in_by(process);
  }

  std::map<std::string, Amount> layer;
  const double probe_bytes = sum(probes, "probe_bytes").value_or(0);
  layer["shared_memory"] = sum(kernel, "Pss_Shmem");
  layer["footprint"] = sum(kernel, "Pss_Anon") + layer["shared_memory"] - Amount(probe_bytes);
  layer["files"] = sum(kernel, "Pss_File");
  layer["descriptors"] = sum(kernel, "descriptors");
  layer["threads"] = sum(kernel, "Threads");
  if (!layer["footprint"]) layer["rss"] = sum(kernel, "VmRSS");

  layer["tensors"] = sum(probes, "tensors");
  layer["heap"] = sum(probes, "heap");
  layer["mapped"] = sum(probes, "mapped") + sum(kernel_of_probed, "VmStk");
  layer["untouched"] = sum(probes, "untouched");
  layer["live"] = layer["tensors"] + layer["heap"] + layer["mapped"] + layer["shared_memory"];
  if (!probes.empty()) layer["unprobed"] = sum(kernel_of_others, "Pss_Anon");

  // Any more pages than the processes brought in are copies.
  layer["copy_on_write"] = sum(kernel_of_probed, "Pss_Anon") - brought_in;
  layer["allocator"] = layer["footprint"] - (layer["live"] - layer["untouched"]) - layer["copy_on_write"] -
                       Amount(layer["unprobed"].value_or(0));

  layer["device_tensors"] = sum_where_reported(probes, "device_tensors");
  layer["device"] = sum_where_reported(probes, "device");
  layer["device_cache"] = layer["device"] - layer["device_tensors"];
  layer["pinned"] = sum_where_reported(probes, "pinned");
  // The kernel counts a driver's pinned pages as shared, which would show one leak in two layers. Where there
  // are too few shared pages for that, the program pinned private ones.
  if (const Amount rest = layer["shared_memory"] - layer["pinned"]; rest && *rest >= 0)
    layer["shared_memory"] = rest;
  return known(layer);
}

Figures series_of(const ProcessReading& process) {
  const auto of = [&](const char* name) { return figure(process.kernel.figures, name); };
  const auto counted = [&](const char* name) {
    return process.probe ? figure(*process.probe, name) : std::nullopt;
  };
  return known({
      {"rss", of("Rss") ? of("Rss") : of("VmRSS")},
      {"rss_private", of("RssAnon")},
      {"rss_shared", of("RssShmem")},
      {"rss_files", of("RssFile")},
      {"footprint", of("Pss_Anon") + of("Pss_Shmem")},
      {"malloc", counted("tensors") + counted("heap")},
  });
}

}  // namespace memslope
