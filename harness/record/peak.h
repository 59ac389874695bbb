// What filled the host's memory, or a GPU's, at its highest moment.
#pragma once

#include "record/site.h"

namespace memslope {

// How memory ran out.
struct Shortage {
  enum class Kind {
    max_memory,  // memslope ended the job
    cgroup,      // the kernel killed a process at its cgroup's limit
    machine,     // or because the whole machine had no more
    refusal,     // an allocator turned a request down
  };

  Kind kind = Kind::max_memory;
  double limit = 0;  // or the GPU's size; zero if it is unknown
  // The rest is for a refusal: the latest, if there were several.
  double requested = 0;
  int refusals = 0;
  bool survived = false;  // The program went on.
  // With the peak's own amount, these add up to the GPU's size.
  double fragmented = 0;
  double graph_pools = 0;
  double other_streams = 0;
  double outside = 0;
  double free = 0;
};

// What a training job keeps a tensor for.
enum class Use { parameters, gradients, optimizer_state, activations, attention_cache };

// How the last rise before a death came about.
enum class Ascent {
  gradual,
  brief,  // It had too few repeats to tell one large step from a leak.
  jump,
};

struct Peak {
  double seconds = 0;
  Amounts held;  // at the highest reading of the whole job
  Amounts rose;  // since the work began
  std::optional<int> gpu;
  double amount = 0;  // the footprint, or what was in use on that GPU
  double cache = 0;   // freed, but kept by the allocator
  std::optional<Shortage> shortage;
  Ascent ascent = Ascent::gradual;
  std::vector<Site> sites;
  std::vector<Holder> holders;
  std::map<Use, double> uses;
  std::optional<double> counted_at;  // the second of the census that those two are from
};

}  // namespace memslope
