#include <ATen/ops/conv3d.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/rand_like.h>

#include "workload/run.h"

void memslope::workload(Run& run) {
  const auto widen = at::rand({32, 1, 1, 1, 1}, run.device()).requires_grad_();
  const auto narrow = at::rand({1, 32, 1, 1, 1}, run.device()).requires_grad_();

  while (run.next_step()) {
    // No shape comes again within 13 × 17 × 19 steps.
    const auto turn = run.is("fixed_size") ? 0 : run.step();
    const auto volume = at::rand({1, 1, 16 + turn % 13, 16 + turn % 17, 16 + turn % 19}, run.device());
    const auto output = at::conv3d(at::conv3d(volume, widen), narrow);
    output.sub(at::rand_like(volume)).abs().mean().backward();
  }
}
